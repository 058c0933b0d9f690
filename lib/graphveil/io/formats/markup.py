"""What GraphML and GEXF share."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from graphveil.io.formats.records import Edges


def parse(content: bytes) -> Element:
    """The root, with all namespaces taken off. Writers differ in them, and mean the same."""
    root = ElementTree.fromstring(content.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def first_graph(root: Element) -> tuple[Element, list[str]]:
    """The first graph, and the names of any others."""
    graphs = root.findall("graph")
    if not graphs:
        raise ValueError(f"it is XML, but its <{root.tag}> holds no <graph>")
    return graphs[0], [f"the further graph {graph.get('id', place)}" for place, graph in enumerate(graphs[1:], 2)]


def common_direction(edges: Edges, directed: list[bool], default: bool, column: str) -> bool | None:
    """Whether all edges are directed. If only some are, None, and each edge gets a ``column`` that says."""
    if len(set(directed)) < 2:
        return directed[0] if directed else default
    for (*_, data), is_directed in zip(edges, directed, strict=True):
        data[column] = is_directed
    return None


def serialized(root: Element) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
