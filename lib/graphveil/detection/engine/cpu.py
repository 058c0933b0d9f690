"""The CPU backend. Each fit has its own sparse graph, so its result does not depend on its batch, bit for bit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from graphveil.detection.engine import cpu_kernels as kernels
from graphveil.detection.engine.backend import BETAS, EPSILON, padded
from graphveil.detection.engine.objective import Assignment, LossGradient
from graphveil.edits import Edits
from graphveil.graph import Graph

_SPARSE_BELOW = 0.25  # The share of non-zero features under which a sparse product beats BLAS.
_PACKED_FROM = 100  # The entries in a row from which bfloat16 is worth its rounding.


class CpuBackend:
    """See :class:`graphveil.detection.engine.backend.Backend`."""

    device: ClassVar[str] = "cpu"
    alignment: ClassVar[int] = 8

    def __init__(self, graph: Graph, edits: Sequence[Edits]) -> None:
        self.graphs = [graph.apply(each) if len(each) or len(each.nodes) else graph for each in edits]
        self.degrees = torch.tensor(np.stack([each.degrees for each in self.graphs]), dtype=torch.float32)
        blocks = [each.to_scipy() for each in self.graphs]
        self.starts = np.append(0, self.degrees.numpy().astype(np.int64).cumsum()).astype(np.uint64)
        self.columns = np.concatenate([b.indices + fit * graph.n_nodes for fit, b in enumerate(blocks)]).astype(
            np.uint32
        )
        self.ones = np.broadcast_to(np.float32(1), len(self.columns))
        self.hidden = torch.empty(0)

    def features(self) -> Tensor:
        n, d = self.graphs[0].need_features("DMoN").shape
        stack = torch.zeros(len(self.graphs), n, padded(d, self.alignment))
        for fit, graph in enumerate(self.graphs):
            stack.numpy()[fit, :, :d] = graph.features
        return stack

    def map_features(self, weights: Tensor) -> Tensor:
        return _products([forward for forward, _ in self._feature_matrices], weights, self.degrees.shape[1])

    def map_features_back(self, gradient: Tensor) -> Tensor:
        columns = padded(self.graphs[0].need_features("DMoN").shape[1], self.alignment)
        return _products([back for _, back in self._feature_matrices], gradient, columns)

    def propagate(self, values: Tensor, normalized: bool = False) -> Tensor:
        out = torch.empty(values.shape)
        entries = self._normalized if normalized else self.ones
        kernels.sparse_product(self.starts, self.columns, entries, _rows(values), _rows(out))
        return out

    def selu_(self, values: Tensor) -> Tensor:
        kernels.selu(_rows(values), _zeros(1, values.shape[2]), _rows(values))
        return values

    def selu_back_(self, gradient: Tensor, hidden: Tensor) -> Tensor:
        kernels.selu_back(_rows(gradient), _rows(hidden), _zeros(1, hidden.shape[2]))
        return gradient

    def pack(self, inputs: Tensor) -> Tensor:
        return inputs

    def assign(self, inputs: Tensor, layer: Tensor | None, head: Tensor, k: int, keys: Tensor | None) -> Assignment:
        (fits, n, _), channels, width = inputs.shape, head.shape[1] - 1, head.shape[2]
        self.hidden.resize_(fits, n, channels)
        result = Assignment(torch.empty(fits, n, width), torch.zeros(fits, width, width), torch.zeros(fits, width))
        kernels.assign(
            inputs.numpy(),
            _zeros(fits, 1, channels) if layer is None else layer.numpy(),
            head.numpy(),
            k,
            _keys(keys, fits),
            *(tensor.numpy() for tensor in (self.degrees, self.hidden, *result)),
        )
        return result

    def assign_back(
        self,
        inputs: Tensor,
        layer: Tensor | None,
        head: Tensor,
        k: int,
        keys: Tensor | None,
        soft: Tensor,
        gradient: LossGradient,
    ) -> tuple[Tensor, Tensor]:
        fits, _, channels = self.hidden.shape
        for_layer = torch.zeros(fits, 1, channels) if layer is None else torch.zeros_like(layer)
        for_head = torch.zeros_like(head)
        tensors = (self.degrees, self.hidden, soft, *gradient, for_layer, for_head)
        kernels.assign_back(inputs.numpy(), head.numpy(), k, _keys(keys, fits), *(tensor.numpy() for tensor in tensors))
        return inputs if layer is None else for_layer, for_head

    def adam(self, state: Tensor, step: int, rate: float, decay: float) -> None:
        # The kernel behind torch.optim.Adam(fused=True), which itself takes over a second to import.
        options = {"beta1": BETAS[0], "beta2": BETAS[1], "eps": EPSILON, "amsgrad": False, "maximize": False}
        count = [torch.tensor(float(step))]
        torch._fused_adam_(*([row] for row in state.unbind()), [], count, lr=rate, weight_decay=decay, **options)  # type: ignore

    @cached_property
    def _normalized(self) -> NDArray[np.float32]:
        degrees = self.degrees.numpy().ravel()
        scale = np.maximum(degrees, 1) ** np.float32(-0.5)
        return np.repeat(scale, degrees.astype(np.int64)) * scale[self.columns]

    @cached_property
    def _feature_matrices(self) -> list[tuple[Any, Any]]:
        """Each fit's X and Xᵀ, dense or sparse."""
        matrices: list[tuple[Any, Any]] = []
        for graph in self.graphs:
            features = graph.need_features("DMoN")
            (n, d), present = features.shape, np.flatnonzero(features != 0)
            if len(present) > _SPARSE_BELOW * features.size:
                dense = np.pad(features.astype(np.float32), [(0, 0), (0, padded(d, self.alignment) - d)])
                matrices.append((dense, dense.T))
            else:
                entries, starts = (
                    features.ravel()[present].astype(np.float32),
                    present.searchsorted(np.arange(n + 1) * d),
                )
                compressed = sparse.csr_array((entries, present % d, starts), shape=(n, padded(d, self.alignment)))
                matrices.append((_Compressed.of(compressed), _Compressed.of(compressed.T.tocsr())))
        return matrices


class _Compressed(NamedTuple):
    """A CSR matrix with the unsigned indices that spare the kernels a check for negative ones."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    entries: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "_Compressed":
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)


def _products(matrices: list[Any], values: Tensor, rows: int) -> Tensor:
    out = torch.empty(len(matrices), rows, values.shape[2])
    for matrix, right, product in zip(matrices, values.numpy(), out.numpy(), strict=True):
        if not isinstance(matrix, _Compressed):
            np.dot(matrix, right, product)
        elif len(matrix.entries) > _PACKED_FROM * rows and not values.shape[2] % 64:
            kernels.packed_sparse_product(*matrix, right, product)
        else:
            kernels.sparse_product(*matrix, right, product)
    return out


def _rows(stack: Tensor) -> NDArray[np.float32]:
    return stack.view(-1, stack.shape[2]).numpy()


def _zeros(*shape: int) -> NDArray[np.float32]:
    return np.zeros(shape, np.float32)


def _keys(keys: Tensor | None, fits: int) -> NDArray[np.int64]:
    return np.full(fits, -1) if keys is None else keys.numpy()
