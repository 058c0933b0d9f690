"""Sums over each node's edges."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from graphveil.compiled import compiled
from graphveil.graph import Graph
from graphveil.measures.wedges import wedges

Statistic = tuple[str, NDArray]  # A name, and a value for each node.


class EdgeTable:
    """Each edge from both of its ends, sorted by ``node``. The methods take a value for each entry."""

    def __init__(self, graph: Graph) -> None:
        self.wedges = wedges(graph)
        self.node, self.neighbour = self.wedges.ends
        self.degrees = graph.degrees
        self.walk = normalize(self.wedges.adjacency, "l1")
        self.strength = self.wedges.strength.astype(np.float32)
        self.pairs = np.maximum(self.degrees * (self.degrees - 1), 1)  # Of each node's neighbours, in either order.
        self.clustering = self.total(self.wedges.common) / self.pairs

    @property
    def square_density(self) -> NDArray[np.float64]:
        """The log of an edge's cycles of four, as a share of those that its ends' degrees allow."""
        return np.log((self.wedges.squares + 1) / self.degrees[self.node] / self.degrees[self.neighbour])

    def total(self, values: NDArray) -> NDArray:
        return np.bincount(self.node, values, len(self.degrees))

    def mean(self, values: NDArray, among: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
        if among is None:
            return self.total(values) / np.maximum(self.degrees, 1)
        return self.total(values * among) / np.maximum(self.total(among), 1)

    def summary(self, name: str, values: NDArray, among: NDArray[np.bool_] | None = None) -> Iterator[Statistic]:
        """Over each node's entries, or those ``among`` some. A node without any gets the others' mean."""
        among = np.ones(len(values), bool) if among is None else among
        found = _summary(self.wedges.adjacency.indptr, values.astype(np.float32), among)
        is_empty = np.isnan(found[0])
        found[:, is_empty] = 0 if is_empty.all() else found[:, ~is_empty].mean(axis=1, keepdims=True)
        for kind, column in zip(("mean", "spread of", "lowest", "highest"), found, strict=True):
            yield f"{kind} {name}", column

    def inside(self, labels: NDArray) -> NDArray[np.bool_]:
        """Whether each entry's ends have the same label."""
        return labels[self.node] == labels[self.neighbour]


@compiled(nogil=True)
def _summary(starts: NDArray, values: NDArray[np.float32], among: NDArray[np.bool_]) -> NDArray[np.float32]:
    found = np.full((4, len(starts) - 1), np.nan, np.float32)
    for node in range(len(starts) - 1):
        count, total, squares = 0, 0.0, 0.0
        lowest, highest = np.inf, -np.inf
        for entry in range(starts[node], starts[node + 1]):
            if among[entry]:
                value = np.float64(values[entry])
                count += 1
                total += value
                squares += value**2
                lowest = min(lowest, value)
                highest = max(highest, value)
        if count:
            mean = total / count
            found[0, node] = mean
            found[1, node] = np.sqrt(max(squares / count - mean**2, 0))
            found[2, node] = lowest
            found[3, node] = highest
    return found
