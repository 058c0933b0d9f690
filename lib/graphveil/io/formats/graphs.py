"""GraphML, GEXF and GML through NetworkX, and Pajek through igraph."""

import io
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from graphveil.io.formats.part import Hints, Part, as_text, check_size

_ENDS = ("<source>", "<target>")  # No attribute has these names.
Nodes = list[tuple[str, dict[str, Any]]]
Edges = list[tuple[str, str, dict[str, Any]]]
Writer = Callable[[Nodes, Edges, bool], bytes]


def graphml(content: bytes, _hints: Hints) -> Part:
    with warnings.catch_warnings(action="ignore"):  # About ports, and keys without a type.
        graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    return _from_networkx(graph, lambda *parts: _xml(nx.write_graphml_xml, *parts))


def gexf(content: bytes, _hints: Hints) -> Part:
    part = _from_networkx(nx.read_gexf(io.BytesIO(content)), lambda *parts: _xml(nx.write_gexf, *parts))
    if b"<viz:" in content and "viz" not in part.skipped:  # NetworkX passes over it under some namespaces.
        part.skipped.append("viz")
    return part


def gml(content: bytes, hints: Hints) -> Part:
    # NetworkX takes repeated edges only from a file that declares them.
    text = re.sub(r"^\s*multigraph\s+\d", "", hints.text(content).replace("\r", "\n"), flags=re.M)
    graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
    return _from_networkx(graph, _write_gml)


def pajek(content: bytes, hints: Hints) -> Part:
    import igraph

    text = "\n".join(line for line in hints.text(content).splitlines() if line.strip()) + "\n"
    if not (declared := re.search(r"^\s*\*vertices\s+(\d+)", text, re.I | re.M)):
        raise ValueError("it has no *Vertices line")
    check_size(int(declared[1]))
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        (file := Path(scratch) / "graph.net").write_text(text[declared.start() :], encoding="utf-8")
        graph = igraph.Graph.Read_Pajek(str(file))
    kept = {"name": "label", "x": "x", "y": "y", "z": "z"}
    nodes = [(str(v.index + 1), {kept[k]: x for k, x in v.attributes().items() if k in kept}) for v in graph.vs]
    weights = graph.es["weight"] if graph.is_weighted() else [None] * graph.ecount()
    edges = [(str(u + 1), str(v + 1), {"weight": w}) for (u, v), w in zip(graph.get_edgelist(), weights, strict=True)]
    part = _part(nodes, edges, graph.is_directed(), _write_pajek)
    part.skipped.extend(sorted({*graph.vs.attributes(), *graph.es.attributes()} - {*kept, "id", "weight"}))
    return part


def _from_networkx(graph: nx.Graph, write: Writer) -> Part:
    node_default, edge_default = (graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge"))
    nodes = [(str(node), node_default | data) for node, data in graph.nodes(data=True)]
    edges = [(str(u), str(v), edge_default | data) for u, v, data in graph.edges(data=True)]
    return _part(nodes, edges, graph.is_directed(), write)


def _part(nodes: Nodes, edges: Edges, directed: bool, write: Writer) -> Part:
    skipped: list[str] = []
    node_table, node_types = _table([data for _, data in nodes], skipped)
    edge_table, edge_types = _table([data for *_, data in edges], skipped)
    for place, end in enumerate(_ENDS):
        edge_table.insert(place, end, as_text(edge[place] for edge in edges))

    def write_tables(nodes: pd.DataFrame, edges: pd.DataFrame) -> bytes:
        rows = _records(edges.drop(columns=list(_ENDS)), edge_types)
        typed = list(zip(edges[_ENDS[0]], edges[_ENDS[1]], rows, strict=True))
        return write(list(zip(nodes.index, _records(nodes, node_types), strict=True)), typed, directed)

    node_table.index = pd.Index(as_text(node for node, _ in nodes))
    return Part(write_tables, node_table, edge_table, _ENDS, not directed, skipped)


def _table(records: list[dict[str, Any]], skipped: list[str]) -> tuple[pd.DataFrame, dict[str, Callable]]:
    """Attributes as text, and for each the function that gives it its type back."""
    columns, types = {}, {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        kinds = {type(value) for value in values if value is not None}
        if kinds - {bool, int, float, str}:
            skipped.append(name)
        elif kinds:
            kind: Any = float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else str
            columns[name] = as_text(None if value is None else kind(value) for value in values)
            types[name] = "True".__eq__ if kind is bool else kind
    return pd.DataFrame(columns, range(len(records))), types


def _records(table: pd.DataFrame, types: dict[str, Callable]) -> Iterator[dict[str, Any]]:
    names = list(table)
    for row in table.to_numpy(object).tolist():
        yield {name: types[name](cell) for name, cell in zip(names, row, strict=True) if cell}


def _repeats(edges: Edges, directed: bool) -> bool:
    return len({(u, v) if directed else frozenset((u, v)) for u, v, _ in edges}) < len(edges)


def _xml(write: Callable, nodes: Nodes, edges: Edges, directed: bool) -> bytes:
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.is_multigraph = lambda: False  # Repeated edges are still written, but get no extra attribute for their key.
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    write(graph, sink := io.BytesIO())
    return sink.getvalue()


def _write_gml(nodes: Nodes, edges: Edges, directed: bool) -> bytes:
    """The libraries' own writers would renumber the nodes or rename the attributes."""

    def block(kind: str, ids: dict[str, str], data: dict[str, Any]) -> str:
        values = {key: int(node) if re.fullmatch(r"0|-?[1-9]\d*", node) else node for key, node in ids.items()} | data
        return f"  {kind} [\n" + "".join(f"    {key} {_gml_value(value)}\n" for key, value in values.items()) + "  ]\n"

    blocks = [block("node", {"id": node}, data) for node, data in nodes]
    blocks += [block("edge", {"source": u, "target": v}, data) for u, v, data in edges]
    head = f"graph [\n  directed {int(directed)}\n" + "  multigraph 1\n" * _repeats(edges, directed)
    return f"{head}{''.join(blocks)}]\n".encode()


def _gml_value(value: Any) -> str:
    if isinstance(value, str):
        return f'"{nx.readwrite.gml.escape(value)}"'
    return re.sub(r"^(-?\d+)E", r"\1.E", str(value).upper())  # A real needs a decimal point.


def _write_pajek(nodes: Nodes, edges: Edges, directed: bool) -> bytes:
    lines = [f"*Vertices {len(nodes)}"]
    for node, data in nodes:
        label = data.get("label", node).replace('"', "&#34;")
        place = [str(data.get(axis, 0.5)) for axis in "xyz"[: 2 + ("z" in data)] if set("xyz") & set(data)]
        lines.append(" ".join([node, f'"{label}"', *place]))
    lines.append("*Arcs" if directed else "*Edges")
    lines += [" ".join([u, v, *(str(w).removesuffix(".0") for w in data.values())]) for u, v, data in edges]
    return "\n".join([*lines, ""]).encode()
