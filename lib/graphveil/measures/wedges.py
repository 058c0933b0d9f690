"""What the paths of two steps say about each node: common neighbours, near-twins and likely missing edges."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.compiled import compiled
from graphveil.graph import Graph

HUB_DEGREE = 2000  # A node of higher degree does not count as a common neighbour: it says little, and costs its square.
PREDICTED = 3  # Missing edges proposed for each node.


class Wedges(NamedTuple):
    """The *similarity* of two nodes is their common neighbours over the geometric mean of their degrees (Salton).

    Attributes:
        adjacency: the graph's; ``common`` and ``squares`` have an entry for each of its entries.
        common: the common neighbours of an edge's ends.
        squares: the cycles of four nodes through an edge, which are the paths of three steps between its ends.
        reach: how many nodes are two steps away.
        strangers, similarity: (n, 3) the most similar nodes that are not neighbours, and their similarity, or 0.
    """

    adjacency: sparse.csr_array
    common: NDArray[np.int32]
    squares: NDArray[np.float32]
    reach: NDArray[np.int64]
    strangers: NDArray[np.int32]
    similarity: NDArray[np.float32]

    @property
    def ends(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """The row and the column of each entry."""
        degrees = np.diff(self.adjacency.indptr)
        return np.repeat(np.arange(len(degrees)), degrees), self.adjacency.indices

    @property
    def strength(self) -> NDArray[np.float64]:
        """The similarity of each entry's ends. The edge itself counts as a common neighbour, so it is never 0."""
        degrees = np.diff(self.adjacency.indptr).astype(float)
        node, neighbour = self.ends
        return (self.common + 1) / np.sqrt(degrees[node] * degrees[neighbour])


@lru_cache(maxsize=1)  # Several adversaries ask in turn.
def wedges(graph: Graph) -> Wedges:
    """Count them in memory that grows only with the edges.

    >>> wedges(Graph([[0, 1], [0, 2], [1, 2], [2, 3]])).common.tolist()
    [1, 1, 1, 1, 1, 1, 0, 0]
    """
    adjacency = graph.to_scipy()
    return Wedges(adjacency, *_count(adjacency.indptr, adjacency.indices, graph.degrees))


@compiled(nogil=True)
def _count(starts: NDArray, neighbours: NDArray, degrees: NDArray) -> tuple[NDArray, ...]:
    n = len(degrees)
    common = np.zeros(len(neighbours), np.int32)
    squares = np.zeros(len(neighbours), np.float32)
    reach = np.zeros(n, np.int64)
    strangers = np.zeros((n, PREDICTED), np.int32)
    similarity = np.zeros((n, PREDICTED), np.float32)
    paths = np.zeros(n, np.int32)  # From the current node to each other one.
    reached = np.empty(n, np.int32)

    for node in range(n):
        for middle in neighbours[starts[node] : starts[node + 1]]:
            if degrees[middle] > HUB_DEGREE:
                continue
            for end in neighbours[starts[middle] : starts[middle + 1]]:
                if end == node:
                    continue
                if paths[end] == 0:
                    reached[reach[node]] = end
                    reach[node] += 1
                paths[end] += 1

        for entry in range(starts[node], starts[node + 1]):
            middle = neighbours[entry]
            common[entry] = paths[middle]
            if degrees[middle] <= HUB_DEGREE:
                arriving = 0
                for end in neighbours[starts[middle] : starts[middle + 1]]:
                    arriving += int(paths[end])
                squares[entry] = arriving - (degrees[middle] - 1)  # Not the paths that run along this edge.
        paths[neighbours[starts[node] : starts[node + 1]]] = 0

        weakest = 0
        for end in reached[: reach[node]]:
            score = paths[end] / np.sqrt(degrees[node] * degrees[end])
            paths[end] = 0
            if score > similarity[node, weakest]:
                strangers[node, weakest] = end
                similarity[node, weakest] = score
                weakest = similarity[node].argmin()
    return common, squares, reach, strangers, similarity
