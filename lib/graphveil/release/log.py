"""The edit log: what changed, for people and scripts, and a patch that gives the original files back byte for byte."""

import base64
import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from graphveil.files import new_folder
from graphveil.release.tables import Tables, changed_cells

FORMAT = 1
PATH = "private/edits.json"


class Patch(BaseModel):
    original_sha256: str
    release_sha256: str
    patch: str


class Log(BaseModel):
    """The entries that ``undo`` and ``--previous`` read. Logs of older releases lack those with a default."""

    format: int
    files: dict[str, Patch]
    method: str
    members: list[str]
    redrawn: dict[str, int] = {}
    proven: bool = False
    late: list[str] = []
    renamed: dict[str, str] = {}


def read_log(folder: Path) -> Log:
    path = folder / PATH
    if not path.is_file():
        raise FileNotFoundError(f"there is no {path}; name the folder that conceal wrote, with release and private")
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise ValueError(f"{path} is damaged, or is not an edit log: it is not JSON") from None
    version = entries.get("format") if isinstance(entries, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ValueError(f"{path} has format {version}; upgrade graphveil, which reads up to {FORMAT}")
    try:
        return Log.model_validate(entries)
    except ValidationError as error:
        entry = ".".join(map(str, error.errors()[0]["loc"])) or "format"
        raise ValueError(f"{path} is damaged, or is not an edit log: its entry {entry!r} is missing or wrong") from None


def released_files(folder: Path, log: Log) -> dict[str, bytes]:
    """The files of ``folder/release``, if they are still those that the log describes."""
    files = {}
    for name, entry in log.files.items():
        if name != Path(name).name or not (file := folder / "release" / name).is_file():
            raise FileNotFoundError(f"{folder / 'release'} lacks the file {name!r} that its log names")
        files[name] = file.read_bytes()
        if _digest(files[name]) != entry.release_sha256:
            raise ValueError(f"{file} has changed since it was written, so the log no longer fits it")
    return files


def changes(before: Tables, after: Tables) -> dict[str, Any]:
    """The pairs and the node cells that differ between two versions with the same nodes."""
    ids = before.ids.to_numpy()
    edits = before.structure.edits_to(after.structure)
    cells = []
    for name, rows in changed_cells(before, after).items():
        columns = (before.node_columns[name], after.node_columns[name])
        old, new = (column.values[column.codes[rows]].tolist() for column in columns)
        for node, was, now in zip(ids[rows], old, new, strict=True):
            cells.append({"node": node, "column": name, "before": was, "after": now})
    return {"removed": ids[edits.removed].tolist(), "added": ids[edits.added].tolist(), "cells": cells}


def patch(original: bytes, released: bytes) -> dict[str, str]:
    """Each original line as the number of an equal line in the release, or else in full."""
    number = {line: i for i, line in enumerate(released.splitlines(keepends=True))}
    lines = [number[line] if line in number else line.decode("latin-1") for line in original.splitlines(keepends=True)]
    packed = base64.b64encode(zlib.compress(json.dumps(lines).encode())).decode()
    return {"original_sha256": _digest(original), "release_sha256": _digest(released), "patch": packed}


def undo(folder: Path, out: Path) -> list[str]:
    """Write the original files of ``folder/release`` into a new folder, and return their names."""
    log = read_log(folder)
    originals = {}
    for name, released in released_files(folder, log).items():
        originals[name] = _patched(released, log.files[name].patch)
        if _digest(originals[name]) != log.files[name].original_sha256:
            raise ValueError(f"{folder / PATH} is damaged: it does not give back {name!r}")
    if not originals:
        raise ValueError(
            f"{folder / PATH} names no file to restore: it is damaged, or the release was not made from files"
        )
    with new_folder(out, private=True) as restored:
        for name, content in originals.items():
            (restored / name).touch(0o600)
            (restored / name).write_bytes(content)
    return list(originals)


def _patched(released: bytes, packed: str) -> bytes:
    """The original, or nothing if the patch is damaged."""
    lines = released.splitlines(keepends=True)
    try:
        wanted = json.loads(zlib.decompress(base64.b64decode(packed)))
        return b"".join(lines[line] if isinstance(line, int) else line.encode("latin-1") for line in wanted)
    except (ValueError, zlib.error, IndexError, TypeError, AttributeError):
        return b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
