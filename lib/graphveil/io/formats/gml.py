"""GML. NetworkX reads igraph's 1e-05 as 1, and both libraries' writers renumber the nodes, so neither is used."""

import html
import re
from typing import Any

from graphveil.io.formats.parsed import Hints, ParsedFile
from graphveil.io.formats.records import Edges, Nodes, parsed_graph

_TOKEN = re.compile(r'"[^"]*"?|#[^\r\n]*|[\[\]]|[^\s\[\]"]+')
_KEY = re.compile(r"[^\W\d][\w.]*")
_ENTITY = re.compile(r"&#?\w+;")
Pairs = list[tuple[str, Any]]


def read(content: bytes, hints: Hints) -> ParsedFile:
    text = hints.text(content)
    graphs = [value for key, value in _parse(text) if key == "graph" and isinstance(value, list)]
    if not graphs:
        raise ValueError("it has no graph [ ... ]")
    settings = {key: value for key, value in graphs[0] if key not in ("node", "edge")}
    directed = bool(settings.pop("directed", 0))
    multigraph = bool(settings.pop("multigraph", 0))
    skipped = [f"the graph's {key}" for key in settings]
    skipped += [f"the further graph {number}" for number in range(2, len(graphs) + 1)]
    nodes: Nodes = []
    edges: Edges = []
    for key, value in graphs[0]:
        if key == "node":
            data = _attributes(value)
            nodes.append((data.pop("id", None), data))
        elif key == "edge":
            data = _attributes(value)
            if multigraph:  # NetworkX numbers repeated edges.
                data.pop("key", None)
            edges.append((data.pop("source", None), data.pop("target", None), data))
    has_labels = any("label" in data for _, data in nodes)
    is_ascii = text.isascii()  # NetworkX reads only entities, and igraph only the characters themselves.

    def write(nodes: Nodes, edges: Edges) -> bytes:
        pairs = {(u, v) if directed else frozenset((u, v)) for u, v, _ in edges}
        lines = ["graph [", f"  directed {int(directed)}"]
        if multigraph or len(pairs) < len(edges):
            lines.append("  multigraph 1")
        if has_labels and not any("label" in data for _, data in nodes):  # NetworkX reads no node without one.
            nodes = [(node, {"label": str(node)} | data) for node, data in nodes]
        blocks = [("node", {"id": node} | data) for node, data in nodes]
        blocks += [("edge", {"source": u, "target": v} | data) for u, v, data in edges]
        for kind, data in blocks:
            lines += [f"  {kind} [", *(f"    {key} {_spelled(value)}" for key, value in data.items()), "  ]"]
        return "\n".join([*lines, "]\n"]).encode("ascii" if is_ascii else "utf-8", "xmlcharrefreplace")

    return parsed_graph(nodes, edges, write, not directed, skipped)


def _parse(text: str) -> Pairs:
    """Keys with their values. A value in brackets is such a list again."""
    open_lists: list[Pairs] = [[]]
    key = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and len(open_lists) > 1:
            open_lists.pop()
        elif key is None and _KEY.fullmatch(token):
            key = token
        elif key is not None and token != "]":
            value = [] if token == "[" else _value(token)
            open_lists[-1].append((key, value))
            if isinstance(value, list):
                open_lists.append(value)
            key = None
        else:
            line = len(text[: match.end()].splitlines())
            raise ValueError(f"line {line} has {token[:30]!r} where a {'value' if key else 'key'} should be")
    if key is not None or len(open_lists) > 1:
        raise ValueError("it is cut off, or a bracket or quotation mark is not closed")
    return open_lists[0]


def _value(token: str) -> Any:
    if token[0] == '"':
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
    try:
        return int(token) if token.lstrip("+-").isdecimal() else float(token)
    except ValueError:
        return token


def _attributes(pairs: Any) -> dict[str, Any]:
    """A key that is repeated holds a list."""
    if not isinstance(pairs, list):
        raise ValueError("a node or an edge is not followed by [ ... ]")
    data: dict[str, Any] = {}
    for key, value in pairs:
        data[key] = [data[key], value] if key in data else value
    return data


def _spelled(value: Any) -> str:
    if isinstance(value, str):
        escaped = re.sub(r"[\x00-\x1f]", lambda control: f"&#{ord(control[0])};", value.replace("&", "&amp;"))
        return '"{}"'.format(escaped.replace('"', "&quot;"))
    text = re.sub(r"^(-?\d+)E", r"\1.0E", str(value).upper())  # A real needs a decimal point.
    return "+INF" if text == "INF" else text
