"""The group and the nodes around it, as shapes for the report."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.release.tables import Tables

MOST_MEMBERS = 150
MOST_OTHERS = 350
MOST_EDGES = 4000
COLOURS = 5  # The report's style has so many, for the clusters with the most members.
SIZE = 400
MARGIN = 12


def drawings(members: NDArray[np.int64], *versions: Tables) -> list[dict[str, Any]]:
    """For each version of a network, the same members and nearby nodes."""
    shown = np.random.default_rng(0).permutation(members)[:MOST_MEMBERS]
    adjacency = sum(each.structure.to_scipy() for each in versions)
    ties = adjacency @ np.isin(np.arange(len(versions[0].ids)), shown).astype(float)
    nearness = ties + 1e-3 * (adjacency @ (ties > 0))  # Nodes two steps away come last.
    nearness[members] = 0
    count = min(MOST_OTHERS, max(80, 5 * len(shown)), np.count_nonzero(nearness))
    nodes = np.concatenate([np.argsort(-nearness, kind="stable")[:count], shown])
    names = versions[0].names[nodes].tolist()
    return [_drawing(each, members, nodes, names) for each in versions]


def _drawing(tables: Tables, members: NDArray[np.int64], nodes: NDArray[np.int64], names: list[str]) -> dict[str, Any]:
    """Placed by the edges, and coloured by Leiden's clusters."""
    clusters, sizes = np.unique(tables.clusters[members], return_counts=True)
    largest_first = clusters[np.argsort(-sizes, kind="stable")]
    colours = {cluster: colour for colour, cluster in enumerate(largest_first[:COLOURS], 1)}

    subgraph = Graph.from_scipy(tables.structure.to_scipy()[nodes][:, nodes])
    start = np.random.default_rng(0).normal(size=(len(nodes), 2)).tolist()
    points = np.array(subgraph.to_igraph().layout_fruchterman_reingold(seed=start, grid=False).coords)
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    points = (MARGIN + (SIZE - 2 * MARGIN) * points).round(1)

    is_member = np.isin(nodes, members)
    edges = subgraph.edges[:: subgraph.n_edges // MOST_EDGES + 1]
    inside = is_member[edges].all(axis=1)
    dots = zip(points.tolist(), names, is_member, tables.clusters[nodes], strict=True)
    return {
        "outside": _path(points[edges[~inside]]),
        "inside": _path(points[edges[inside]]),
        "dots": [
            {"x": x, "y": y, "name": name, "member": member, "colour": colours.get(cluster, 0)}
            for (x, y), name, member, cluster in dots
        ],
        "clusters": len(clusters),
        "together": int(sizes.max()),
        "crowd": int((tables.clusters == largest_first[0]).sum() - sizes.max()),
    }


def _path(segments: NDArray) -> str:
    return "".join("M{} {}L{} {}".format(*row) for row in segments.reshape(-1, 4))
