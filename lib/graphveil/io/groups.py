"""The group that a user means: a list of members, or a column and a value."""

import itertools
import re
import warnings
from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager, nullcontext
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.graph import Graph, Positions, id_text
from graphveil.io.formats import content_of, delimited, excel, naming
from graphveil.io.formats.parsed import check_size, positions_in
from graphveil.io.formats.tables import TOP, names_ids
from graphveil.io.network import Network
from graphveil.io.notes import counted

NAMELESS = "(omitted decoy) "  # Begins the id that stands in for one.
Members: TypeAlias = str | PathLike | Iterable[Hashable]


def find_group(network: Network, members: Members | None, column: str | None, value: Any) -> NDArray[np.int64]:
    """Node indices, from a file of members, from their ids or labels, or from a column and a value."""
    if members is not None and column is None and value is None:
        with _naming_file(members):
            group = _matching(network, *names_of(network, members))
    elif members is None and column is not None and value is not None:
        group = _with_value(network, network.column(column), str(value))
    else:
        raise ValueError("name the group either with --members FILE, or with --column and --value")
    if not 1 < len(group) < len(network.ids):
        raise ValueError(
            f"the group has {len(group):,} of the {len(network.ids):,} nodes; it needs two or more, and not all"
        )
    return group.view(Positions)


def names_of(network: Network, members: Members) -> tuple[list[str], pd.Index]:
    """The members as the user wrote them, and the network's ids or labels: whichever has more of them."""
    is_file = isinstance(members, str | PathLike)
    readings = _listed(network, _text_of(Path(members), network)) if is_file else [_given(members)]  # type: ignore[arg-type]
    if not any(readings):
        raise ValueError("it names no node")
    choices = itertools.product(readings, [network.ids, network.names])
    return max(choices, key=lambda choice: np.count_nonzero(positions_in(*choice) >= 0))


def _naming_file(members: Members) -> AbstractContextManager:
    return naming(Path(members)) if isinstance(members, str | PathLike) else nullcontext()


def with_omitted(network: Network, groups: Iterable[Members], decoys: int) -> Network:
    """An ``omit`` release with the nodes that its bare edge list cannot name: the members, and nameless decoys."""
    if network.lists_nodes:
        return network
    listed = []
    for members in groups:
        with _naming_file(members):
            listed += names_of(network, members)[0]
    absent = pd.Index(listed, dtype="str").difference(network.ids)
    check_size(len(network.ids) + (1 + decoys) * len(absent))
    nameless = NAMELESS + pd.RangeIndex(decoys * len(absent)).astype("str")
    if len(absent):
        warnings.warn(
            f"the edge list lacks {counted(len(absent), 'member')}, such as {absent[0]!r}. They are taken as omitted "
            f"together with {counted(len(nameless), 'decoy')}, which the list cannot confirm",
            stacklevel=2,
        )
    return Network.of(network.files, network.hints, network.ids.append([absent, nameless]))


def _given(members: Any) -> list[str]:
    """Masks and indices are refused, because nothing says which order of the nodes they follow."""
    values = list(members)
    is_mask = bool(values) and all(isinstance(each, bool | np.bool_) for each in values)
    if is_mask or isinstance(members, Positions | pd.DataFrame):
        raise ValueError('list the members by id, as in nodes["id"][mask], and not as a mask, indices or a table')
    return [id_text(member) for member in values]


def _text_of(path: Path, network: Network) -> str:
    file = content_of(path, path)
    if file.suffix != ".xlsx":
        return network.hints.text(file.content)
    title, formulas = next(iter(excel.read_sheets(file.content).items()))
    sheet = excel.saved_values(file.content, title, formulas)
    return pd.DataFrame(sheet, dtype=object).to_csv(index=False, header=False)


def _with_value(network: Network, name: str, value: str) -> NDArray[np.int64]:
    column = network.node_columns[name]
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


def _listed(network: Network, text: str) -> list[list[str]]:
    """The ways to read a list of ids or labels: one on each line, all on one line, or a column of a table."""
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
    titled = [names for names in readings if names[0] not in known and _is_header(names[0], network)]
    # A column with a usual title for ids comes first, so that it wins a tie.
    return [names[1:] for names in titled] + [names for names in readings if names not in titled]


def _matching(network: Network, names: list[str], key: pd.Index) -> NDArray[np.int64]:
    if unknown := [name for name, place in zip(names, positions_in(key, names), strict=True) if place < 0]:
        message = f"{unknown[0]!r} is not a node of the graph"
        if len(unknown) > 1:
            message += f", nor are {len(unknown) - 1:,} more"
        if near := get_close_matches(unknown[0], key[:100_000].tolist(), 1, 0.8):
            message += f" (did you mean {near[0]!r}?)"
        elif not network.lists_nodes and len(unknown) == len(names):
            message += "; if this is an omit release, audit it with --method omit"
        raise ValueError(message)
    group = np.flatnonzero(positions_in(names, key) >= 0)
    if (shared := key[group].duplicated()).any():
        raise ValueError(f"more than one node has the label {key[group][shared][0]!r}; list the members by id")
    return group


def _is_header(cell: str, network: Network) -> bool:
    titles = {file.nodes.index.name for file in network.files.values() if file.nodes is not None}
    return cell in titles or names_ids(cell)


def around_group(graph: Graph, members: NDArray[np.int64]) -> Graph:
    """The graph with the group as community 0, and the other nodes in their consensus Louvain communities."""
    from graphveil.detection.consensus import consensus_louvain

    labels = consensus_louvain(graph) + 1
    labels[members] = 0
    return graph.with_communities(np.unique(labels, return_inverse=True)[1])
