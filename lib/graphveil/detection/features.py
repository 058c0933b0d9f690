"""Features as a detector does best with them: a few centred columns of equal scale, whatever their units."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph

DIMENSIONS = 32
_SPARSE_BELOW = 0.25  # The share of entries that are not zero.
_SMOOTHING_ROUNDS = 8
_PREPARED: WeakKeyDictionary[Graph, NDArray[np.float32]] = WeakKeyDictionary()


def has_features(graph: Graph) -> bool:
    """Whether the graph has features that tell any two nodes apart."""
    return graph.features is not None and bool(np.ptp(graph.features, axis=0).any())


def is_sparse(features: NDArray) -> bool:
    """Whether they are wide and mostly zero, as word counts are."""
    return features.shape[1] > DIMENSIONS and bool(np.count_nonzero(features) < _SPARSE_BELOW * features.size)


def prepared(graph: Graph) -> NDArray[np.float32]:
    """The graph's features, reduced; or if it has none, its nodes' positions. Kept for as long as the graph is."""
    if graph not in _PREPARED:
        _PREPARED[graph] = reduce(graph.need_features("this")) if has_features(graph) else positions(graph)
    return _PREPARED[graph]


def reduce(features: NDArray) -> NDArray[np.float32]:
    """Up to 32 centred columns of mean variance 1.

    Wide, sparse features such as word counts get rows of length 1. Any others get columns of equal spread.
    """
    if features.shape[1] <= DIMENSIONS:
        return _standard(_equal_spread(features))

    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    scaled = normalize(sparse.csr_array(features)) if is_sparse(features) else _equal_spread(features)
    left, values, _ = randomized_svd(scaled, DIMENSIONS, random_state=0)
    return _standard(left * values)


def positions(graph: Graph) -> NDArray[np.float32]:
    """Stand-in features: random ones, smoothed along the edges until mostly the communities are left."""
    from sklearn.preprocessing import normalize

    walk = sparse.diags_array(1 / np.maximum(graph.degrees, 1)) @ graph.to_scipy()
    values = np.random.default_rng(0).normal(size=(graph.n_nodes, DIMENSIONS))
    for _ in range(_SMOOTHING_ROUNDS):
        values += walk @ values
    return _standard(normalize(values - values.mean(axis=0)))


def _equal_spread(features: NDArray) -> NDArray[np.float64]:
    spread = features.std(axis=0, dtype=np.float64)
    return (features - features.mean(axis=0, dtype=np.float64)) / np.where(spread > 0, spread, 1)


def _standard(values: NDArray) -> NDArray[np.float32]:
    centred = values - values.mean(axis=0)
    return (centred / (centred.std() or 1)).astype(np.float32)
