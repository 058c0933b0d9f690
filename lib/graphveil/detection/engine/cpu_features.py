"""Products with a wide feature matrix on the CPU, which dominate a fit on word counts."""

import hashlib
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.engine import cpu_kernels as kernels
from graphveil.detection.engine.cpu_banded import COLUMNS, Banded

_SPARSE_BELOW = 0.25  # The share of non-zero features under which a sparse product beats BLAS.
_BANDED_FROM = 100  # The entries in a row from which 16 bits are worth their rounding.


class Dense(NamedTuple):
    matrix: NDArray[np.float32]

    def multiply(self, values: NDArray, out: NDArray) -> None:
        np.dot(self.matrix, values, out)


class Compressed(NamedTuple):
    """A CSR matrix with the unsigned indices that spare the kernels a check for negative ones."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    entries: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Compressed":
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)

    def multiply(self, values: NDArray, out: NDArray) -> None:
        kernels.sparse_product(self.starts, self.columns, self.entries, values, out)


Factor = Dense | Compressed | Banded


class FeatureMatrix:
    """X, with zero columns up to ``columns``, for products with matrices that are ``width`` wide.

    FCom-DICE gives many nodes the same centroid, a row without zeros. So a sparse X is held as X = PU, where U has
    the distinct rows and P picks each node's.
    """

    def __init__(self, features: NDArray[np.floating], columns: int, width: int) -> None:
        n, d = features.shape
        firsts, picks = np.unique(_first_equal_rows(features), return_inverse=True)
        nonzero = (features != 0)[firsts]
        self.forward: list[Factor]
        self.backward: list[Factor]
        if np.count_nonzero(nonzero) > _SPARSE_BELOW * features.size:
            dense = np.pad(features.astype(np.float32), [(0, 0), (0, columns - d)])
            self.forward, self.backward = [Dense(dense)], [Dense(dense.T)]
            return
        distinct = _compressed(features, firsts, nonzero, columns)
        picker = sparse.csr_array((np.ones(n, np.float32), picks, np.arange(n + 1)))
        self.forward = [_stored(distinct, width), Compressed.of(picker)]
        self.backward = [Compressed.of(picker.T.tocsr()), _stored(distinct.T.tocsr(), width)]
        self.between = aligned(len(firsts), width)

    def multiply(self, values: NDArray, out: NDArray, transposed: bool = False) -> None:
        """out = X · values, or Xᵀ · values."""
        *inner, outer = self.backward if transposed else self.forward
        for factor in inner:
            factor.multiply(values, self.between)
            values = self.between
        outer.multiply(values, out)


def aligned(*shape: int) -> NDArray[np.float32]:
    """An empty array that starts a cache line, as NumPy's and Numba's need not."""
    return torch.empty(shape).numpy()


def _first_equal_rows(features: NDArray[np.floating]) -> NDArray[np.int64]:
    """For each row, the first that equals it. Only rows that share their sum need the slower hash."""
    _, by_sum, sharers = np.unique(np.einsum("ij->i", features), return_inverse=True, return_counts=True)
    firsts = np.arange(len(features))
    seen: dict[bytes, int] = {}
    for row in np.flatnonzero(sharers[by_sum] > 1).tolist():
        firsts[row] = seen.setdefault(hashlib.sha256(features[row]).digest(), row)
    return firsts


def _compressed(features: NDArray, rows: NDArray, nonzero: NDArray[np.bool_], columns: int) -> sparse.csr_array:
    """Some rows of the features, which are not zero where ``nonzero`` says."""
    d = features.shape[1]
    places = np.flatnonzero(nonzero)
    starts = places.searchsorted(d * np.arange(len(rows) + 1))
    lengths = np.diff(starts)
    used = places - np.repeat(d * np.arange(len(rows)), lengths)
    entries = features.take(used + np.repeat(d * rows, lengths)).astype(np.float32, copy=False)
    return sparse.csr_array((entries, used, starts), shape=(len(rows), columns))


def _stored(matrix: sparse.csr_array, width: int) -> Compressed | Banded:
    if matrix.nnz > _BANDED_FROM * matrix.shape[0] and width % COLUMNS == 0:
        return Banded(matrix)
    return Compressed.of(matrix)
