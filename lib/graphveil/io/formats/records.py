"""Graphs whose nodes and edges each carry a dictionary of attributes, as tables."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphveil.io.formats.arrays import Block
from graphveil.io.formats.parsed import Contents, ParsedFile, check_size
from graphveil.io.formats.typed import CONTAINERS, Codec

if TYPE_CHECKING:
    import networkx

Nodes = list[tuple[Any, dict[str, Any]]]
Edges = list[tuple[Any, Any, dict[str, Any]]]
_ENDS = ("<source>", "<target>")  # No attribute has these names.


def parsed_graph(
    nodes: Nodes, edges: Edges, write: Callable[[Nodes, Edges], Any], undirected: bool, skipped: Iterable[str] = ()
) -> ParsedFile:
    """``write`` gets ids and values back with the types that they have here. Nodes that only edges name are added."""
    declared = {node for node, _ in nodes}
    undeclared = dict.fromkeys(node for edge in edges for node in edge[:2] if node not in declared)
    nodes = nodes + [(node, {}) for node in undeclared]
    n = len(nodes)
    check_size(n)
    everywhere = [node for node, _ in nodes] + [u for u, _, _ in edges] + [v for _, v, _ in edges]
    ids = Codec(pd.Series(everywhere, dtype=object), are_ids=True)
    index = pd.Index(ids.text[:n])
    if not index.is_unique:
        raise ValueError(f"it has more than one node with the id {index[index.duplicated()][0]!r}")
    if "" in index:
        raise ValueError("it has a node, or an end of an edge, without an id")
    node_codecs, nested_in_nodes = _codecs([data for _, data in nodes])
    edge_codecs, nested_in_edges = _codecs([data for *_, data in edges])
    ends = {_ENDS[0]: ids.text.array[n : n + len(edges)], _ENDS[1]: ids.text.array[n + len(edges) :]}

    def write_tables(tables: Contents) -> Any:
        sources, targets = (ids.values(tables.edges[end]).tolist() for end in _ENDS)
        return write(
            list(zip(ids.values(tables.nodes.index).tolist(), _records(tables.nodes, node_codecs), strict=True)),
            list(zip(sources, targets, _records(tables.edges, edge_codecs), strict=True)),
        )

    return ParsedFile(
        write_tables,
        pd.DataFrame({str(name): codec.text.array for name, codec in node_codecs.items()}, index),
        pd.DataFrame(ends | {str(name): codec.text.array for name, codec in edge_codecs.items()}),
        _ENDS,
        undirected=undirected,
        skipped=list(dict.fromkeys([*skipped, *nested_in_nodes, *nested_in_edges])),
    )


def unused_name(name: str, taken: Iterable[str]) -> str:
    """A column's name for something that the format itself stores, where an attribute may be called the same."""
    return f"{name} (built in)" if name in set(taken) else name


def _codecs(records: list[dict[str, Any]]) -> tuple[dict[str, Codec], list[str]]:
    """One for each attribute with plain values, and the names of the others."""
    codecs = {}
    nested = []
    names = dict.fromkeys(name for record in records for name in record)
    check_size(1, len(records) * len(names))
    for name in names:
        values = [record.get(name) for record in records]
        if any(isinstance(value, CONTAINERS) for value in values):
            nested.append(str(name))
        else:
            codecs[name] = Codec(pd.Series(values, dtype=object))
    return codecs, nested


def _records(table: pd.DataFrame, codecs: dict[str, Codec]) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name, codec in codecs.items():
        if str(name) in table:
            values = codec.values(table[str(name)])
            for row, value in values.dropna().items():
                records[row][name] = value
    return records


def from_networkx(graph: "networkx.Graph") -> ParsedFile:
    """An attribute that gives every node a vector of numbers, as ``x`` often does, becomes features."""
    nodes = [(node, dict(data)) for node, data in graph.nodes(data=True)]
    vectors = {}
    for name, value in list(nodes[0][1].items()) if nodes else ():
        if isinstance(value, list | tuple | np.ndarray) and name != "pos":  # A drawing's layout is left out.
            values = [data.get(name, ()) for _, data in nodes]
            if all(np.ndim(each) == 1 and len(each) == len(value) > 0 for each in values):
                vectors[name] = np.array(values)
    vectors = {name: array for name, array in vectors.items() if array.dtype.kind in "biuf"}
    kinds = {name: np.array if isinstance(nodes[0][1][name], np.ndarray) else np.ndarray.tolist for name in vectors}
    nodes = [(node, {name: value for name, value in data.items() if name not in vectors}) for node, data in nodes]

    def write(nodes: Nodes, edges: Edges) -> "networkx.Graph":
        copy = type(graph)()
        copy.graph.update({key: value for key, value in graph.graph.items() if key == "name"})
        copy.add_nodes_from(nodes)
        copy.add_edges_from(edges)
        return copy

    skipped = [f"the graph's {key}" for key in graph.graph if key != "name" and graph.graph[key] not in ({}, None)]
    parsed = parsed_graph(nodes, list(graph.edges(data=True)), write, not graph.is_directed(), skipped)
    assert parsed.nodes is not None
    blocks = {name: Block(str(name), array, parsed.nodes.index) for name, array in vectors.items()}

    def write_with_vectors(tables: Contents) -> "networkx.Graph":
        copy = parsed.write(tables)
        for name, block in blocks.items():
            if block.is_in(tables):
                for data, row in zip(copy.nodes.values(), block.rows_of(tables), strict=False):
                    data[name] = kinds[name](row)  # type: ignore[operator]
        return copy

    return replace(
        parsed,
        write=write_with_vectors,
        nodes=pd.concat([parsed.nodes, *(block.table for block in blocks.values())], axis=1),
        matrices={name: rows for block in blocks.values() for name, rows in block.matrices.items()},
    )
