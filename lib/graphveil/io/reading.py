"""Reading a user's files, DataFrames or NetworkX graph."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from graphveil.graph import Graph
from graphveil.io.formats import naming, parse
from graphveil.io.formats.parsed import Hints, ParsedFile, check_size, positions_in
from graphveil.io.network import Network, are_whole_numbers, id_order
from graphveil.io.notes import counted, lists_of_ids, loosely

if TYPE_CHECKING:
    import networkx

Table: TypeAlias = str | PathLike | pd.DataFrame
_MOST_LISTS = 0.05  # As a share of the ids. A few may be names, such as "Paris, Texas" beside "Paris" and "Texas".


def read_network(
    edges: "Table | networkx.Graph",
    nodes: Table | Sequence[Table] | None = None,
    *,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    undirected: bool = False,
) -> Network:
    """Like :func:`read`, but keeps all the columns, as ``nodes`` and ``edges``, with ``ids``, ``names`` and ``sides``.

    ``graph()`` of the result is the :class:`Graph`. ``undirected`` says that an edge list's direction means nothing.
    """
    if ends and len(ends) != 2:
        raise ValueError(f"ends must name two columns, as in from,to, not {len(ends)}")
    tables = [] if nodes is None else list(nodes) if isinstance(nodes, list | tuple) else [nodes]
    (main_name, main_source), *node_sources = _named(edges, tables).items()
    hints = Hints(encoding, tuple(map(str, ends or ())), header)
    main = parse(main_name, main_source, hints)
    files = {main_name: replace(main, undirected=True) if undirected and main.nodes is None else main}
    ids = main.ids
    with naming(main_name):
        check_size(len(ids))

    for name, source in node_sources:
        file = parse(name, source, replace(hints, ids=ids))
        earlier = [each for each in files.values() if each.nodes is not None]
        with naming(name):
            _check_match(ids, file, earlier, main_name)
        files[name] = file
        ids = ids if earlier else file.ids
    # A mask made from a DataFrame of nodes must fit the graph, so its order is kept.
    keeps_order = any(isinstance(table, pd.DataFrame) for table in tables)
    if all(file.nodes is None for file in files.values()) or (are_whole_numbers(ids) and not keeps_order):
        ids = ids[id_order(ids)]

    network = Network.of(files, hints, ids)
    with naming(main_name):
        _check_edges(network)
    for note in network.notes:
        warnings.warn(note, stacklevel=2)
    pa.default_memory_pool().release_unused()  # Arrow would keep the memory of the parsing for itself.
    return network


def read(
    edges: "Table | networkx.Graph",
    nodes: Table | Sequence[Table] | None = None,
    *,
    communities: str | None = None,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """A graph from DataFrames, a NetworkX graph, or files in any of the formats that the guide lists.

    The graph remembers the ids, and ``graph.nodes([...])`` turns them into a target. A warning says what was merged
    to make the graph simple, and what was not read.

    Args:
        edges: a DataFrame of edges, a NetworkX graph or a file.
        nodes: one or more node tables. Columns of numbers and of categories become features.
        communities: the column that holds them, which is then no feature. By default one called ``community``, or
            the labels in a ``.npz`` or ``.mat`` file.
        ends: the two columns of an edge list that name the nodes, if they are not obvious.
        header: whether an edge list's first row is a header, if that is not obvious.
        encoding: of text files that have no byte-order mark.
    """
    network = read_network(edges, nodes, ends=ends, header=header, encoding=encoding)
    return network.graph(communities or network.community_column)


def _named(edges: object, tables: list) -> dict[Path, object]:
    """Each source under its path or, if it is an object, under a word for it."""
    words = ["edges" if isinstance(edges, pd.DataFrame) else "graph", "nodes"]
    words += [f"nodes {number}" for number in range(2, len(tables) + 1)]
    sources: dict[Path, object] = {}
    for word, source in zip(words, [edges, *tables], strict=False):
        if isinstance(source, str | PathLike):
            path = Path(source).expanduser()
            sources[path] = path
        else:
            sources[Path(word)] = source
    if len(sources) <= len(tables):
        raise ValueError("a file is given twice")
    return sources


def _check_match(ids: pd.Index, file: ParsedFile, earlier: list[ParsedFile], edges: Path) -> None:
    listed = file.ids
    check_size(len(listed))
    if len(absent := ids[positions_in(listed, ids) < 0]):
        first = absent.min()
        alike = {loosely(each): each for each in listed[:200_000]}.get(loosely(first))
        advice = f" (it has {alike!r}; ids must be spelled alike)" if alike else ""
        raise ValueError(
            f"it lacks {len(absent):,} of the {len(ids):,} nodes of {edges.name}, such as {first!r}{advice}"
        )
    if earlier and len(extra := listed[positions_in(ids, listed) < 0]):
        raise ValueError(f"it has {counted(len(extra), 'node')} that the other files lack, such as {extra[0]!r}")
    own = {*file.nodes.columns, *file.matrices}  # type: ignore[union-attr]
    if shared := [name for each in earlier for name in (*each.nodes, *each.matrices) if name in own]:  # type: ignore[misc]
        raise ValueError(f"another file also has a column {shared[0]!r}; rename one, or give each table a header")


def _check_edges(network: Network) -> None:
    if (unlisted := network.pairs < 0).any():
        node = network.edges[list(network.ends)].to_numpy()[unlisted][0]
        raise ValueError(f"an edge names {node!r}, which its list of nodes lacks")
    if not network.structure.n_edges:
        raise ValueError("it has no edge between two nodes")
    if len(lists := lists_of_ids(network)) > _MOST_LISTS * len(network.ids):
        raise ValueError(
            f"a cell such as {lists[0][:60]!r} lists several nodes; give each of them a row of its own, "
            "or if it is one node, add a node table that lists it"
        )
    if network.sides is not None and np.equal(*network.sides[network.pairs.T]).any():
        raise ValueError("it declares two sides, but has an edge within one")
