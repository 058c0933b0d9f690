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
_DISTINCT = 0.9  # The share of a column's non-zero values that differ, from which it is a measurement.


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
        self.fractional = (sample != np.round(sample)).any(axis=0)
        self.continuous = self.fractional & (distinct > _DISTINCT * np.count_nonzero(sample, axis=0))
        self.category = _one_hot_blocks(sample)
        counts = sample[:, ~self.fractional]
        shares = sample[:, self.fractional]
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
        given = self.features[donors]
        m = len(donors)
        used = given.any(axis=0)
        grouped = np.flatnonzero(used & (self.category >= 0))
        free = np.flatnonzero(used & (self.category < 0))
        runs = np.unique(self.category[grouped], return_inverse=True)[1]
        order = np.lexsort((random.random((m, len(free))), given[:, free]), axis=0)
        quantiles = ndtri((np.arange(m) + 0.5) / m)
        scores = quantiles[order.argsort(axis=0)] / np.linalg.norm(quantiles)
        ordered = np.take_along_axis(given[:, free], order, axis=0)
        column = np.arange(len(free))

        def draw(count: int, tilt: NDArray) -> NDArray:
            share = tilt @ tilt / max(min(m, len(free)), 1)
            latent = random.normal(size=(count, m)) * (1 - min(share, 0.5)) ** 0.5 + tilt / max(2 * share, 1) ** 0.5
            level = ndtr(latent @ scores).clip(0, 1 - 1e-9)
            # A measurement that equals another node's to the last digit would be a trace, so those are interpolated.
            part, below = np.modf(level * (m - 1))
            low = ordered[below.astype(int), column]
            high = ordered[below.astype(int) + 1, column]
            smooth = self.continuous[free] & (low != 0) & (high != 0)
            rows = np.zeros((count, given.shape[1]), given.dtype)
            rows[:, free] = np.where(smooth, low + (high - low) * part, ordered[(level * m).astype(int), column])
            donor_of_run = random.integers(m, size=(count, runs.max(initial=0) + 1))
            rows[:, grouped] = given[donor_of_run[:, runs], grouped]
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
    if not rows.size:
        return False
    rows = rows.astype(float)
    values = measure(rows)
    if not np.allclose(values, values[0], atol=0):
        return False
    shuffled = np.random.default_rng(0).permuted(rows, axis=0)
    return bool(np.ptp(values) < 1e-3 * np.ptp(measure(shuffled)))


def _one_hot_blocks(sample: NDArray[np.floating]) -> NDArray[np.int64]:
    """A number for each run of 0/1 columns of which no row has two set, and −1 for the other columns."""
    binary = ((sample == 0) | (sample == 1)).all(axis=0)
    columns = np.ascontiguousarray(sample.T == 1)
    borders = _borders_of_complete_blocks(columns, binary)
    category = np.full(len(binary), -1)
    block = -1
    set_in_block = np.zeros(len(sample), bool)  # For each row.
    for column in np.flatnonzero(binary):
        if column in borders or not binary[column - 1] or (set_in_block & columns[column]).any():
            block += 1
            set_in_block[:] = False
        category[column] = block
        set_in_block |= columns[column]
    return category


def _borders_of_complete_blocks(columns: NDArray[np.bool_], binary: NDArray[np.bool_]) -> set[int]:
    """Column 0, and where the runs of columns start and stop in which every row has exactly one set."""
    # With a random weight for each row, the columns of such a run add up to the weight of all rows.
    weights = np.random.default_rng(0).integers(2**32, size=columns.shape[1])
    total = weights.sum()
    column_weights = np.where(binary, columns @ weights, 2 * total)  # Any other column is too heavy to be in one.
    before = np.append(0, column_weights.cumsum())
    borders = {0}
    end = 0
    for start, stop in enumerate(before.searchsorted(before + total).tolist()):
        if start >= end and stop < len(before) and before[stop] - before[start] == total:
            borders |= {start, stop}
            end = stop
    return borders
