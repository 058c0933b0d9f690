"""The CPU backend. Each fit has its own sparse graph, so its result does not depend on its batch, bit for bit."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from graphveil.detection.engine import cpu_kernels as kernels
from graphveil.detection.engine.backend import BETAS, EPSILON, padded
from graphveil.detection.engine.cpu_features import FeatureMatrix, aligned
from graphveil.detection.engine.graphs import block_diagonal
from graphveil.detection.engine.lanes import WIDTH
from graphveil.detection.engine.objective import Assignment, LossGradient
from graphveil.edits import Edits
from graphveil.graph import Graph


class CpuBackend:
    """See :class:`graphveil.detection.engine.backend.Backend`."""

    device: ClassVar[str] = "cpu"
    alignment: ClassVar[int] = WIDTH

    def __init__(self, graph: Graph, edits: Sequence[Edits]) -> None:
        self.graphs = [graph.apply(each) if len(each) or len(each.nodes) else graph for each in edits]
        degrees, starts, columns = block_diagonal(self.graphs)
        self.degrees = torch.from_numpy(degrees)
        self.starts, self.columns = starts.astype(np.uint64), columns.astype(np.uint32)
        self.ones = np.broadcast_to(np.float32(1), len(self.columns))
        # Kept from step to step, because on a large graph new memory costs a page fault for every few rows.
        self.hidden, self.soft, self.linked = torch.empty(0), torch.empty(0), torch.empty(0)
        self.scratch: tuple[NDArray, ...] = ()
        self.matrices: list[FeatureMatrix] = []

    def features(self) -> Tensor:
        n, d = self.graphs[0].need_features("DMoN").shape
        stack = torch.zeros(len(self.graphs), n, padded(d, self.alignment))
        for fit, graph in enumerate(self.graphs):
            stack.numpy()[fit, :, :d] = graph.features
        return stack

    def map_features(self, weights: Tensor) -> Tensor:
        fits, columns, width = weights.shape
        if not self.matrices:
            self.matrices = [FeatureMatrix(graph.need_features("DMoN"), columns, width) for graph in self.graphs]
        out = torch.empty(fits, self.degrees.shape[1], width)
        for matrix, values, product in zip(self.matrices, weights.numpy(), out.numpy(), strict=True):
            matrix.multiply(values, product)
        return out

    def map_features_back(self, gradient: Tensor, out: Tensor) -> None:
        for matrix, values, product in zip(self.matrices, gradient.numpy(), out.numpy(), strict=True):
            matrix.multiply(values, product, transposed=True)

    def propagate(self, values: Tensor, normalized: bool = False) -> Tensor:
        out = torch.empty(values.shape) if normalized else self.linked.resize_(values.shape)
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
        self.soft.resize_(fits, n, width)
        result = Assignment(self.soft, torch.zeros(fits, width, width), torch.zeros(fits, width))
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
        if not self.scratch:
            width = head.shape[2]
            self.scratch = (aligned(kernels.BLOCK, width), aligned(kernels.BLOCK, channels), aligned(width, channels))
        tensors = (self.degrees, self.hidden, soft, *gradient, for_layer, for_head)
        arrays = [tensor.numpy() for tensor in tensors]
        kernels.assign_back(inputs.numpy(), head.numpy(), k, _keys(keys, fits), *arrays, self.scratch)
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


def _rows(stack: Tensor) -> NDArray[np.float32]:
    return stack.view(-1, stack.shape[2]).numpy()


def _zeros(*shape: int) -> NDArray[np.float32]:
    return np.zeros(shape, np.float32)


def _keys(keys: Tensor | None, fits: int) -> NDArray[np.int64]:
    return np.full(fits, -1) if keys is None else keys.numpy()
