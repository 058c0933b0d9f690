"""Which code this is: the release, and a digest of its source."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

RELEASE = "0.1.0"
PACKAGE = Path(__file__).parent
_IMPORTED = {file.relative_to(PACKAGE).as_posix(): file.read_bytes() for file in PACKAGE.rglob("*.py")}
_DECIDE_NO_RESULT = ("report/", "release/", "template/", "cli.py")


def digest(files: Iterable[Path]) -> str:
    """A short hash of the files' contents that does not depend on their line endings."""
    total = hashlib.sha256()
    for file in files:
        total.update(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return total.hexdigest()[:12]


def code_version(names: Iterable[str] | None = None) -> str:
    """The digest of some of the package's files; by default, of all that a study can run.

    It fails once one has changed under a running interpreter, because nobody can then tell which of the two versions
    a result would come from.
    """
    if names is None:
        names = [name for name in _IMPORTED if not name.startswith(_DECIDE_NO_RESULT)]
    names = sorted(names)
    if any((PACKAGE / name).read_bytes() != _IMPORTED.get(name) for name in names):
        raise RuntimeError("graphveil's source changed after it was imported; restart Python or the kernel")
    return digest(PACKAGE / name for name in names)
