"""The edit log: what changed, for people and scripts, and a patch that gives the original files back byte for byte."""

import base64
import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

from graphveil.files import new_folder
from graphveil.io.reading import Network
from graphveil.release.draft import Draft

FORMAT = 1


def edit_log(network: Network, draft: Draft, settings: dict[str, Any], release: Path) -> dict[str, Any]:
    ids, edits = network.ids.to_numpy(), network.structure.edits_to(draft.after.with_features(None))
    cells = [
        {"node": node, "column": name, "before": old, "after": new}
        for name, column in draft.cells.items()
        for node, old, new in zip(ids, network.nodes[name].tolist(), column.tolist(), strict=True)
        if old != new and old == old
    ]
    return {
        "format": FORMAT,
        **settings,
        "removed": ids[edits.removed].tolist(),
        "added": ids[edits.added].tolist(),
        "cells": cells,
        "files": {path.name: _patch(path.read_bytes(), (release / path.name).read_bytes()) for path in network.parts},
    }


def _patch(original: bytes, released: bytes) -> dict[str, str]:
    """Each original line as the number of an equal line in the release, or else in full."""
    number = {line: i for i, line in enumerate(released.splitlines(keepends=True))}
    lines = [number[line] if line in number else line.decode("latin-1") for line in original.splitlines(keepends=True)]
    patch = base64.b64encode(zlib.compress(json.dumps(lines).encode())).decode()
    return {"original_sha256": _digest(original), "release_sha256": _digest(released), "patch": patch}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def undo(folder: Path, out: Path) -> list[str]:
    """Write the original files of ``folder/release`` into a new folder, and return their names."""
    path = folder / "private/edits.json"
    try:
        log = json.loads(path.read_bytes())
        version, files = log["format"], log["files"].items()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is not an edit log") from None
    if version > FORMAT:
        raise ValueError(f"{path} has format {version}; upgrade graphveil, which reads up to {FORMAT}")
    with new_folder(out, private=True) as restored:
        for name, entry in files:
            released = (file := folder / "release" / Path(name).name).read_bytes()
            if _digest(released) != entry["release_sha256"]:
                raise ValueError(f"{file} has changed since it was written, so the log no longer fits it")
            lines = released.splitlines(keepends=True)
            try:
                patch = json.loads(zlib.decompress(base64.b64decode(entry["patch"])))
            except (ValueError, zlib.error):
                patch = []
            original = b"".join(lines[line] if isinstance(line, int) else line.encode("latin-1") for line in patch)
            if _digest(original) != entry["original_sha256"]:
                raise ValueError(f"{path} is damaged: it does not give back {name}")
            (restored / file.name).write_bytes(original)
    return [name for name, _ in files]
