"""Which code this is: the release, and a digest of the source that decides a trial's result."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

RELEASE = "0.1.0"
PACKAGE = Path(__file__).parent
_TRIAL_SOURCES = ("graph.py", "edits.py", "hiding/*.py", "detection/*.py", "measures/scores.py", "study/trials.py")


def digest(files: Iterable[Path]) -> str:
    """A short hash of the files' contents that does not depend on their line endings."""
    total = hashlib.sha256()
    for file in files:
        total.update(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return total.hexdigest()[:12]


def _on_disk() -> str:
    return digest(file for pattern in _TRIAL_SOURCES for file in sorted(PACKAGE.glob(pattern)))


_IMPORTED = _on_disk()


def code_version() -> str:
    """The digest under which trials are stored.

    It fails once the source has changed under a running interpreter, because nobody can then tell
    which of the two versions a trial would come from.
    """
    if _on_disk() != _IMPORTED:
        raise RuntimeError("graphveil's source changed after it was imported; restart Python or the kernel")
    return _IMPORTED
