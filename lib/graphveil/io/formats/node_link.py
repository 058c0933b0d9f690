"""Node-link JSON, as NetworkX and D3 have it."""

import json
from typing import Any

from graphveil.io.formats.parsed import Hints, ParsedFile
from graphveil.io.formats.records import Edges, Nodes, parsed_graph


def read(content: bytes, hints: Hints) -> ParsedFile:
    whole = json.loads(hints.text(content))
    links = next((key for key in ("links", "edges") if isinstance(whole, dict) and key in whole), None)
    if links is None or not _are_records(whole.get("nodes")) or not _are_records(whole[links]):
        raise ValueError('as a graph, JSON must be node-link data: {"nodes": [...], "links": [...]}')
    if not all("source" in link and "target" in link for link in whole[links]):
        raise ValueError(f'each of its "{links}" needs a "source" and a "target"')
    settings = {key: whole[key] for key in ("directed", "multigraph") if key in whole}
    skipped = [key for key, value in whole.items() if key not in {"nodes", links, *settings} and value]

    # Without ids, older D3 files name a node by its place in the list, or by its name.
    has_ids = all("id" in node for node in whole["nodes"])
    by_place = not has_ids and all(type(link["source"]) is int for link in whole[links])
    key = "id" if has_ids else "name"
    nodes: Nodes = [(i if by_place else _hashable(node.pop(key, None)), node) for i, node in enumerate(whole["nodes"])]
    edges: Edges = []
    for link in whole[links]:
        if settings.get("multigraph"):  # NetworkX numbers repeated edges.
            link.pop("key", None)
        edges.append((_hashable(link.pop("source")), _hashable(link.pop("target")), link))
    declared = {node for node, _ in nodes}
    if unknown := [node for edge in edges for node in edge[:2] if node not in declared]:
        raise ValueError(f'a link names {unknown[0]!r}, which is not the "{key}" of any node')

    def write(nodes: Nodes, edges: Edges) -> bytes:
        if by_place:
            attributes = dict(nodes)
            records = [attributes.get(place, {}) for place in range(max(attributes) + 1)]
        else:
            records = [{key: node} | data for node, data in nodes]
        lists = {"nodes": records, links: [{"source": u, "target": v} | data for u, v, data in edges]}
        return json.dumps(settings | lists, indent=1).encode()

    return parsed_graph(nodes, edges, write, settings.get("directed") is False, skipped)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _hashable(node: Any) -> Any:
    """NetworkX writes a tuple as a list, and D3's simulation replaces an end by the whole node."""
    if isinstance(node, dict):
        return node.get("id")
    return tuple(map(_hashable, node)) if isinstance(node, list) else node
