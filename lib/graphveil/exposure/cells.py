"""Statistics of a sparse table, such as word counts. A row that was pieced together from others holds nothing new."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.exposure.edge_table import Statistic
from graphveil.exposure.statistics import indicator, values_at


class Cells:
    """The cells that are not zero, sorted by ``node``."""

    def __init__(self, table: sparse.csr_array) -> None:
        self.filled = table.astype(bool).astype(np.float32)
        self.values = table.data
        self.counts = np.diff(table.indptr)
        self.node = np.repeat(np.arange(len(self.counts)), self.counts)
        self.column = table.indices
        self.holders = np.bincount(self.column)[self.column]  # How many nodes have each cell's column filled.

    def statistics(self) -> Iterator[Statistic]:
        yield "rarity of cells", self._mean(np.log(self.holders))
        bits = self.values.astype(np.float32).view(np.uint32)
        codes = (self.column.astype(np.int64) << 32) | bits
        _, value, copies = np.unique(codes, return_inverse=True, return_counts=True)
        is_unique = copies[value] == 1
        yield "unique values", np.sqrt(self._mean(is_unique))
        yield "any unique value", self._mean(is_unique) > 0

    def within(self, labels: NDArray) -> Iterator[Statistic]:
        """By how many others in the node's community have each of its columns filled."""
        others = values_at(indicator(labels).tocsr() @ self.filled, labels[self.node], self.column) - 1
        expected = self.holders * np.bincount(labels)[labels[self.node]] / len(labels)
        yield "cells new to the community", np.sqrt(self._mean(others == 0))
        yield "cells met once in the community", np.sqrt(self._mean(others == 1))
        yield "lift of cells in the community", self._mean(np.log((others + 0.1) / (expected + 0.1)))

    def covered_by(self, others: NDArray[np.int64]) -> NDArray[np.float64]:
        """The share of each node's cells that one of (n, some) other nodes has filled too."""
        n, count = others.shape
        is_other = others != np.arange(n)[:, None]
        choice = sparse.csr_array((is_other.ravel(), others.ravel(), np.arange(n + 1) * count), shape=(n, n))
        return (choice @ self.filled).multiply(self.filled).sign().sum(axis=1) / np.maximum(self.counts, 1)

    def _mean(self, values: NDArray) -> NDArray[np.float64]:
        return np.bincount(self.node, values, len(self.counts)) / np.maximum(self.counts, 1)
