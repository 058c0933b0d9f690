"""Plain statistics of each node, from which a classifier can learn."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from graphveil.detection.features import prepared
from graphveil.exposure.edge_table import EdgeTable, Statistic
from graphveil.graph import Graph
from graphveil.measures.likeness import unlikeness

FARTHEST = 4  # Standard scores are cut here, so that a hub does not decide a linear model alone.
PAIR_BLOCK = 2**17  # Pairs of rows that are compared at a time.


def standardised(values: NDArray) -> NDArray[np.float16]:
    """Standard scores, in half precision because a large graph has millions of each.

    >>> standardised(np.array([1, 3])).tolist(), standardised(np.array([5, 5])).tolist()
    ([-1.0, 1.0], [0.0, 0.0])
    """
    centred = values - values.mean(dtype=np.float64)
    return np.clip(centred / max(centred.std(), 1e-6), -FARTHEST, FARTHEST).astype(np.float16)


def of_degrees(edges: EdgeTable, coreness: Sequence[int]) -> Iterator[Statistic]:
    log_degree = np.log1p(edges.degrees)
    yield "degree", log_degree
    yield "coreness", np.log1p(coreness) - log_degree
    yield from edges.summary("neighbour's degree", log_degree[edges.neighbour])


def of_cycles(edges: EdgeTable) -> Iterator[Statistic]:
    found = edges.wedges
    paths = np.maximum(edges.total(edges.degrees[edges.neighbour] - 1), 1)
    yield "clustering", edges.clustering
    yield "square clustering", np.log1p(edges.total(found.squares) / edges.pairs)
    yield "ties in no triangle", edges.mean(found.common == 0)
    yield "ties in one triangle", edges.mean(found.common == 1)
    yield "reach", found.reach / paths
    yield from edges.summary("strength", edges.strength)
    yield from edges.summary("squares", edges.square_density)
    smaller_degree = np.minimum(edges.degrees[edges.node], edges.degrees[edges.neighbour])
    yield from edges.summary("overlap", found.common / smaller_degree)


def of_partition(edges: EdgeTable, labels: NDArray) -> Iterator[Statistic]:
    inside = edges.inside(labels)
    share_inside = edges.mean(inside)
    n_outward = edges.total(~inside)
    surplus = n_outward - (1 - np.median(share_inside)) * edges.degrees
    yield "share inside", share_inside
    yield "density inside", edges.total(inside) / np.bincount(labels)[labels]
    yield "ties outside", np.log1p(n_outward)
    yield "surplus outside", surplus

    outward = (edges.node[~inside], labels[edges.neighbour[~inside]])
    ties = sparse.csr_array((np.ones(len(outward[0])), outward), shape=(len(labels), len(labels)))
    yield "share to the next community", ties.max(axis=1).toarray() / np.maximum(edges.degrees, 1)
    yield "communities for each outward tie", np.diff(ties.indptr) / np.maximum(n_outward, 1)

    def by_direction(name: str, values: NDArray) -> list[Statistic]:
        return [(f"{name} inside", edges.mean(values, inside)), (f"{name} outside", edges.mean(values, ~inside))]

    yield from by_direction("strength", edges.strength)
    yield from by_direction("squares", edges.square_density)
    yield from by_direction("ties in a triangle", edges.wedges.common > 0)
    yield from by_direction("neighbour's degree", np.log1p(edges.degrees)[edges.neighbour])
    yield from by_direction("neighbour's share", share_inside[edges.neighbour])
    yield from by_direction("neighbour's surplus", surplus[edges.neighbour])


def of_rows(edges: EdgeTable, graph: Graph, communities: NDArray) -> Iterator[Statistic]:
    features = graph.need_features("a row's statistics")
    yield "length", np.log1p(np.linalg.norm(features, axis=1))
    yield "cells filled", np.log1p(np.count_nonzero(features, axis=1))
    yield "unreduced angle to neighbours", unlikeness(features, edges.walk @ features)[0]

    rows = prepared(graph)
    centre = community_means(rows, communities)
    yield "reduced length", np.linalg.norm(rows, axis=1)
    yield "lean towards community", np.vecdot(rows - centre, normalize(centre))
    for name, others in (("neighbours", edges.walk @ rows), ("community", centre)):
        angle, distance = unlikeness(rows, others)
        yield f"angle to {name}", angle
        yield f"distance to {name}", distance
    for name, points in (("row", rows), ("residual", rows - centre)):
        gaps = paired_distances(normalize(points), edges.node, edges.neighbour)
        yield from edges.summary(f"gap to neighbour's {name}", gaps**2)


def indicator(labels: NDArray) -> sparse.csc_array:
    """(communities, n) a one for each node."""
    return sparse.csc_array((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)))


def values_at(matrix: sparse.csr_array, rows: NDArray, columns: NDArray) -> NDArray:
    """An array even for no places, for which SciPy gives a matrix."""
    return matrix.sorted_indices()[rows, columns] if len(rows) else np.empty(0)


def community_means(values: NDArray, labels: NDArray) -> NDArray:
    """For each node, the mean of the values or rows in its community."""
    sums = indicator(labels) @ values
    return (sums.T / np.maximum(np.bincount(labels), 1).astype(sums.dtype)).T[labels]


def within_community(values: NDArray, labels: NDArray) -> NDArray:
    """Standard scores within each community."""
    deviation = values - community_means(values, labels)
    return deviation / np.sqrt(community_means(deviation**2, labels) + 1e-4)


def paired_distances(points: NDArray, first: NDArray, second: NDArray) -> NDArray:
    """From the point of each node in ``first`` to that of its counterpart in ``second``."""
    blocks = [slice(start, start + PAIR_BLOCK) for start in range(0, len(first) + 1, PAIR_BLOCK)]
    return np.concatenate([np.linalg.norm(points[first[each]] - points[second[each]], axis=1) for each in blocks])
