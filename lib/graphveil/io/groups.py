"""The group that a user means: a list of members, or a column and a value."""

import itertools
import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.graph import Graph, Positions, checked_nodes, id_text
from graphveil.io.formats import content_of, delimited, excel, naming
from graphveil.io.formats.part import positions_in
from graphveil.io.formats.tables import TOP, names_ids
from graphveil.io.network import Network
from graphveil.io.reading import read_network


def find_group(
    network: Network, members: str | PathLike | Iterable[Hashable] | None, column: str | None, value: Any
) -> NDArray[np.int64]:
    """Node indices, from a file of members, from their ids or labels, or from a column and a value."""
    if members is not None and column is None and value is None:
        if isinstance(members, str | PathLike):
            with naming(Path(members)):
                group = _listed(network, _text_of(Path(members), network))
        else:
            group = _given(network, members)
    elif members is None and column is not None and value is not None:
        group = _with_value(network, network.column(column), str(value))
    else:
        raise ValueError("name the group either with --members FILE, or with --column and --value")
    if not 1 < len(group) < len(network.ids):
        raise ValueError(
            f"the group has {len(group):,} of the {len(network.ids):,} nodes; it needs two or more, and not all"
        )
    return group.view(Positions)


def graph_and_target(data: Any, target: Any, nodes: Any = None) -> tuple[Graph, NDArray[np.int64]]:
    """A Graph and a target in it. For a DataFrame, a NetworkX graph or a file, the target lists ids or labels."""
    if isinstance(data, Graph):
        if nodes is not None:
            raise ValueError("a Graph already has its features, so it takes no node table")
        return data, checked_nodes(target, data)
    network = read_network(data, nodes)
    return network.graph(network.community_column), find_group(network, target, None, None)


def _given(network: Network, members: Any) -> NDArray[np.int64]:
    """Masks and indices are refused, because nothing says which order of the nodes they follow."""
    values = list(members)
    is_mask = bool(values) and all(isinstance(each, bool | np.bool_) for each in values)
    if is_mask or isinstance(members, Positions | pd.DataFrame):
        raise ValueError('list the members by id, as in nodes["id"][mask], and not as a mask, indices or a table')
    return _matching(network, [[id_text(member) for member in values]])


def _text_of(path: Path, network: Network) -> str:
    file = content_of(path, path)
    if file.suffix != ".xlsx":
        return network.hints.text(file.content)
    sheet = next(iter(excel.read_sheets(file.content).values()))
    return pd.DataFrame(sheet, dtype=object).to_csv(index=False, header=False)


def _with_value(network: Network, name: str, value: str) -> NDArray[np.int64]:
    column = network.columns[name]
    texts = column.values.astype(str)
    chosen = texts == value.strip()
    if column.numbers is not None:
        chosen |= column.numbers == pd.to_numeric(value, errors="coerce")
    elif not chosen.any():
        chosen = np.char.lower(texts) == value.strip().lower()
    if not chosen.any():
        known = ", ".join(map(repr, texts[:12].tolist())) + (", …" if len(texts) > 12 else "")
        raise ValueError(f"no node has {value!r} in the column {name!r}; its values are {known}")
    return np.flatnonzero(chosen[column.codes])


def _listed(network: Network, text: str) -> NDArray[np.int64]:
    """Ids or labels: one on each line, all on one line, or a column of a table."""
    known = {*network.ids.tolist(), *network.names.tolist()}
    # Among hashtags, "#word" is a member even if it is misspelled, and only "# words" is a comment.
    comment = re.compile(r"#+(\s|$)" if any(name.startswith("#") for name in known) else "#")
    lines = [line for line in map(str.strip, text.splitlines()) if line in known or (line and not comment.match(line))]
    readings = [lines]
    if not known.issuperset(lines):
        rows = list(delimited.split(text))
        above = itertools.takewhile(known.isdisjoint, rows[:TOP])
        header = max((place for place, row in enumerate(above) if _is_header(row[0], network)), default=0)
        rows = rows[header:]
        readings = [*(rows if len(rows) == 1 else itertools.zip_longest(*rows)), lines]
    readings = [[name for name in names if name] for names in readings]
    readings = [names for names in readings if names]
    has_header = [names[0] not in known and _is_header(names[0], network) for names in readings]
    return _matching(network, [names[1:] if skip else names for names, skip in zip(readings, has_header, strict=True)])


def _matching(network: Network, readings: list[list[str]]) -> NDArray[np.int64]:
    """The nodes of the reading that names the most: by their ids or, failing that, by their labels."""
    if not any(readings):
        raise ValueError("it names no node")
    choices = itertools.product(readings, [network.ids, network.names])
    names, key = max(choices, key=lambda choice: np.count_nonzero(positions_in(*choice) >= 0))
    if unknown := [name for name, place in zip(names, positions_in(key, names), strict=True) if place < 0]:
        message = f"{unknown[0]!r} is not a node of the graph"
        if len(unknown) > 1:
            message += f", nor are {len(unknown) - 1:,} more"
        if near := get_close_matches(unknown[0], key[:100_000].tolist(), 1, 0.8):
            message += f" (did you mean {near[0]!r}?)"
        raise ValueError(message)
    group = np.flatnonzero(positions_in(names, key) >= 0)
    if (shared := key[group].duplicated()).any():
        raise ValueError(f"more than one node has the label {key[group][shared][0]!r}; list the members by id")
    return group


def _is_header(cell: str, network: Network) -> bool:
    titles = {part.nodes.index.name for part in network.parts.values() if part.nodes is not None}
    return cell in titles or names_ids(cell)


def around_group(graph: Graph, members: NDArray[np.int64]) -> Graph:
    """The graph with the group as community 0, and the other nodes in their consensus Louvain communities."""
    from graphveil.detection.consensus import consensus_louvain

    labels = consensus_louvain(graph) + 1
    labels[members] = 0
    return graph.with_communities(np.unique(labels, return_inverse=True)[1])
