"""Checks for traces of editing. Each sees only the released graph."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.neighbors import NearestNeighbors

from graphveil.exposure.findings import Suspects, ranking
from graphveil.graph import Graph
from graphveil.measures.likeness import row_hash, unlikeness
from graphveil.measures.wedges import wedges

_ALL_PAIRS_UP_TO = 10_000  # Rows. In a larger table, each is compared only with the others in its block.
_BLOCK = 1000


def duplicates(features: NDArray) -> Suspects:
    """Nodes whose row occurs twice or more, in all columns or in those of whole numbers and categories.

    A copied row may have been given new measurements.
    """
    lists = _repeated(features)
    is_whole = (features == np.round(features)).all(axis=0)
    if not is_whole.all() and np.ptp(features[:, is_whole], axis=0).any():
        lists += _repeated(features[:, is_whole])
    return Suspects(lists, whole=True)


def _repeated(rows: NDArray) -> list[NDArray[np.int64]]:
    """Those that occur at least 2 times, 4 times and so on, since the data may repeat rows anyway."""
    _, kind, counts = np.unique([row_hash(row) for row in rows], return_inverse=True, return_counts=True)
    copies = counts[kind]
    return [np.flatnonzero(copies >= 2**power) for power in range(1, int(copies.max()).bit_length() + 1)]


def near_duplicates(reduced: NDArray, clusters: NDArray) -> Suspects:
    """Nodes with another row very near."""
    return _ranked(-nearest_rows(reduced, clusters)[0][:, 0])


def nearest_rows(rows: NDArray, clusters: NDArray, count: int = 1) -> tuple[NDArray, NDArray[np.int64]]:
    """(n, count) each row's distances to the nearest others, and those. Blocks follow the ``clusters``."""
    count = min(count, len(rows) - 1)
    distances = np.empty((len(rows), count), np.float32)
    nodes = np.empty((len(rows), count), np.int64)
    n_blocks = 1 if len(rows) <= _ALL_PAIRS_UP_TO else len(rows) // _BLOCK
    for block in np.array_split(np.lexsort((rows[:, 0], clusters)), n_blocks):
        distances[block], places = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(rows[block]).kneighbors()
        nodes[block] = block[places]
    return distances, nodes


def near_centroids(reduced: NDArray, partitions: list[NDArray]) -> Suspects:
    """Nodes whose row is nearest to the mean of a cluster of three or more, for each partition."""
    scores = []
    for labels in partitions:
        sizes = np.bincount(labels)
        sums = np.column_stack([np.bincount(labels, column) for column in reduced.T])
        kept = sizes >= min(3, sizes.max())
        scores.append(-pairwise_distances_argmin_min(reduced, sums[kept] / sizes[kept, None])[1])
    return _ranked(*scores)


def odd_values(features: NDArray) -> Suspects:
    """Nodes with fractions in columns that are mostly whole or zero, or negatives in columns that have few."""
    count = np.zeros(len(features))
    for odd, usual_from in ((features != np.round(features), 0.5), (features < 0, 0.2)):
        count += np.count_nonzero(odd & (np.count_nonzero(odd, axis=0) < usual_from * len(odd)), axis=1)
    return _ranked(np.where(count > 0, count, np.nan))


def mismatch(graph: Graph, features: NDArray) -> Suspects:
    """Nodes whose row is least like their neighbours' mean, by angle or by distance."""
    around = graph.to_scipy() @ features
    around /= np.maximum(graph.degrees, 1).astype(around.dtype)[:, None]
    return _ranked(*(np.where(graph.degrees > 0, score, np.nan) for score in unlikeness(features, around)))


def odd_degrees(graph: Graph) -> Suspects:
    """Nodes of the lowest or the highest degree, in the whole graph or against their neighbours."""
    own = np.log1p(graph.degrees)
    gap = own - graph.to_scipy() @ own / np.maximum(graph.degrees, 1)
    return _ranked(own, -own, gap, -gap)


def open_edges(graph: Graph) -> Suspects:
    """Nodes with the most edges that close no triangle, as a count or as a share of their edges."""
    found = wedges(graph)
    count = np.bincount(found.ends[0], found.common == 0, graph.n_nodes).astype(float)
    count[count == 0] = np.nan
    return _ranked(count, count / np.maximum(graph.degrees, 1))


def _ranked(*scores: NDArray) -> Suspects:
    return Suspects([ranking(each) for each in scores])
