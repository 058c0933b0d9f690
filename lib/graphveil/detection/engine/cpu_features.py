"""Products with a wide feature matrix on the CPU, which dominate a fit on word counts."""

import hashlib
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.engine import cpu_kernels as kernels

_SPARSE_BELOW = 0.25  # The share of non-zero features under which a sparse product beats BLAS.
_PACKED_FROM = 100  # The entries in a row from which bfloat16 is worth its rounding.
_BAND = 1024  # So many packed rows of 64 weights take 128 KB, and stay in the second-level cache.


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


class Banded:
    """A sparse matrix with long rows, cut into bands of columns that are stacked one below another."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        bands = [matrix[:, low : low + _BAND] for low in range(0, matrix.shape[1], _BAND)]
        for band in bands:
            band.resize(matrix.shape[0], _BAND)
        self.stack = Compressed.of(sparse.vstack(bands, format="csr"))
        self.packed = aligned(_BAND, 32)

    def multiply(self, values: NDArray, out: NDArray) -> None:
        kernels.packed_sparse_product(*self.stack, values, self.packed, out)


Factor = Dense | Compressed | Banded


class FeatureMatrix:
    """X, with zero columns up to ``columns``, for products with matrices that are ``width`` wide.

    FCom-DICE gives many nodes the same centroid, a row without zeros. So a sparse X is held as X = PU, where U has
    the distinct rows and P picks each node's.
    """

    def __init__(self, features: NDArray[np.floating], columns: int, width: int) -> None:
        n, d = features.shape
        digests = np.array([hashlib.sha256(row).digest() for row in features])
        _, firsts, picks = np.unique(digests, return_index=True, return_inverse=True)
        nonzero = (features != 0)[firsts]
        self.forward: list[Factor]
        self.backward: list[Factor]
        if np.count_nonzero(nonzero) > _SPARSE_BELOW * features.size:
            dense = np.pad(features.astype(np.float32), [(0, 0), (0, columns - d)])
            self.forward, self.backward = [Dense(dense)], [Dense(dense.T)]
            return
        rows, used = np.divmod(np.flatnonzero(nonzero), d)
        entries = features[firsts[rows], used].astype(np.float32)
        starts = rows.searchsorted(np.arange(len(firsts) + 1))
        distinct = sparse.csr_array((entries, used, starts), shape=(len(firsts), columns))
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


def _stored(matrix: sparse.csr_array, width: int) -> Compressed | Banded:
    if matrix.nnz > _PACKED_FROM * matrix.shape[0] and width % 64 == 0:
        return Banded(matrix)
    return Compressed.of(matrix)
