"""Which code this is: the release, and a digest of the source that decides a trial's result."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

RELEASE = "0.1.0"
PACKAGE = Path(__file__).parent
TRIAL_SOURCES = (
    "graph.py",
    "edits.py",
    "hiding/**/*.py",
    "detection/**/*.py",
    "measures/scores.py",
    "studies/trials.py",
)


def digest(files: Iterable[Path]) -> str:
    """A short hash of the files' contents that does not depend on their line endings."""
    total = hashlib.sha256()
    for file in files:
        total.update(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return total.hexdigest()[:12]


_IMPORTED = {file: file.read_bytes() for file in PACKAGE.rglob("*.py")}


def code_version(patterns: Iterable[str] = TRIAL_SOURCES) -> str:
    """The digest of the source files under which a study's results are stored.

    It fails once one has changed under a running interpreter, because nobody can then tell which of the two versions
    a result would come from.
    """
    files = [file for pattern in patterns for file in sorted(PACKAGE.glob(pattern))]
    if any(file.read_bytes() != _IMPORTED.get(file) for file in files):
        raise RuntimeError("graphveil's source changed after it was imported; restart Python or the kernel")
    return digest(files)


def require_version(code: str, patterns: Iterable[str] = TRIAL_SOURCES) -> None:
    if code_version(patterns) != code:
        raise RuntimeError("a worker has another version of graphveil; install the same one everywhere")
