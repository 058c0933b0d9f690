"""k-means on the features, as they are or smoothed along the edges."""

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.features import prepared
from graphveil.graph import Graph

HOPS = 2  # As in SGC (Wu et al. 2019).
RESTARTS = 3


def kmeans(graph: Graph, k: int, seed: int) -> NDArray[np.int32]:
    """k-means on the features alone."""
    graph.need_features("k-means")
    return _cluster(prepared(graph), k, seed)


def smoothed_kmeans(graph: Graph, k: int, seed: int) -> NDArray[np.int32]:
    """k-means after each node has twice taken the mean of its own and its neighbours' features.

    That is a graph convolution without weights or training. Only each row's direction is kept, since smoothing
    shrinks the rows of well-connected nodes. A graph without features gets some that are made from its edges.
    """
    from sklearn.preprocessing import normalize

    adjacency = graph.to_scipy()
    values = prepared(graph)
    for _ in range(HOPS):
        values = (values + adjacency @ values) / (graph.degrees + 1).astype(np.float32)[:, None]
    return _cluster(normalize(values), k, seed)


def _cluster(rows: NDArray, k: int, seed: int) -> NDArray[np.int32]:
    from sklearn.cluster import KMeans

    distinct = len(np.unique(rows.round(3), axis=0))
    return KMeans(min(k, distinct), n_init=RESTARTS, random_state=int(seed) % 2**32).fit_predict(rows)
