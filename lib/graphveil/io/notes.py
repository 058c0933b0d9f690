"""What was merged or looks mistyped in a user's files. None of it stops the reading."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from graphveil.io.formats.tables import plain

if TYPE_CHECKING:
    from graphveil.io.reading import Network

_MOST_COMPARED = 200_000


def reading_notes(network: "Network") -> list[str]:
    notes, ids = _merged(network), network.ids
    if len(network.parts) > 1 and len(alone := ids.delete(network.pairs.ravel())):
        notes.append(f"the node table has {counted(len(alone), 'node')} without any edge, such as {alone[0]!r}")
    whole = ids.str.fullmatch(r"-?[0-9]+")
    if alike := _lookalikes(ids[:_MOST_COMPARED]):
        notes.append(f"the ids {alike} look alike, but are read as different nodes")
    elif len(mangled := ids[ids.str.fullmatch(r"-?[0-9]([.,][0-9]+)?[eE][-+][0-9]+")]):
        notes.append(
            f"the id {mangled[0]!r} looks like a number that a spreadsheet has shortened; ids are read as text"
        )
    elif 0.9 < whole.mean() < 1:
        notes.append(f"the id {ids[~whole][0]!r} is read as a node, although most ids are whole numbers")
    for name, column in network.columns.items():
        if column.stray is not None:
            notes.append(f"the column {name!r} is read as text, because {column.stray!r} is not clearly a number")
        elif column.numbers is None and column.width and (alike := _lookalikes(column.values)):
            notes.append(f"in the column {name!r}, {alike} look alike, but are read as different categories")
    return notes


def _merged(network: "Network") -> list[str]:
    main, pairs, simple = network.main, network.pairs, network.structure.n_edges
    links = pairs[pairs[:, 0] != pairs[:, 1]]
    ways = simple if main.undirected else len(pd.unique(links[:, 0] * len(network.ids) + links[:, 1]))
    counts = {"repeated edge": len(links) - ways, "reverse edge": ways - simple}
    steps = [f"{counted(count, what)} merged" for what, count in counts.items() if count]
    if loops := len(pairs) - len(links):
        steps.append(f"{counted(loops, 'self-loop')} left aside")
    if not main.undirected and main.nodes is not None:
        steps.append("direction ignored")
    attributes = [name for name in network.edges if name not in main.ends and plain(name) != "id"]
    if unused := [name for name in attributes if network.edges[name].nunique() > 1]:
        steps.append(f"{', '.join(unused)} not used")
    return [f"{len(pairs):,} listed edges are analysed as {simple:,} simple ones: {'; '.join(steps)}"] * bool(steps)


def _lookalikes(texts: Iterable[str]) -> str:
    seen: dict[str, str] = {}
    for text in texts:
        if (first := seen.setdefault(loosely(text), text)) != text:
            return f"{first!r} and {text!r}"
    return ""


def loosely(text: str) -> str:
    """Text without what typing and spreadsheets change: case, leading zeros, a closing ".0" and odd forms."""
    return re.sub(r"^0+(?=\d)|\.0*$", "", unicodedata.normalize("NFKC", text)).casefold()


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' * (count != 1)}"
