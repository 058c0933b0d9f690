"""New feature rows that pass for real ones."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from graphveil.graph import Graph
from graphveil.measures.likeness import row_hash

_SAMPLE = 4096  # Rows from which the columns' kinds are read.
_COMMON = 0.05  # The share of rows with a duplicate from which one more draws no attention.


class RowMaker:
    """Draws rows like those of some donor nodes, from a Gaussian copula over the donors' own values.

    So each column keeps its values' kind, range and share of zeros, and columns that vary together still do. Adjacent
    0/1 columns that exclude each other come from one donor, and rows of one fixed length or sum keep it.
    """

    def __init__(self, graph: Graph) -> None:
        self.features = graph.need_features("a feature edit")
        step = -(-graph.n_nodes // _SAMPLE)
        sample = self.features[::step]
        ordered = np.sort(sample, axis=0)
        distinct = (np.diff(ordered, axis=0) != 0).sum(axis=0) + 1
        fractional = (sample != np.round(sample)).any(axis=0)
        self.continuous = fractional & (distinct > 0.9 * np.count_nonzero(sample, axis=0))
        self.category = _categories(sample)
        self.fractional, shares, counts = fractional, sample[:, fractional], sample[:, ~fractional]
        shares = shares[shares.any(axis=1)]
        norms: list[Callable] = [partial(np.linalg.norm, ord=order, axis=1) for order in (1, 2)]
        self.fixed = [(norm, norm(shares)[0]) for norm in norms if _is_fixed(norm, shares)][:1]
        self.total = counts[0].sum() if _is_fixed(partial(np.sum, axis=1), counts) else None
        self.real, copies = np.unique([row_hash(row) for row in self.features], return_counts=True)
        self.copies_pass = copies[copies > 1].sum() >= _COMMON * graph.n_nodes

    def like(self, donors: NDArray[np.int64], random: np.random.Generator) -> Callable[[int, NDArray], NDArray]:
        """A function that draws any number of rows, tilted by a weight for each donor.

        The weights' length is in standard deviations. The tilt takes the place of up to half of the random part, so
        a tilted row lies as far from the donors' mean as any other.
        """
        given, m = self.features[donors], len(donors)
        used = given.any(axis=0)
        grouped, free = np.flatnonzero(used & (self.category >= 0)), np.flatnonzero(used & (self.category < 0))
        runs = np.unique(self.category[grouped], return_inverse=True)[1]
        order = np.lexsort((random.random((m, len(free))), given[:, free]), axis=0)
        quantiles = ndtri((np.arange(m) + 0.5) / m)
        scores = quantiles[order.argsort(axis=0)] / np.linalg.norm(quantiles)
        ordered, column = np.take_along_axis(given[:, free], order, axis=0), np.arange(len(free))

        def draw(count: int, tilt: NDArray) -> NDArray:
            share = tilt @ tilt / max(min(m, len(free)), 1)
            latent = random.normal(size=(count, m)) * (1 - min(share, 0.5)) ** 0.5 + tilt / max(2 * share, 1) ** 0.5
            level = ndtr(latent @ scores).clip(0, 1 - 1e-9)
            # A measurement that equals another node's to the last digit would be a trace, so those are interpolated.
            part, below = np.modf(level * (m - 1))
            low, high = ordered[below.astype(int), column], ordered[below.astype(int) + 1, column]
            smooth = self.continuous[free] & (low != 0) & (high != 0)
            rows = np.zeros((count, given.shape[1]), given.dtype)
            rows[:, free] = np.where(smooth, low + (high - low) * part, ordered[(level * m).astype(int), column])
            rows[:, grouped] = given[random.integers(m, size=(count, runs.max(initial=0) + 1))[:, runs], grouped]
            for norm, length in self.fixed:
                rows[:, self.fractional] *= length / np.maximum(norm(rows[:, self.fractional]), 1e-30)[:, None]
            return rows

        return draw

    def claim(self, row: NDArray[np.floating], taken: set[int]) -> bool:
        """Take a row unless it breaks the whole numbers' fixed sum, or is a copy where copies are rare."""
        if self.total is not None and row[~self.fractional].sum() != self.total:
            return False
        code = row_hash(row)
        new = code not in taken and self.real[self.real.searchsorted(code) % len(self.real)] != code
        taken.add(code)
        return bool(new or self.copies_pass)


@lru_cache(maxsize=2)
def row_maker(graph: Graph) -> RowMaker:
    return RowMaker(graph)


def _is_fixed(measure: Callable[[NDArray], NDArray], rows: NDArray) -> bool:
    """Whether the rows agree in a measure because of how their columns go together, and not by some large offset."""
    if not rows.size or not np.allclose(values := measure(rows := rows.astype(float)), values[0], atol=0):
        return False
    return bool(np.ptp(values) < 1e-3 * np.ptp(measure(np.random.default_rng(0).permuted(rows, axis=0))))


def _categories(sample: NDArray[np.floating]) -> NDArray[np.int64]:
    """A number for each run of 0/1 columns of which no row has two set, and −1 for the other columns."""
    binary, columns = ((sample == 0) | (sample == 1)).all(axis=0), np.ascontiguousarray(sample.T == 1)
    # With a random weight for each row, the columns of a one-hot block add up to the weight of all rows.
    weights = np.random.default_rng(0).integers(2**32, size=len(sample))
    before, borders, end = np.append(0, np.where(binary, columns @ weights, 2 * weights.sum()).cumsum()), {0}, 0
    for start, stop in enumerate(before.searchsorted(before + weights.sum()).tolist()):
        if start >= end and stop < len(before) and before[stop] - before[start] == weights.sum():
            borders, end = borders | {start, stop}, stop
    category, run, seen = np.full(len(binary), -1), -1, np.zeros(len(sample), bool)
    for column in np.flatnonzero(binary):
        if column in borders or not binary[column - 1] or (seen & columns[column]).any():
            run, seen = run + 1, np.zeros_like(seen)
        category[column], seen = run, seen | columns[column]
    return category
