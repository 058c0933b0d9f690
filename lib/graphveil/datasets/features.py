"""Synthetic node features that follow the communities."""

import numpy as np

from graphveil.graph import Graph


def with_gaussian_features(graph: Graph, variance: float, dimensions: int, seed: int) -> Graph:
    """Draw a centroid from N(0, variance · I) for each community, then add unit noise node by node.

    The paper's features came from NumPy's legacy generator in this order, so both are kept.
    """
    if not 0 <= variance < np.inf:
        raise ValueError(f"sigma_c must be a number from 0 up, not {variance}")
    if dimensions < 1:
        raise ValueError(f"features need at least one dimension, not {dimensions}")
    random = np.random.RandomState(seed)
    centroids = np.sqrt(variance) * random.standard_normal((len(graph.labels), dimensions))
    features = random.standard_normal((graph.n_nodes, dimensions))
    features += centroids[graph.membership]
    return graph.with_features(features)
