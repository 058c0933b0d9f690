"""Scores of a partition: how well it hides a target, how it agrees with another, how modular it is.

``m1``, ``m2``, ``f1`` and ``ecs`` take one partition of shape (n,) and return a float, or a stack of shape (t, n) and
return t of them. Labels may be any numbers or text.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphveil.graph import Graph, checked_nodes


def m1(labels: ArrayLike, target: ArrayLike) -> Any:
    """How widely the target is spread, from 0 to 1 (Waniek et al. 2018).

    M1 = (clusters that hold a member − 1) / (max(clusters − 1, 1) · most members in one cluster),
    counting only clusters that are not empty.

    >>> m1([0, 0, 1, 1, 2, 2], [0, 1, 2])
    0.25
    """
    sizes, members = _overlap(labels, target)
    clusters = np.count_nonzero(sizes, axis=1)
    spread = np.count_nonzero(members, axis=1) - 1
    return _shaped(spread / (np.maximum(clusters - 1, 1) * members.max(axis=1)), labels)


def m2(labels: ArrayLike, target: ArrayLike) -> Any:
    """The share of all other nodes that are in a cluster with a member (Waniek et al. 2018).

    A detector that puts every node in one cluster scores 1, so read it beside the number of clusters.

    >>> m2([0, 0, 1, 1, 2, 2, 2], [0, 1, 2])
    0.25
    """
    sizes, members = _overlap(labels, target)
    others = sizes - members
    return _shaped((others * (members > 0)).sum(axis=1) / np.maximum(others.sum(axis=1), 1), labels)


def f1(labels: ArrayLike, target: ArrayLike) -> Any:
    """How well the best single cluster recovers the target, from 0 to 1. Unlike M1 and M2, lower is better hidden.

    F1 = 2 · members in the cluster / (size of the cluster + size of the target).

    >>> f1([0, 0, 0, 1, 1], [0, 1])
    0.8
    """
    sizes, members = _overlap(labels, target)
    return _shaped((2 * members / (sizes + members.sum(axis=1, keepdims=True))).max(axis=1), labels)


def ecs(reference: ArrayLike, labels: ArrayLike) -> Any:
    """Element-centric similarity of two partitions, 1 when they are the same (Gates et al. 2019).

    ECS = (1/n) Σ shared² / (size of the larger), over each pair of clusters, one from each partition.

    >>> ecs([0, 0, 1, 1], ["a", "a", "a", "a"])
    0.5
    """
    (first, k_first), (second, k_second) = _numbered(reference), _numbered(labels)
    n = second.shape[1]
    if first.shape != (1, n):
        raise ValueError(f"the partitions must label the same nodes, but have shapes {np.shape(reference)} and {(n,)}")
    cells, shared = np.unique(_offset(second, k_second) * k_first + first, return_counts=True)
    cluster, community = np.divmod(cells, k_first)
    larger = np.maximum(np.bincount(first[0])[community], _sizes(second, k_second).ravel()[cluster])
    return _shaped(np.bincount(cluster // k_second, shared**2 / larger) / n, labels)


def cluster_count(labels: ArrayLike) -> Any:
    """How many clusters are in use."""
    return _shaped(np.count_nonzero(_sizes(*_numbered(labels)), axis=1), labels)


def modularity(graph: Graph, labels: ArrayLike | None = None) -> float:
    """Newman's Q of a partition, by default the graph's own communities.

    >>> triangles = Graph([[0, 1], [0, 2], [1, 2], [2, 3], [3, 4], [3, 5], [4, 5]])
    >>> round(modularity(triangles, [0, 0, 0, 1, 1, 1]) * 14, 9)
    5.0
    """
    numbers, _ = _numbered(graph.need_communities("modularity") if labels is None else labels)
    if numbers.shape != (1, graph.n_nodes):
        raise ValueError(f"modularity needs one label for each of the {graph.n_nodes} nodes, not {numbers.size}")
    if not graph.n_edges:
        raise ValueError("modularity is undefined on a graph without edges")
    shares = np.bincount(numbers[0], graph.degrees) / (2 * graph.n_edges)
    return float(np.equal(*numbers[0][graph.edges.T]).mean() - shares @ shares)


def _numbered(labels: ArrayLike) -> tuple[NDArray[np.int64], int]:
    """The labels as a (t, n) array of numbers below k, and k."""
    array = np.atleast_2d(np.asarray(labels))
    if array.ndim != 2 or not array.size:
        raise ValueError(f"labels must have shape (n,) or (t, n), not {np.shape(labels)}")
    if array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= array.shape[1]:
        array = np.unique(array, return_inverse=True)[1].reshape(array.shape)
    return array.astype(np.int64, copy=False), int(array.max()) + 1


def _offset(numbers: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    return numbers + k * np.arange(len(numbers))[:, None]


def _sizes(numbers: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    return np.bincount(_offset(numbers, k).ravel(), minlength=len(numbers) * k).reshape(-1, k)


def _overlap(labels: ArrayLike, target: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each cluster's size, and how many members it holds."""
    numbers, k = _numbered(labels)
    return _sizes(numbers, k), _sizes(numbers[:, checked_nodes(target, numbers.shape[1])], k)


def _shaped(values: NDArray, labels: ArrayLike) -> Any:
    return values if np.ndim(labels) == 2 else values[0].item()
