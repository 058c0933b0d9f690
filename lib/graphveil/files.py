"""Writing a file or a folder so that a reader sees all of it or none."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    """A new file that only its owner can read."""
    path.touch(0o600, exist_ok=False)
    path.write_text(text, encoding="utf-8")


def check_new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is never overwritten; choose a new or empty folder")


@contextmanager
def new_folder(folder: Path, private: bool = False) -> Iterator[Path]:
    """A scratch folder whose contents appear in a new or empty one when the block ends without an error."""
    check_new(folder)
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    with tempfile.TemporaryDirectory(".partial", ".graphveil-", existing) as scratch:
        (content := Path(scratch) / "content").mkdir(0o700 if private else 0o777)
        yield content
        if existing == folder:  # It may be the working folder or a mount point, so it is filled and not replaced.
            for entry in list(content.iterdir()):
                entry.rename(folder / entry.name)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            content.rename(folder)
