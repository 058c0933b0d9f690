"""New feature rows that pass for real ones."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from graphveil.graph import Graph

_SAMPLE = 4096  # Rows from which the columns' kinds are read.
_COMMON = 0.05  # The share of rows with a duplicate from which one more draws no attention.


class RowMaker:
    """Draws rows like those of some donor nodes, from a Gaussian copula over the donors' own values.

    So each column keeps its values' kind, range and share of zeros, and columns that vary together still do. Adjacent
    0/1 columns that exclude each other come from one donor, and rows of one fixed length or sum keep it.
    """

    def __init__(self, graph: Graph) -> None:
        self.features = graph.need_features("a feature edit")
        sample = self.features[:: -(-graph.n_nodes // _SAMPLE)]
        ordered = np.sort(sample, axis=0)
        distinct = (np.diff(ordered, axis=0) != 0).sum(axis=0) + 1
        fractional = (sample != np.round(sample)).any(axis=0)
        self.continuous = fractional & (distinct > 0.9 * np.count_nonzero(sample, axis=0))
        self.category = _categories(sample)
        lengths = {order: np.linalg.norm(sample[sample.any(axis=1)], order, axis=1) for order in (1, 2)}
        self.fixed = [(order, x[0]) for order, x in lengths.items() if fractional.any() and np.allclose(x, x[0])][:1]
        self.real, counts = np.unique(_hashes(self.features), return_counts=True)
        self.copies_pass = counts[counts > 1].sum() >= _COMMON * graph.n_nodes

    def draw(self, donors: NDArray[np.int64], count: int, random: np.random.Generator) -> NDArray[np.floating]:
        given, m = self.features[donors], len(donors)
        used = np.flatnonzero(given.any(axis=0))
        order = np.lexsort((random.random((m, len(used))), given[:, used]), axis=0)
        scores = ndtri((order.argsort(axis=0) + 0.5) / m)
        weights = random.normal(size=(count, m))
        place = ndtr(weights @ scores / np.sqrt(np.square(scores[:, :1]).sum() or 1)) * m - 0.5
        ordered = np.take_along_axis(given[:, used], order, axis=0)
        nearest = np.take_along_axis(ordered, np.round(place).astype(int).clip(0, m - 1), axis=0)
        # A measurement that equals another node's to the last digit would be a trace, so those are interpolated.
        between = (place + 0.5) / m * (m - 1)
        low, high = (np.take_along_axis(ordered, side(between).astype(int), axis=0) for side in (np.floor, np.ceil))
        smooth = self.continuous[used] & (low != 0) & (high != 0)
        rows = np.zeros((count, given.shape[1]), given.dtype)
        rows[:, used] = np.where(smooth, low + (high - low) * (between % 1), nearest)
        grouped = np.flatnonzero(self.category >= 0)
        donor = random.integers(m, size=(count, self.category.max() + 1))
        rows[:, grouped] = given[donor[:, self.category[grouped]], grouped]
        for norm, length in self.fixed:
            rows *= length / np.maximum(np.linalg.norm(rows, norm, axis=1, keepdims=True), 1e-30)
        return rows

    def passes(self, rows: NDArray[np.floating], taken: set[int]) -> NDArray[np.bool_]:
        """Which rows copy neither a real row nor one whose hash is ``taken``, unless copies are common anyway."""
        hashes = _hashes(rows)
        real = self.real[self.real.searchsorted(hashes) % len(self.real)] == hashes
        return self.copies_pass | ~(real | [each in taken for each in hashes.tolist()])


@lru_cache(maxsize=2)
def row_maker(graph: Graph) -> RowMaker:
    return RowMaker(graph)


def _hashes(rows: NDArray[np.floating]) -> NDArray[np.int64]:
    return np.array([hash((row + 0.0).tobytes()) for row in rows])


def _categories(sample: NDArray[np.floating]) -> NDArray[np.int64]:
    """A number for each run of 0/1 columns of which no row has two set, and −1 for the other columns."""
    binary, columns = ((sample == 0) | (sample == 1)).all(axis=0), np.ascontiguousarray(sample.T == 1)
    category, run, seen = np.full(len(binary), -1), -1, np.zeros(len(sample), bool)
    for column in np.flatnonzero(binary):
        if column == 0 or not binary[column - 1] or (seen & columns[column]).any():
            run, seen = run + 1, np.zeros_like(seen)
        category[column], seen = run, seen | columns[column]
    return category
