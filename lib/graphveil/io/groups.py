"""The group that a user means: a list of members, or a column and a value."""

import itertools
import re
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.io.formats import content_of, delimited, naming
from graphveil.io.formats.tables import ID_NAMES, plain
from graphveil.io.reading import Network


def find_group(network: Network, members: Path | None, column: str | None, value: str | None) -> NDArray[np.int64]:
    """Node indices. Exactly one of the two ways to name a group must be used."""
    if members is not None and column is None and value is None:
        with naming(members):
            group = _listed(network, network.hints.text(content_of(members)))
    elif members is None and column is not None and value is not None:
        group = _with_value(network, network.column(column), value)
    else:
        raise ValueError("name the group either with --members FILE, or with --column and --value")
    if not 1 < len(group) < len(network.ids):
        raise ValueError(
            f"the group has {len(group):,} of the {len(network.ids):,} nodes; it needs two or more, and not all"
        )
    return group


def _with_value(network: Network, name: str, value: str) -> NDArray[np.int64]:
    column = network.columns[name]
    texts = column.values.astype(str)
    chosen = texts == value.strip()
    if column.numbers is not None:
        chosen |= column.numbers == pd.to_numeric(value, errors="coerce")
    elif not chosen.any():
        chosen = np.char.lower(texts) == value.strip().lower()
    if not chosen.any():
        known = ", ".join(map(repr, texts[:12].tolist())) + ", …" * (len(texts) > 12)
        raise ValueError(f"no node has {value!r} in the column {name!r}; its values are {known}")
    return np.flatnonzero(chosen[column.codes])


def _listed(network: Network, text: str) -> NDArray[np.int64]:
    """Ids or, failing that, labels: one on each line, all on one line, or a column of a table."""
    keys = [network.ids]
    if network.name_column is not None:
        keys.append(pd.Index(network.nodes[network.name_column].astype(str)))
    known = set().union(*keys)
    # Among hashtags, "#word" is a member even if it is misspelled, and only "# words" is a comment.
    comment = re.compile(r"#+(\s|$)" if any(name.startswith("#") for name in known) else "#")
    lines = [line for line in map(str.strip, text.splitlines()) if line in known or (line and not comment.match(line))]
    readings = [lines]
    if not known.issuperset(lines):
        rows = delimited.split(text).cells
        above = itertools.takewhile(known.isdisjoint, rows[:20])
        rows = rows[max((i for i, row in enumerate(above) if _is_header(row[0], network)), default=0) :]
        readings[:0] = (
            [rows[0]] if len(rows) == 1 else [[row[i] for row in rows if row[i:]] for i in range(len(rows[-1]))]
        )
    readings = [[name for name in names if name] for names in readings]
    readings = [names[names[0] not in known and _is_header(names[0], network) :] for names in readings if names]
    if not any(readings):
        raise ValueError("it names no node")
    names, key = max(itertools.product(readings, keys), key=lambda pair: pair[1].isin(pair[0]).sum())
    if unknown := [name for name in names if name not in key]:
        guess = "".join(f" (did you mean {near!r}?)" for near in get_close_matches(unknown[0], key[:100_000], 1, 0.8))
        others = f", nor are {len(unknown) - 1:,} more" * (len(unknown) > 1)
        raise ValueError(f"{unknown[0]!r} is not a node of the graph{others}{guess}")
    if shared := set(names) & set(key[key.duplicated()]):
        raise ValueError(f"more than one node has the label {min(shared)!r}; list the members by id")
    return np.flatnonzero(key.isin(names))


def _is_header(cell: str, network: Network) -> bool:
    titles = {part.nodes.index.name for part in network.parts.values() if part.nodes is not None}
    return cell in titles or bool(plain(cell) and ID_NAMES.fullmatch(plain(cell)))


def around_group(graph: Graph, members: NDArray[np.int64]) -> Graph:
    """The graph with the group as community 0, and the other nodes in their consensus Louvain communities."""
    from graphveil.detection.consensus import consensus_louvain

    labels = consensus_louvain(graph) + 1
    labels[members] = 0
    return graph.with_communities(np.unique(labels, return_inverse=True)[1])
