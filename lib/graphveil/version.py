"""Which code this is: the release, and a digest of its source."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

RELEASE = "0.1.0"
PACKAGE = Path(__file__).parent
_DECIDE_NO_RESULT = ("report/", "release/", "template/", "cli.py")


def digest(files: Iterable[Path]) -> str:
    """A short hash of the files' contents that does not depend on their line endings."""
    return _combined(map(_hash, files))


def code_version(names: Iterable[str] | None = None) -> str:
    """The digest of some of the package's files; by default, of all that a study can run.

    It fails once one has changed under a running interpreter, because nobody can then tell which of the two versions
    a result would come from.
    """
    if names is None:
        names = [name for name in _IMPORTED if not name.startswith(_DECIDE_NO_RESULT)]
    sources = [_IMPORTED.get(name) for name in sorted(names)]
    if not all(source and source.is_current() for source in sources):
        raise RuntimeError("graphveil's source changed after it was imported; restart Python or the kernel")
    return _combined(source.hash for source in sources if source)


class _Source:
    """A file as it was when the package was imported."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.modified = file.stat().st_mtime_ns
        self.hash = _hash(file)

    def is_current(self) -> bool:
        return self.file.stat().st_mtime_ns == self.modified or _hash(self.file) == self.hash


def _hash(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest()


def _combined(hashes: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:12]


_IMPORTED = {file.relative_to(PACKAGE).as_posix(): _Source(file) for file in PACKAGE.rglob("*.py")}
