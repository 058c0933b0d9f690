"""What was merged or looks mistyped in a user's files. None of it stops the reading."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from graphveil.io.columns import LIST_MARK, plain

if TYPE_CHECKING:
    from graphveil.io.network import Network

_MOST_COMPARED = 200_000


def reading_notes(network: "Network") -> list[str]:
    ids = network.ids
    notes = []
    for path, file in network.files.items():
        notes += [f"{path.name}: {note}" for note in file.notes]
        if file.skipped:
            notes.append(f"{path.name} also holds what is neither read nor released: {', '.join(file.skipped[:30])}")
    notes += _merged(network)
    if len(network.files) > 1 and len(alone := ids[np.bincount(network.pairs.ravel(), minlength=len(ids)) == 0]):
        notes.append(f"the node table has {counted(len(alone), 'node')} without any edge, such as {alone[0]!r}")
    whole = ids.str.fullmatch(r"-?[0-9]+")
    if alike := _lookalikes(ids[:_MOST_COMPARED].tolist()):
        notes.append(f"the ids {alike} look alike, but are read as different nodes")
    elif len(mangled := ids[ids.str.fullmatch(r"-?[0-9]([.,][0-9]+)?[eE][-+][0-9]+")]):
        notes.append(
            f"the id {mangled[0]!r} looks like a number that a spreadsheet has shortened; ids are read as text"
        )
    elif 0.9 < whole.mean() < 1 and network.sides is None:
        notes.append(f"the id {ids[~whole][0]!r} is read as a node, although most ids are whole numbers")
    if lists := lists_of_ids(network):
        notes.append(f"the id {lists[0][:60]!r} is read as one node; if it lists several, give each a row of its own")
    for name, column in network.node_columns.items():
        if column.stray is not None:
            notes.append(f"the column {name!r} is read as text, because {column.stray!r} is not clearly a number")
        elif column.numbers is None and column.width and (alike := _lookalikes(column.values)):
            notes.append(f"in the column {name!r}, {alike} look alike, but are read as different categories")
    return notes


def lists_of_ids(network: "Network") -> list[str]:
    """The ids of an edge list that join several others, as a cell with all the recipients of a message does."""
    ids = network.ids[:_MOST_COMPARED]
    if network.lists_nodes or not len(joined := ids[ids.str.contains(r"[,;|]")]):
        return []
    known = set(ids)
    return [cell for cell in joined if len(known.intersection(LIST_MARK.split(cell))) > 1]


def _merged(network: "Network") -> list[str]:
    main = network.main
    sources, targets = network.pairs.T
    arcs = np.sort((sources * len(network.ids) + targets)[sources != targets])
    simple = network.structure.n_edges
    distinct = simple if main.undirected else int(np.count_nonzero(np.diff(arcs))) + 1
    counts = {"repeated edge": len(arcs) - distinct, "reverse edge": distinct - simple}
    steps = [f"{counted(count, what)} merged" for what, count in counts.items() if count]
    if loops := len(sources) - len(arcs):
        steps.append(f"{counted(loops, 'self-loop')} left aside")
    if not main.undirected and main.nodes is not None:
        steps.append("direction ignored")
    attributes = [name for name in network.edges if name not in main.ends and plain(name) != "id"]
    if unused := [name for name in attributes if (network.edges[name] != network.edges[name].iloc[0]).any()]:
        steps.append(f"{', '.join(unused)} not analysed")
    note = f"{len(sources):,} listed edges are analysed as {simple:,} simple ones: {'; '.join(steps)}"
    return [note] if steps else []


def _lookalikes(texts: Iterable[str]) -> str:
    seen: dict[str, str] = {}
    for text in texts:
        if (first := seen.setdefault(loosely(text), text)) != text:
            return f"{first!r} and {text!r}"
    return ""


def loosely(text: str) -> str:
    """Text without what typing and spreadsheets change: spaces, case, leading zeros, a closing ".0", odd forms."""
    return re.sub(r"^0+(?=\d)|\.0*$", "", unicodedata.normalize("NFKC", text).strip()).casefold()


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}" if count == 1 else f"{count:,} {what}s"
