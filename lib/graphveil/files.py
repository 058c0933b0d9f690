"""Writing a file or a folder so that a reader sees all of it or none."""

import os
import platform
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SCRATCH = ".graphveil-*.partial"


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
    """A scratch folder that a killed process has left does not count as content."""
    if folder.exists() and (not folder.is_dir() or any(not each.match(_SCRATCH) for each in folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is never overwritten; choose a new or empty folder")


@contextmanager
def new_folder(folder: Path, private: bool = False) -> Iterator[Path]:
    """A scratch folder whose contents appear in a new or empty one when the block ends without an error.

    Only the owner can enter the scratch folder. If ``private``, the same goes for everything that it passes on.
    """
    check_new(folder)
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    on_this_machine = f".graphveil-{zlib.crc32(platform.node().encode()):08x}"
    _remove_abandoned(existing, on_this_machine)
    with tempfile.TemporaryDirectory(".partial", f"{on_this_machine}-{os.getpid()}-", existing) as scratch:
        content = Path(scratch) / "content"
        content.mkdir()
        yield content
        if private:
            for entry in (content, *content.rglob("*")):
                entry.chmod(0o700 if entry.is_dir() else 0o600)
        check_new(folder)  # Another process may have filled it meanwhile.
        if existing == folder:  # It may be the working folder or a mount point, so it is filled and not replaced.
            for entry in list(content.iterdir()):
                entry.rename(folder / entry.name)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            content.rename(folder)


def _remove_abandoned(parent: Path, prefix: str) -> None:
    """Remove the scratch folders whose processes have ended. Only SIGKILL or a crash leaves one."""
    import psutil

    for scratch in parent.glob(f"{prefix}-*-*.partial"):
        process = scratch.name.split("-")[2]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(scratch, ignore_errors=True)
