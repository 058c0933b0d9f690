"""Products with a sparse matrix whose rows are long, in 16-bit fixed point.

With hundreds of entries in a row, the time goes to fetching and multiplying the values. As 16-bit integers they take
half of the space and half of the instructions. The matrix is cut into bands of columns, so that a band's values stay
in the nearest cache, and each row of a band into short segments. Every segment, and every column of a band's values,
has its own unit, and the segments are summed in float32. The product is about as exact as one in bfloat16.
"""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.engine.cpu_kernels import kernel
from graphveil.detection.engine.lanes import (
    add_halves,
    high_half,
    load_like,
    low_half,
    maximum,
    multiply_halves,
    pack,
    prefetch,
    splat_like,
    store,
    subtract_halves,
    zeros,
)

COLUMNS = 64  # Of the values, in one pass over the matrix.
_WORDS = COLUMNS // 2  # The 32-bit words that hold them.
_BAND_LIMITS = (256, 2048)  # 256 rows of words take 32 KB, and 16 bits can address 2,048.
_MEAN_SEGMENT = 32  # A band is as wide as it must be for this. Finishing a segment costs as much as ten entries.
_MAX_SEGMENT = 64  # A longer one would leave too few bits for each of its terms.
_LARGEST = 2**15 - 1
_LARGEST_TOTAL = 65_000  # Of a segment's magnitudes: less than 2¹⁶, even after rounding, so no sum overflows.
_TINY = 1e-30  # The least magnitude, so that numbers which are all zero have a unit too.


class Banded:
    """A CSR matrix with sorted rows, for products with a multiple of ``COLUMNS`` columns."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        n_rows, n_columns = matrix.shape
        band_width = int(np.clip(_MEAN_SEGMENT * n_rows * n_columns / matrix.nnz, *_BAND_LIMITS))
        bounds = _segment_bounds(matrix.indptr, matrix.indices, band_width)
        firsts, lengths = bounds[:-1], np.diff(bounds)
        bands, pairs = matrix.indices[firsts] // band_width, (lengths + 1) // 2
        order = np.lexsort((pairs, bands))  # The processor foresees the end of a loop that is as long as the last.
        rows = matrix.indptr.searchsorted(firsts, side="right") - 1

        # Where each band's segments start, and each segment's pairs of entries.
        self.bands = bands[order].searchsorted(np.arange(-(-n_columns // band_width) + 1)).astype(np.uint64)
        self.starts = np.append(0, pairs[order].cumsum()).astype(np.uint64)
        self.rows = rows[order].astype(np.uint32)
        self.units = np.empty(len(order), np.float32)
        self.entries = np.zeros((pairs.sum(), 2), np.int16)
        self.places = np.zeros((pairs.sum(), 2), np.uint16)  # Where an entry's values start in ``packed``.
        self.packed = torch.empty(1, band_width * _WORDS).numpy()  # PyTorch starts it on a cache line.
        segments = (firsts[order], lengths[order], 2 * self.starts, self.units)
        _round_entries(matrix.indices, matrix.data, band_width, *segments, self.entries.ravel(), self.places.ravel())
        self.entries[:, 1] *= -1  # See ``_add_product``.

    def multiply(self, values: NDArray, out: NDArray) -> None:
        out.fill(0)
        matrix = (self.bands, self.rows, self.units, self.starts, self.places, self.entries)
        _add_product(*matrix, values, self.packed, out)


@kernel
def _segment_bounds(row_starts: NDArray, columns: NDArray, band_width: int) -> NDArray:
    """Where the segments start among the entries of a CSR matrix, and where the last one ends."""
    bounds = [0]
    for row in range(len(row_starts) - 1):
        while bounds[-1] < row_starts[row + 1]:
            end = bounds[-1]
            limit = min(end + _MAX_SEGMENT, row_starts[row + 1])
            next_band = (columns[end] // band_width + 1) * band_width
            while end < limit and columns[end] < next_band:
                end += 1
            bounds.append(end)
    return np.array(bounds)


@kernel
def _round_entries(
    columns: NDArray,
    numbers: NDArray,
    band_width: int,
    firsts: NDArray,
    lengths: NDArray,
    starts: NDArray,
    units: NDArray,
    entries: NDArray,
    places: NDArray,
) -> None:
    """Fill the segments' ``units``, ``entries`` and ``places`` from a CSR matrix's columns and numbers."""
    for segment in range(len(firsts)):
        source = slice(firsts[segment], firsts[segment] + lengths[segment])
        own_numbers, own_columns = numbers[source], columns[source]
        total = top = _TINY
        for number in own_numbers:
            total += abs(number)
            top = max(top, abs(number))
        scale = min(_LARGEST_TOTAL / total, _LARGEST / top)
        units[segment] = 1 / scale
        band_start = own_columns[0] // band_width * band_width
        own_entries, own_places = entries[starts[segment] :], places[starts[segment] :]
        for i in range(len(own_numbers)):
            own_entries[i] = np.rint(own_numbers[i] * scale)
            own_places[i] = (own_columns[i] - band_start) * _WORDS


@kernel
def _add_product(
    bands: NDArray,
    rows: NDArray,
    units: NDArray,
    starts: NDArray,
    places: NDArray,
    entries: NDArray,
    values: NDArray,
    packed: NDArray,
    out: NDArray,
) -> None:
    """out += (a ``Banded`` matrix) · values."""
    zero = zeros(_WORDS)
    band_width = packed.size // _WORDS
    for j in range(0, values.shape[1], COLUMNS):
        for band in range(len(bands) - 1):
            left_unit, right_unit = _pack_band(values[band * band_width : (band + 1) * band_width], j, packed)
            for segment in range(bands[band], bands[band + 1]):
                row = rows[segment]
                prefetch(out, row, j, zeros(COLUMNS))
                sums = zero
                for pair in range(starts[segment], starts[segment + 1]):
                    # Each product is rounded down. Subtracting the negative of every other one rounds that up.
                    term = multiply_halves(entries[pair, 0], load_like(packed, 0, places[pair, 0], zero))
                    negated = multiply_halves(entries[pair, 1], load_like(packed, 0, places[pair, 1], zero))
                    sums = add_halves(sums, subtract_halves(term, negated))
                unit = splat_like(units[segment], zero)
                left = low_half(sums) * left_unit * unit
                right = high_half(sums) * right_unit * unit
                store(out, row, j, load_like(out, row, j, zero) + left)
                store(out, row, j + _WORDS, load_like(out, row, j + _WORDS, zero) + right)


@numba.njit(forceinline=True)
def _pack_band(values: NDArray, j: int, packed: NDArray) -> tuple[Any, Any]:
    """Round ``COLUMNS`` columns, from j on, into ``packed``. Returns the units of their left and right halves."""
    zero = zeros(_WORDS)
    left_top = right_top = splat_like(_TINY, zero)
    for i in range(len(values)):
        left, right = load_like(values, i, j, zero), load_like(values, i, j + _WORDS, zero)
        left_top = maximum(left_top, maximum(left, zero - left))
        right_top = maximum(right_top, maximum(right, zero - right))
    largest = splat_like(_LARGEST, zero)
    left_scale, right_scale = largest / left_top, largest / right_top
    for i in range(len(values)):
        left, right = load_like(values, i, j, zero), load_like(values, i, j + _WORDS, zero)
        store(packed, 0, i * _WORDS, pack(left * left_scale, right * right_scale))
    return left_top / largest, right_top / largest
