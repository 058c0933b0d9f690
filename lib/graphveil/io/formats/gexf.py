"""GEXF 1.1 to 1.3. It is written as 1.2, which more programs read."""

from xml.etree.ElementTree import Element, SubElement

from graphveil.io.formats import markup
from graphveil.io.formats.parsed import Hints, ParsedFile
from graphveil.io.formats.records import Edges, Nodes, parsed_graph, unused_name

_NAMESPACE = "http://www.gexf.net/1.2draft"
_BUILT_IN = {"node": ("label",), "edge": ("label", "weight", "kind")}
_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}
_OLDER_TYPES = {"int": "integer", "byte": "integer", "short": "integer", "biginteger": "long", "bigdecimal": "double"}
_TYPES = ("integer", "long", "float", "double", "boolean")
_CHILDREN = {"spells": "times", "slices": "times", "parents": "the hierarchy", "nodes": "the hierarchy"}


class _Attributes:
    """Those of nodes, or of edges. One that holds lists or changes over time is skipped."""

    def __init__(self, graph: Element, kind: str, skipped: list[str]) -> None:
        self.skipped = skipped
        self.titles: dict[str | None, str] = {}
        self.types: dict[str, str] = {}
        self.defaults: dict[str, str] = {}
        timed = {_key(value) for value in graph.iterfind(f".//{kind}/attvalues/attvalue") if _TIMES & {*value.attrib}}
        for attribute in graph.iterfind(f"attributes[@class='{kind}']/attribute"):
            key = attribute.get("id", "")
            title = attribute.get("title") or key
            declared = attribute.get("type", "string").lower()
            if title == "networkx_key":  # It numbers repeated edges, and is no attribute of the user's.
                continue
            if key in timed or declared.startswith("list"):
                skipped.append(title)
                continue
            title = f"{title} ({key})" if title in self.types else title
            self.titles[key] = title
            self.types[title] = declared if declared in _TYPES else _OLDER_TYPES.get(declared, "string")
            if default := attribute.findtext("default"):
                self.defaults[title] = default
        self.built_in = {unused_name(name, self.types): name for name in _BUILT_IN[kind]}

    def of(self, element: Element) -> dict[str, str]:
        values = {column: element.attrib[name] for column, name in self.built_in.items() if element.get(name)}
        values |= self.defaults
        for value in element.iterfind("attvalues/attvalue"):
            if _key(value) in self.titles:
                values[self.titles[_key(value)]] = value.get("value", "")
        for child in element:
            if child.tag not in ("attvalues", "edges"):
                self.skipped.append(_CHILDREN.get(child.tag, "viz"))
        if _TIMES & {*element.attrib}:
            self.skipped.append("times")
        if "pid" in element.attrib:
            self.skipped.append("the hierarchy")
        return {name: value for name, value in values.items() if value.strip()}

    def write(self, graph: Element, kind: str, records: list[tuple[dict[str, str], dict[str, str]]]) -> Element:
        """Declare the attributes in the graph, and return the list of nodes or edges."""
        used = {name for _, data in records for name in data}
        keys = {title: f"a{place}" for place, title in enumerate(title for title in self.types if title in used)}
        if keys:
            declarations = SubElement(graph, "attributes", {"class": kind})
            for title, key in keys.items():
                SubElement(declarations, "attribute", id=key, title=title, type=self.types[title])
        elements = Element(f"{kind}s")
        for ids, data in records:
            built_in = {name: data[column] for column, name in self.built_in.items() if column in data}
            element = SubElement(elements, kind, ids | built_in)
            if titles := [title for title in keys if title in data]:
                values = SubElement(element, "attvalues")
                for title in titles:
                    SubElement(values, "attvalue", {"for": keys[title], "value": data[title]})
        return elements


def _key(value: Element) -> str | None:
    return value.get("for", value.get("id"))  # GEXF 1.0 says id.


def read(content: bytes, _hints: Hints) -> ParsedFile:
    graph, skipped = markup.first_graph(markup.parse(content))
    of_nodes = _Attributes(graph, "node", skipped)
    of_edges = _Attributes(graph, "edge", skipped)
    nodes: Nodes = [(node.get("id"), of_nodes.of(node)) for node in graph.iter("node")]
    edges: Edges = [(edge.get("source"), edge.get("target"), of_edges.of(edge)) for edge in graph.iter("edge")]
    default = graph.get("defaultedgetype", "undirected")
    directed = [edge.get("type", default) == "directed" for edge in graph.iter("edge")]
    direction = unused_name("directed", of_edges.types)
    all_directed = markup.common_direction(edges, directed, default == "directed", direction)

    def write(nodes: Nodes, edges: Edges) -> bytes:
        root = Element("gexf", xmlns=_NAMESPACE, version="1.2")
        graph = SubElement(root, "graph", defaultedgetype="undirected" if all_directed is False else "directed")
        edge_records = []
        for number, (source, target, data) in enumerate(edges):
            own = {} if data.pop(direction, True) else {"type": "undirected"}
            edge_records.append(({"id": str(number), "source": source, "target": target} | own, data))
        node_list = of_nodes.write(graph, "node", [({"id": node}, data) for node, data in nodes])
        graph.extend([node_list, of_edges.write(graph, "edge", edge_records)])
        return markup.serialized(root)

    return parsed_graph(nodes, edges, write, all_directed is False, skipped)
