"""Sums over each node's edges."""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from graphveil.graph import Graph
from graphveil.measures.wedges import wedges


class EdgeTable:
    """Each edge from both of its ends, sorted by ``node``. The methods take a value for each entry."""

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

    def inside(self, labels: NDArray) -> NDArray[np.bool_]:
        """Whether each entry's ends have the same label."""
        return labels[self.node] == labels[self.neighbour]
