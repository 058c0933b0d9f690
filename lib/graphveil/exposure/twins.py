"""The nodes most like each node, since one that was made by imitation has a near-twin."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from graphveil.detection.features import has_features, prepared
from graphveil.exposure.edge_table import EdgeTable
from graphveil.exposure.findings import Nodes
from graphveil.exposure.observed import Observed
from graphveil.exposure.statistics import community_means, paired_distances
from graphveil.exposure.traces import nearest_rows
from graphveil.graph import Graph
from graphveil.measures.wedges import Wedges, wedges

MAX_COMMUNITIES = 64  # In a graph with more, several share a column of a profile.
BAND_FACTOR = 1.6  # Degrees that agree to about this factor share a column.
NEAREST = 6
COMPARED = (
    "degree",
    "mean neighbour's degree",
    "clustering",
    "square clustering",
    "ties in no triangle",
    "mean strength",
    "mean squares",
    "share inside",
    "communities for each outward tie",
    "strength inside",
    "strength outside",
    "neighbour's degree inside",
    "neighbour's degree outside",
    "distance to community",
    "distance to neighbours",
)


class Twin(NamedTuple):
    """(n, some) each node's nearest in one sense, best first, and how near they are."""

    nodes: Nodes
    nearness: NDArray

    @property
    def node(self) -> Nodes:
        return self.nodes[:, 0]


def profiles_of(observed: Observed) -> dict[str, NDArray[np.float32]]:
    """Spaces with a point for each node: where its ties go, and its row if it has one."""
    edges = observed.edges
    inside = edges.inside(observed.communities)
    community = observed.communities % MAX_COMMUNITIES
    log_degrees = np.log1p(edges.degrees)
    band = (log_degrees / np.log(BAND_FACTOR)).astype(int)
    by_degree = [_profile(edges, band, inside), _profile(edges, band, ~inside)]
    profiles = {
        "mix": _profile(edges, community, log_degrees[edges.neighbour]),
        "role": np.hstack([_profile(edges, community, np.ones_like(inside)), *by_degree]),
    }
    if has_features(observed.graph):
        rows = profiles["row"] = prepared(observed.graph)
        profiles["residual"] = normalize(rows - community_means(rows, observed.communities))
    return profiles


def twins_of(observed: Observed, profiles: dict[str, NDArray[np.float32]]) -> list[Twin]:
    """The most similar neighbour; the most similar other node, by all ties and by outward ones; and by each profile."""
    graph, communities = observed.graph, observed.communities
    is_outward = np.not_equal(*communities[graph.edges.T])
    outward = Graph(graph.edges[is_outward], n_nodes=graph.n_nodes)
    twins = [_closest_neighbour(observed.edges), _stranger(observed.edges.wedges), _stranger(wedges(outward))]
    for points in profiles.values():
        distances, nodes = nearest_rows(points, communities, NEAREST)
        twins.append(Twin(nodes, distances))
    return twins


def against_twin(observed: Observed, twin: Twin, profiles: dict[str, NDArray[np.float32]]) -> Iterator[NDArray]:
    """Statistics of how near each node's twin is, and how the two differ."""
    edges, own = observed.edges, observed.statistics
    nodes = np.arange(len(twin.node))
    nearest = twin.nearness[:, 0]
    yield nearest
    yield nearest - edges.walk @ nearest
    yield nearest - community_means(nearest, observed.communities)
    yield np.ptp(twin.nearness[:, :2], axis=1)
    yield np.ptp(twin.nearness, axis=1) / np.maximum(twin.nearness.max(axis=1), 1e-9)

    yield twin.node[twin.node] == nodes
    yield edges.total(edges.neighbour == twin.node[edges.node])  # Whether the two are linked.
    yield np.bincount(twin.node, minlength=len(nodes))
    yield np.abs(own["degree"] - own["degree"][twin.node])
    yield from (own[name] - own[name][twin.node] for name in COMPARED if name in own)
    yield from (paired_distances(points, nodes, twin.node) for points in profiles.values())
    if "row" in profiles:  # Copied cells are close even where the whole rows are not.
        gaps = np.sort(np.abs(profiles["row"] - profiles["row"][twin.node]), axis=1)
        yield gaps[:, gaps.shape[1] // 4]
    if observed.cells:
        yield observed.cells.covered_by(twin.nodes)


def _profile(edges: EdgeTable, labels: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """The root of each node's ties to each label, since the roots of small and large counts are equally noisy."""
    entries = (weights.astype(np.float32), (edges.node, labels[edges.neighbour]))
    ties = sparse.coo_array(entries, shape=(len(labels), labels.max() + 1)).toarray()
    return np.sqrt(ties, out=ties)


def _closest_neighbour(edges: EdgeTable) -> Twin:
    strongest = dict(edges.summary("strength", edges.strength))["highest strength"]
    is_closest = edges.strength == strongest[edges.node]
    closest = np.arange(len(strongest))
    closest[edges.node[is_closest]] = edges.neighbour[is_closest]
    return Twin(closest[:, None], np.column_stack([strongest, edges.mean(edges.strength)]))


def _stranger(found: Wedges) -> Twin:
    """A node that has none is its own."""
    nodes = np.arange(len(found.similarity))
    order = np.argsort(-found.similarity, axis=1, kind="stable")
    strangers = np.where(found.similarity > 0, found.strangers, nodes[:, None])
    return Twin(np.take_along_axis(strangers, order, axis=1), np.take_along_axis(found.similarity, order, axis=1))
