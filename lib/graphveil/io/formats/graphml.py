"""GraphML as Gephi, yEd, Cytoscape, igraph and NetworkX write it."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from graphveil.io.formats import gexf, markup
from graphveil.io.formats.parsed import Hints, ParsedFile
from graphveil.io.formats.records import Edges, Nodes, parsed_graph, unused_name

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NUMBERS = ("int", "long", "float", "double")  # Each can hold the ones before it.


class _Attributes:
    """The keys of nodes, or of edges. NetworkX gives one name several keys where its values differ in type."""

    def __init__(self, root: Element, kind: str, skipped: list[str]) -> None:
        self.kind = kind
        self.skipped = skipped
        self.keys = {key.get("id"): key for key in root.findall("key") if key.get("for", "all") in (kind, "all")}
        self.types: dict[str, set[str]] = defaultdict(set)
        self.defaults: dict[str, str] = {}
        for key in self.keys.values():
            if (default := key.find("default")) is not None:
                self._add(self.defaults, key, default)

    def of(self, element: Element) -> dict[str, str]:
        values = dict(self.defaults)
        for data in element.findall("data"):
            if data.get("key") not in self.keys:
                raise ValueError(f"a {self.kind} has data for the key {data.get('key')!r}, which is not declared")
            self._add(values, self.keys[data.get("key")], data)
        return values

    def _add(self, values: dict[str, str], key: Element, data: Element) -> None:
        name = _name(key)
        kind = key.get("attr.type", "string")
        text = data.text or ""
        if len(data):  # yEd's drawing, of which the label is worth keeping.
            self.skipped.append(name)
            name = "label"
            text = values.get(name) or data.findtext(f".//{self.kind.title()}Label", "").strip()
        if text.strip():
            values[name] = text if kind == "string" else text.strip()
            self.types[name].add(kind)
        else:
            values.pop(name, None)

    def type_of(self, name: str) -> str:
        types = self.types[name]
        if len(types) == 1:
            return next(iter(types))
        return max(types, key=_NUMBERS.index) if types and types <= set(_NUMBERS) else "string"


def _name(key: Element) -> str:
    return key.get("attr.name") or key.get("yfiles.type") or key.get("id", "")


def read(content: bytes, hints: Hints) -> ParsedFile:
    root = markup.parse(content)
    if root.tag == "gexf":
        return gexf.read(content, hints)
    graph, skipped = markup.first_graph(root)
    attributes = {kind: _Attributes(root, kind, skipped) for kind in ("node", "edge")}
    nodes: Nodes = [(node.get("id"), attributes["node"].of(node)) for node in graph.iter("node")]
    edges: Edges = []
    directed = []
    graphs = list(graph.iter("graph"))
    for each in graphs:
        default = "true" if each.get("edgedefault") == "directed" else "false"
        for edge in each.findall("edge"):
            edges.append((edge.get("source"), edge.get("target"), attributes["edge"].of(edge)))
            directed.append(edge.get("directed", default).lower() in ("true", "1"))
    direction = unused_name("directed", attributes["edge"].types)
    all_directed = markup.common_direction(edges, directed, graph.get("edgedefault") == "directed", direction)

    names = {key.get("id"): _name(key) for key in root.findall("key")}
    filled = [data for data in graph.findall("data") if (data.text or "").strip()]
    skipped += [f"the graph's {names.get(data.get('key'))}" for data in filled]
    skipped += [f"{tag}s" for tag in ("hyperedge", "port") if graph.find(f".//{tag}") is not None]
    if len(graphs) > 1:
        skipped.append("the nesting of nodes in groups")

    def write(nodes: Nodes, edges: Edges) -> bytes:
        root = Element("graphml", xmlns=_NAMESPACE)
        used = {"node": {name for _, data in nodes for name in data}}
        used["edge"] = {name for *_, data in edges for name in data}
        keys: dict[tuple[str, str], str] = {}
        for kind, declared in attributes.items():
            for name in sorted(used[kind].intersection(declared.types)):
                keys[kind, name] = f"d{len(keys)}"
                description = {"for": kind, "attr.name": name, "attr.type": declared.type_of(name)}
                SubElement(root, "key", {"id": keys[kind, name]} | description)
        graph = SubElement(root, "graph", edgedefault="undirected" if all_directed is False else "directed")

        def add(kind: str, data: dict[str, str], **ids: str) -> None:
            element = SubElement(graph, kind, ids)
            for name, value in data.items():
                SubElement(element, "data", key=keys[kind, name]).text = value

        for node, data in nodes:
            add("node", data, id=node)
        for source, target, data in edges:
            own = {} if data.pop(direction, True) else {"directed": "false"}
            add("edge", data, source=source, target=target, **own)
        return markup.serialized(root)

    return parsed_graph(nodes, edges, write, all_directed is False, skipped)
