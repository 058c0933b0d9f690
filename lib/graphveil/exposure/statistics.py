"""A graph as an adversary has it, and the plain statistics of its nodes from which a classifier can learn."""

from functools import cached_property

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize

from graphveil.detection.classical import leiden
from graphveil.detection.features import has_features, prepared
from graphveil.exposure import traces
from graphveil.exposure.twins import twin_statistics
from graphveil.graph import Graph
from graphveil.measures.likeness import unlikeness
from graphveil.measures.wedges import wedges

LARGE_FROM = 10_000  # Nodes. In a larger graph Leiden makes one round, and the detectors see only a part.
FINE_RESOLUTION = 4  # Leiden's, for a second view in which small groups are not merged into their hosts.
MAX_ROW_CLUSTERS = 64
EDGE_BLOCK = 2**17  # Edges whose ends' rows are compared at a time.
# Of a node's own statistics: its degree and its neighbours', its triangles, and its ties in and out of its community.
COMPARED_WITH_TWINS = [0, 1, 6, 7, 8, 13, 15, 18, 19, 20, 22, 23]
Columns = list[NDArray]


class Observed:
    """A graph without its communities and ids, and what several adversaries compute from it."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self.graph = Graph(graph.edges, graph.features, n_nodes=graph.n_nodes)
        self.seed = seed
        self.is_large = graph.n_nodes > LARGE_FROM

    @cached_property
    def network(self) -> igraph.Graph:
        return self.graph.to_igraph()

    @cached_property
    def edges(self) -> "EdgeTable":
        return EdgeTable(self.graph)

    @cached_property
    def communities(self) -> NDArray[np.int32]:
        return leiden(self.network, self.seed, rounds=1 if self.is_large else 2)

    @cached_property
    def fine_communities(self) -> NDArray[np.int32]:
        return leiden(self.network, self.seed, FINE_RESOLUTION, rounds=1)

    @cached_property
    def row_clusters(self) -> NDArray[np.int32]:
        """k-means on the features, with as many clusters as there are communities."""
        k = min(self.communities.max() + 1, MAX_ROW_CLUSTERS)
        return MiniBatchKMeans(k, n_init=1, random_state=self.seed % 2**32).fit_predict(prepared(self.graph))

    @cached_property
    def own_statistics(self) -> NDArray[np.float32]:
        """(n, 33) from the edges, and 11 more if there are features."""
        columns = [
            *_of_degrees(self.edges),
            np.log1p(self.network.coreness()),
            *_of_triangles(self.edges),
            *_of_partition(self.edges, self.communities),
            *_of_partition(self.edges, self.fine_communities),
        ]
        if has_features(self.graph):
            columns += _of_features(self.edges, self.graph, self.communities)
        return np.stack(columns, axis=1, dtype=np.float32)

    def statistics(self) -> NDArray[np.float32]:
        """Each statistic as it is, and against the node's neighbours and its community; and some against its twins."""
        own = self.own_statistics
        found = self.edges.wedges
        stranger = np.take_along_axis(found.strangers, found.similarity.argmax(axis=1)[:, None], axis=1)[:, 0]
        similar: list[NDArray] = [stranger, self.edges.closest_neighbour()]
        rows = prepared(self.graph) if has_features(self.graph) else None
        twins = twin_statistics(found.adjacency, self.communities, similar, own[:, COMPARED_WITH_TWINS], rows)
        return np.hstack([own, own - self.edges.walk @ own, own - _community_means(own, self.communities), twins])


class EdgeTable:
    """Each edge from both of its ends, sorted by ``node``, and sums over a node's edges."""

    def __init__(self, graph: Graph) -> None:
        self.wedges = wedges(graph)
        self.node, self.neighbour = self.wedges.ends
        self.degrees = graph.degrees
        self.walk = normalize(self.wedges.adjacency, "l1")
        self.strength = self.wedges.strength

    def total(self, values: NDArray) -> NDArray:
        return np.bincount(self.node, values, len(self.degrees))

    def mean(self, values: NDArray, among: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
        if among is None:
            return self.total(values) / np.maximum(self.degrees, 1)
        return self.total(values * among) / np.maximum(self.total(among), 1)

    def spread(self, values: NDArray) -> NDArray[np.float64]:
        return np.sqrt(self.mean((values - self.mean(values)[self.node]) ** 2))

    def highest(self, values: NDArray) -> NDArray[np.float64]:
        linked = self.degrees > 0
        highest = np.zeros(len(linked))
        highest[linked] = np.maximum.reduceat(values, self.wedges.adjacency.indptr[:-1][linked])
        return highest

    def closest_neighbour(self) -> NDArray[np.int64]:
        """Each node's most similar neighbour, or without one the node itself."""
        closest = np.arange(len(self.degrees))
        is_closest = self.strength == self.highest(self.strength)[self.node]
        closest[self.node[is_closest]] = self.neighbour[is_closest]
        return closest


def _of_degrees(edges: EdgeTable) -> Columns:
    log_degree = np.log1p(edges.degrees)
    theirs = log_degree[edges.neighbour]
    return [log_degree, edges.mean(theirs), edges.spread(theirs), edges.highest(theirs), -edges.highest(-theirs)]


def _of_triangles(edges: EdgeTable) -> Columns:
    found = edges.wedges
    pairs = np.maximum(edges.degrees * (edges.degrees - 1), 1)
    paths = np.maximum(edges.total(edges.degrees[edges.neighbour] - 1), 1)
    return [
        edges.total(found.common) / pairs,  # The clustering coefficient.
        edges.mean(found.common == 0),
        edges.mean(edges.strength),
        edges.spread(edges.strength),
        edges.highest(edges.strength),
        found.similarity.max(axis=1),
        found.similarity.max(axis=1) - found.similarity.min(axis=1),
        np.log1p(found.squares / pairs),
        found.reach / paths,
    ]


def _of_partition(edges: EdgeTable, labels: NDArray) -> Columns:
    n = len(labels)
    inside = labels[edges.node] == labels[edges.neighbour]
    ones = np.ones((~inside).sum())
    ties = sparse.csr_array((ones, (edges.node[~inside], labels[edges.neighbour[~inside]])), shape=(n, n))
    degrees = np.maximum(edges.degrees, 1)
    sizes = np.bincount(labels)[labels]
    theirs = np.log1p(edges.degrees)[edges.neighbour]
    return [
        edges.mean(inside),
        edges.total(inside) / sizes,
        ties.max(axis=1).toarray() / degrees,  # Its share of ties to the next community.
        np.diff(ties.indptr) / np.maximum(edges.total(~inside), 1),  # How widely its other ties are spread.
        edges.mean(edges.strength, inside),
        edges.mean(edges.strength, ~inside),
        edges.mean(edges.wedges.common, ~inside),
        edges.mean(theirs, inside),
        edges.mean(theirs, ~inside),
    ]


def _of_features(edges: EdgeTable, graph: Graph, communities: NDArray) -> Columns:
    features = graph.need_features("a row's statistics")
    reduced = prepared(graph)
    units = normalize(reduced)
    blocks = [slice(start, start + EDGE_BLOCK) for start in range(0, len(edges.node) + 1, EDGE_BLOCK)]
    agreement = np.concatenate([np.vecdot(units[edges.node[each]], units[edges.neighbour[each]]) for each in blocks])
    filled = np.count_nonzero(features, axis=1)
    return [
        *unlikeness(reduced, edges.walk @ reduced),
        *unlikeness(reduced, _community_means(reduced, communities)),
        unlikeness(features, edges.walk @ features)[0],
        edges.spread(agreement),
        edges.highest(agreement),
        traces.nearest_rows(reduced, communities)[0][:, 0],
        np.linalg.norm(reduced, axis=1),
        np.log1p(np.linalg.norm(features, axis=1)),
        np.log1p(filled),
    ]


def _community_means(values: NDArray, labels: NDArray) -> NDArray:
    """For each node, the mean of the rows in its community."""
    n = len(labels)
    indicator = sparse.csr_array((np.ones(n, np.float32), (labels, np.arange(n))))
    return (normalize(indicator, "l1") @ values)[labels]
