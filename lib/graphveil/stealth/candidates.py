"""The pairs that a heuristic allows, in random order, without ever listing them."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph

Pairs = Iterator[tuple[int, int]]
_BATCH = 256


def grouped_pairs(graph: Graph, groups: NDArray, random: np.random.Generator, degree_gap: int | None = None) -> Pairs:
    """Unlinked pairs of nodes in the same group, whose degrees differ by ``degree_gap`` at most. Group −1 is left out.

    Once the nodes are sorted by group and degree, each one's partners are the next few, so the pairs can be numbered.
    """
    n = graph.n_nodes
    nodes = np.flatnonzero(groups >= 0)
    keys = groups[nodes].astype(np.int64) * 2 * n + graph.degrees[nodes]
    nodes = nodes[keys.argsort(kind="stable")]
    keys = np.sort(keys)
    reach = n if degree_gap is None else min(degree_gap, n)
    partners = keys.searchsorted(keys + reach, side="right") - np.arange(len(keys)) - 1
    ends = partners.cumsum()

    def pairs_at(numbers: NDArray) -> NDArray:
        first = ends.searchsorted(numbers, side="right")
        return np.column_stack([nodes[first], nodes[first + ends[first] - numbers]])

    return _unlinked(graph, int(partners.sum()), pairs_at, random)


def listed_pairs(graph: Graph, pairs: NDArray, random: np.random.Generator) -> Pairs:
    """The distinct, unlinked ones of some (k, 2) pairs."""
    distinct = Graph(pairs, n_nodes=graph.n_nodes).edges
    return _unlinked(graph, len(distinct), distinct.__getitem__, random)


def _unlinked(graph: Graph, count: int, pairs_at: Callable[[NDArray], NDArray], random: np.random.Generator) -> Pairs:
    """A Fisher–Yates shuffle of the pairs' numbers that stores only the places it has swapped."""
    code = np.array([graph.n_nodes, 1])
    edges = np.append(graph.edges @ code, graph.n_nodes**2)
    moved: dict[int, int] = {}
    for start in range(0, count, _BATCH):
        places = np.arange(start, min(start + _BATCH, count))
        numbers = []
        for place, pick in zip(places.tolist(), random.integers(places, count).tolist(), strict=True):
            numbers.append(moved.get(pick, pick))
            moved[pick] = moved.pop(place, place)
        pairs = np.sort(pairs_at(np.array(numbers)), axis=1)
        yield from map(tuple, pairs[edges[edges.searchsorted(pairs @ code)] != pairs @ code].tolist())
