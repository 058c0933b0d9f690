"""Pajek networks and projects: the first network, with the partitions and vectors that fit it."""

import html
import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphveil.io.formats.ends import NUMBER
from graphveil.io.formats.markup import common_direction
from graphveil.io.formats.parsed import Hints, ParsedFile, check_size
from graphveil.io.formats.records import Edges, Nodes, parsed_graph

_CELL = re.compile(r'"[^"]*"|\S+')
_HEADING = re.compile(r"\*(\w+)\s*(.*)")
_RELATION = re.compile(r":\s*(\d+)")
_LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_COLUMNS = ("partition", "vector")


@dataclass
class _Section:
    """A line that begins with *, and the numbered lines up to the next."""

    kind: str
    title: str
    lines: list[tuple[int, str]] = field(default_factory=list)


def read(content: bytes, hints: Hints) -> ParsedFile:
    objects = _objects(hints.text(content))
    network = next((each for each in objects if each[0].kind in ("network", "vertices")), [])
    vertices = next((section for section in network if section.kind == "vertices"), None)
    if vertices is None or not (sizes := [int(size) for size in re.findall(r"\d+", vertices.title)]):
        raise ValueError("it has no *Vertices line with the number of nodes")
    n = sizes[0]
    n_left = sizes[1] if len(sizes) > 1 and 0 < sizes[1] < n else 0
    check_size(n)
    skipped: list[str] = []
    nodes = _nodes(vertices, n, skipped)
    edges: Edges = []
    directed: list[bool] = []
    for section in network:
        if section.kind in _LINKS:
            links = _links(section, n, n_left, skipped)
            edges += links
            directed += [section.kind.startswith("arcs") or (section.kind == "matrix" and not n_left)] * len(links)
    all_directed = common_direction(edges, directed, False, "directed")

    columns: dict[str, str] = {}
    for heading, *sections in (each for each in objects if each is not network):
        values = [cell for section in sections for _, line in section.lines for cell in line.split()]
        name = heading.title.strip('"') or heading.kind
        if heading.kind in _COLUMNS and len(values) == n and name not in {"label", *columns}:
            columns[name] = heading.kind
            for (_, data), value in zip(nodes, values, strict=True):
                data[name] = value
        else:
            skipped.append(f"the {heading.kind} {heading.title}".strip())
    title = network[0].title if network[0].kind == "network" else None

    def write(nodes: Nodes, edges: Edges) -> bytes:
        size = max(n, *(node for node, _ in nodes))
        lines = [] if title is None else [f"*Network {title}"]
        lines.append(f"*Vertices {size} {n_left}" if n_left else f"*Vertices {size}")
        lines += [f'{node} "{str(data.get("label", node)).replace(chr(34), "&#34;")}"' for node, data in nodes]
        lines += _link_lines(edges, all_directed)
        attributes = dict(nodes)
        for name, kind in columns.items():
            if any(name in data for data in attributes.values()):
                lines += [f"*{kind.title()} {name}", f"*Vertices {size}"]
                lines += [attributes.get(node + 1, {}).get(name, "0") for node in range(size)]
        return "\n".join([*lines, ""]).encode()

    parsed = parsed_graph(nodes, edges, write, all_directed is False, skipped)
    return replace(parsed, on_right=lambda ids: np.asarray(ids.astype(int) > n_left)) if n_left else parsed


def _objects(text: str) -> list[list[_Section]]:
    """The networks, partitions and so on, each as its sections."""
    objects: list[list[_Section]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if heading := _HEADING.match(line):
            section = _Section(heading[1].lower(), heading[2])
            follows_title = bool(objects) and len(objects[-1]) == 1 and objects[-1][0].kind != "vertices"
            if objects and (section.kind in _LINKS or (section.kind == "vertices" and follows_title)):
                objects[-1].append(section)
            else:
                objects.append([section])
        elif line and objects and not line.startswith("%"):
            objects[-1][-1].lines.append((number, line))
    return objects


def _cells(number: int, line: str) -> list[str]:
    if line.count('"') % 2:
        raise ValueError(f"line {number} has a quotation mark that is not closed")
    return _CELL.findall(line)


def _vertex(cell: str, n: int, number: int) -> int:
    if not cell.isdecimal() or not 1 <= int(cell) <= n:
        raise ValueError(f"line {number} has {cell[:30]!r} where a vertex from 1 to {n} should be")
    return int(cell)


def _nodes(vertices: _Section, n: int, skipped: list[str]) -> Nodes:
    nodes: Nodes = [(node + 1, {}) for node in range(n)]
    for number, line in vertices.lines:
        vertex, *cells = _cells(number, line)
        if cells:
            label = re.sub(r"&#\d+;", lambda entity: html.unescape(entity[0]), cells[0].strip('"'))
            nodes[_vertex(vertex, n, number) - 1][1]["label"] = label
        if len(cells) > 1:
            skipped.append("the layout and all else after a vertex's label")
    return nodes


def _links(section: _Section, n: int, n_left: int, skipped: list[str]) -> Edges:
    relation = {"relation": section.title} if _RELATION.match(section.title) else {}
    if section.kind == "matrix":
        cells = [cell for _, line in section.lines for cell in line.split()]
        height, width = (n_left, n - n_left) if n_left else (n, n)
        if len(cells) != height * width:
            raise ValueError(f"its *Matrix has {len(cells):,} numbers, not {height} × {width}")
        filled = np.flatnonzero(np.array(cells, float)).tolist()
        return [(i // width + 1, i % width + n_left + 1, {"weight": cells[i]} | relation) for i in filled]
    edges: Edges = []
    for number, line in section.lines:
        cells = _cells(number, line)
        data: dict[str, Any] = dict(relation)
        if cells[0].endswith(":"):  # The line names its own relation.
            data["relation"] = f":{cells.pop(0)[:-1]}"
        source, *others = cells or [""]
        if not section.kind.endswith("list"):
            others, rest = others[:1] or [""], others[1:]
            if rest and re.fullmatch(NUMBER, rest[0]):
                data["weight"] = rest.pop(0)
            if rest:
                skipped.append("all that follows an edge's weight")
        edges += [(_vertex(source, n, number), _vertex(other, n, number), dict(data)) for other in others]
    return edges


def _link_lines(edges: Edges, all_directed: bool | None) -> list[str]:
    sections: dict[tuple[str, str], list[str]] = {}
    for source, target, data in edges:
        kind = "*Arcs" if data.get("directed", all_directed) else "*Edges"
        line = f"{source} {target} {data.get('weight', '')}".rstrip()
        sections.setdefault((data.get("relation", ""), kind), []).append(line)
    lines = []
    for (relation, kind), rows in sorted(sections.items()):
        lines += [f"{kind} {relation}".strip(), *rows]
    return lines
