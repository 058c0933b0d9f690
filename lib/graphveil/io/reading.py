"""A user's files as one network: its tables as they were written, and the simple graph that they describe."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.io.columns import Column
from graphveil.io.formats import naming, read_part
from graphveil.io.formats.part import Hints, Part, check_size
from graphveil.io.formats.tables import plain
from graphveil.io.notes import counted, loosely, reading_notes

File = str | Path
NAME_COLUMNS = ("label", "name", "id")


@dataclass(frozen=True, eq=False)
class Network:
    """A network with its node ids and all its columns.

    Attributes:
        nodes: the attributes, indexed by id. Row i is node i of :meth:`graph`.
        edges: the rows of the edge file, with any direction, weights and repeats.
    """

    parts: dict[Path, Part]
    hints: Hints
    nodes: pd.DataFrame
    edges: pd.DataFrame

    @property
    def ids(self) -> pd.Index:
        """Each node's id, as text."""
        return self.nodes.index

    @property
    def main(self) -> Part:
        return next(iter(self.parts.values()))

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        return np.column_stack([self.ids.get_indexer(self.edges[end]) for end in self.main.ends])

    @cached_property
    def structure(self) -> Graph:
        return Graph(self.pairs, n_nodes=len(self.ids))

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {name: Column(cells) for name, cells in self.nodes.items()}

    @cached_property
    def name_column(self) -> str | None:
        names = (name for wanted in NAME_COLUMNS for name in self.nodes if plain(name) == wanted)
        return next((name for name in names if 2 * self.nodes[name].nunique() > max(len(self.ids), 10)), None)

    def column(self, name: str) -> str:
        """A node column's name as the files spell it."""
        if found := [name] * (name in self.nodes) or [each for each in self.nodes if plain(each) == plain(name)]:
            return found[0]
        known = get_close_matches(name, self.nodes, 3) or list(self.nodes)[:12]
        raise ValueError(
            f"there is no node column {name!r}; " + (f"try {', '.join(known)}" if known else "the files have none")
        )

    def feature_columns(self, without: Sequence[str | None] = ()) -> list[str]:
        unwanted = {*without, self.name_column}
        return [name for name, column in self.columns.items() if name not in unwanted and column.width]

    def graph(self, communities: str | None = None, without: Sequence[str] = ()) -> Graph:
        """The simple graph. Its features are all columns of numbers or categories but those named here."""
        communities = communities and self.column(communities)
        used = [self.columns[name] for name in self.feature_columns([*without, communities])]
        check_size(len(self.ids), sum(column.width for column in used))
        graph = self.structure.with_features(np.hstack([column.features() for column in used]) if used else None)
        if communities is None:
            return graph
        column = self.columns[communities]
        whole = column.numbers is not None and (column.numbers % 1 == 0).all()
        labels = column.numbers.astype(np.int64) if whole else column.values.astype(str)  # type: ignore[union-attr]
        return graph.with_communities(labels[column.codes])

    @cached_property
    def notes(self) -> list[str]:
        """What the user should know about how the files were understood."""
        return reading_notes(self)

    def write(self, folder: Path, nodes: pd.DataFrame, edges: pd.DataFrame) -> None:
        """Write other tables under this network's file names and in its formats, with the nodes in order of id."""
        nodes = nodes.iloc[id_order(nodes.index)]
        for path, part in self.parts.items():
            own = pd.DataFrame() if part.nodes is None else part.nodes
            table = nodes.loc[nodes.index.isin(own.index), own.columns.intersection(nodes.columns, sort=False)]
            (folder / path.name).write_bytes(part.write(table, edges))


def read_network(
    edges: File,
    nodes: File | Sequence[File] | None = None,
    *,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    undirected: bool = False,
) -> Network:
    """Like :func:`read`, but keeps the node ids and the columns, as ``ids``, ``nodes`` and ``edges``.

    ``graph()`` of the result is the :class:`Graph`. ``undirected`` says that an edge list's direction means nothing.
    """
    paths = [Path(file).expanduser() for file in (edges, *([nodes] if isinstance(nodes, str | Path) else nodes or []))]
    if len(set(paths)) < len(paths):
        raise ValueError("a file is given twice")
    if ends and len(ends) != 2:
        raise ValueError(f"ends must name two columns, as in from,to, not {len(ends)}")
    hints = Hints(encoding, tuple(ends or ()), header)
    main = read_part(paths[0], hints)
    parts = {paths[0]: replace(main, undirected=True) if undirected and main.nodes is None else main}
    assert main.edges is not None
    ids = (
        pd.Index(pd.concat([main.edges[end] for end in main.ends]).unique()) if main.nodes is None else main.nodes.index
    )
    tables = [] if main.nodes is None else [main.nodes]
    for path in paths[1:]:
        parts[path] = part = read_part(path, replace(hints, ids=ids))
        assert part.nodes is not None
        with naming(path):
            _check_match(ids, part.nodes, tables, paths[0])
        tables.append(part.nodes)
        ids = ids if len(tables) > 1 else part.nodes.index
    if not tables or _whole_numbers(ids):
        ids = ids[id_order(ids)]
    table = pd.concat([pd.DataFrame(index=ids), *(each.reindex(ids) for each in tables)], axis=1)
    network = Network(parts, hints, table.rename_axis(None), main.edges)
    with naming(paths[0]):
        check_size(len(ids))
        if not network.structure.n_edges:
            raise ValueError("it has no edge between two nodes")
    for note in network.notes:
        warnings.warn(note, stacklevel=2)
    return network


def read(
    edges: File,
    nodes: File | Sequence[File] | None = None,
    *,
    communities: str | None = None,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """A graph from a user's files, in any of the formats that the guide lists.

    Nodes are numbered by id where all ids are whole numbers, else in the order of the node table, else
    alphabetically; :func:`read_network` keeps the ids. A warning says what was merged to make the graph simple.

    Args:
        edges: an edge list, a graph file or an adjacency matrix.
        nodes: one or more node tables. Columns of numbers and of categories become features.
        communities: the column that holds them, which is then no feature. By default one called ``community``, or
            the labels in a ``.npz`` or ``.mat`` file.
        ends: the two columns of an edge list that name the nodes, if they are not obvious.
        header: whether an edge list's first row is a header, if that is not obvious.
        encoding: of text files that have no byte-order mark.
    """
    network = read_network(edges, nodes, ends=ends, header=header, encoding=encoding)
    usual = next((name for name in network.nodes if plain(name) == "community"), network.main.labels)
    return network.graph(communities or usual)


def id_order(ids: pd.Index) -> NDArray[np.int64]:
    """The positions that sort ids: as numbers if all are whole numbers, else as text."""
    by_text = ids.argsort()
    return by_text[ids[by_text].to_numpy(np.int64).argsort(kind="stable")] if _whole_numbers(ids) else by_text


def _whole_numbers(ids: pd.Index) -> bool:
    return bool(ids.str.fullmatch(r"-?[0-9]{1,18}").all())


def _check_match(ids: pd.Index, table: pd.DataFrame, earlier: list[pd.DataFrame], edges: Path) -> None:
    if len(absent := ids.difference(table.index)):
        alike = {loosely(each): each for each in table.index}.get(loosely(absent[0]))
        raise ValueError(
            f"it lacks {len(absent):,} of the {len(ids):,} nodes of {edges.name}, such as {absent[0]!r}"
            + (f" (it has {alike!r}; ids must be spelled alike)" if alike else "")
        )
    if earlier and len(extra := table.index.difference(ids)):
        raise ValueError(f"it has {counted(len(extra), 'node')} that the other files lack, such as {extra[0]!r}")
    if shared := [name for each in earlier for name in table.columns.intersection(each.columns)]:
        raise ValueError(f"another file also has a column {shared[0]!r}; rename one, or give each table a header")
