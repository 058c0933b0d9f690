"""The Triton backend. The fits share one clean graph, and each adds a sparse correction for its own edits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from triton import OutOfResources, cdiv, next_power_of_2

from graphveil.detection.engine import cuda_kernels as kernels
from graphveil.detection.engine.backend import BETAS, SELU_FLOOR, SELU_SCALE, padded
from graphveil.detection.engine.graphs import stacked_features
from graphveil.detection.engine.objective import Assignment, LossGradient
from graphveil.edits import Edits
from graphveil.graph import Graph

HALF = torch.bfloat16
_SPARSE_TILE, _ADAM_BLOCK = 32, 1024
_DENSE_ABOVE, _DENSE_MAX_NODES = 0.01, 8192  # Tensor cores beat a sparse product from about this density.


class SparseRows:
    """A symmetric sparse matrix from one triangle's entries. Rows are sorted by length, so a program's are alike."""

    def __init__(self, pairs: Tensor, entries: Tensor) -> None:
        rows, order = pairs.T.flatten().sort(stable=True)
        self.columns, self.entries = pairs.flip(1).T.flatten()[order].int(), entries.repeat(2)[order]
        rows, lengths = rows.unique_consecutive(return_counts=True)
        order = lengths.argsort(descending=True, stable=True)
        self.rows, self.starts, self.lengths = (
            part[order].int() for part in (rows, lengths.cumsum(0) - lengths, lengths)
        )

    def add_product(self, values: Tensor, out: Tensor) -> None:
        if count := len(self.rows):
            width = values.shape[1]
            grid = (cdiv(count, _SPARSE_TILE) * cdiv(width, _SPARSE_TILE),)
            matrix = (self.rows, self.starts, self.lengths, self.columns, self.entries)
            kernels.add_sparse_product[grid](*matrix, values, out, count, width // 8, _SPARSE_TILE, _SPARSE_TILE)


class CudaBackend:
    """See :class:`graphveil.detection.engine.backend.Backend`."""

    device: ClassVar[str] = "cuda"
    alignment: ClassVar[int] = 8

    def __init__(self, graph: Graph, edits: Sequence[Edits]) -> None:
        self.graph, self.edits = graph, edits
        n, fits = graph.n_nodes, len(edits)
        pairs = self._send(np.concatenate([each.pairs for each in edits])) * fits
        pairs += self._owners([len(each) for each in edits])[:, None]
        signs = self._send(np.concatenate([each.adds for each in edits])) * 2.0 - 1
        self.correction = SparseRows(pairs, signs)
        degrees = self._send(graph.degrees).float().repeat_interleave(fits)
        self.degrees = degrees.index_add_(0, pairs.T.flatten(), signs.repeat(2)).view(n, fits).T.contiguous()
        self.scale = self.degrees.T.contiguous()[:, :, None].rsqrt().nan_to_num_(posinf=0)

        edges = self._send(graph.edges)
        self.clean: SparseRows | dict[torch.dtype, Tensor]
        if n <= _DENSE_MAX_NODES and 2 * graph.n_edges > _DENSE_ABOVE * n * n:
            # Aligned rows keep cuBLAS on its fast path.
            dense = torch.zeros(n, padded(n, self.alignment), device=self.device)
            dense[edges[:, 0], edges[:, 1]] = dense[edges[:, 1], edges[:, 0]] = 1
            self.clean = {dtype: dense.to(dtype)[:, :n] for dtype in (torch.float32, HALF)}
        else:
            self.clean = SparseRows(edges, torch.ones(len(edges), device=self.device))

    def features(self) -> Tensor:
        width = padded(self.graph.need_features("DMoN").shape[1], self.alignment)
        return stacked_features(self.graph, self.edits, self.device, width)

    def map_features(self, weights: Tensor) -> Tensor:
        return self._features @ weights

    def map_features_back(self, gradient: Tensor, out: Tensor) -> None:
        torch.bmm(self._features.mT, gradient, out=out)

    def propagate(self, values: Tensor, normalized: bool = False) -> Tensor:
        fits, n, width = values.shape
        wide = values.transpose(0, 1)
        wide = torch.mul(wide, self.scale, out=values.new_empty(wide.shape)) if normalized else wide.contiguous()
        if isinstance(self.clean, dict):
            out = self.clean[values.dtype] @ wide.view(n, -1)
        else:
            out = values.new_zeros(n, fits * width)
            self.clean.add_product(wide.view(n, -1), out)
        self.correction.add_product(wide.view(-1, width), out.view(-1, width))
        out = out.view(n, fits, width).transpose(0, 1)
        return torch.mul(out, self.scale.transpose(0, 1), out=values.new_empty(values.shape)) if normalized else out

    def selu_(self, values: Tensor) -> Tensor:
        return torch.selu_(values)

    def selu_back_(self, gradient: Tensor, hidden: Tensor) -> Tensor:
        return torch.ops.aten.elu_backward(gradient, SELU_FLOOR / SELU_SCALE, SELU_SCALE, 1, True, hidden)

    def pack(self, inputs: Tensor) -> Tensor:
        return inputs.to(HALF)

    def assign(self, inputs: Tensor, layer: Tensor | None, head: Tensor, k: int, keys: Tensor | None) -> Assignment:
        (fits, n, _), width = inputs.shape, head.shape[2]
        spans = cdiv(n, kernels.SPAN.value)
        soft = head.new_empty(n, fits, width, dtype=HALF)
        gram, volume = head.new_empty(spans, fits, width, width), head.new_empty(spans, fits, width)
        tensors = (inputs, layer, head, keys, self.degrees, soft, gram, volume)
        _launch(kernels.assign[fits, spans], *tensors, n, k, **_options(inputs, head, light_up_to=32))
        return Assignment(soft.transpose(0, 1), _total(gram), _total(volume))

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
        fits, n, _ = inputs.shape
        spans = cdiv(n, kernels.SPAN.value)
        for_layer = None if layer is None else layer.new_empty(spans, *layer.shape)
        for_head = head.new_empty(spans, *head.shape)
        tensors = (inputs, layer, head, keys, self.degrees, soft, *gradient, for_layer, for_head)
        _launch(kernels.assign_back[fits, spans], *tensors, n, **_options(inputs, head, light_up_to=16))
        return inputs if for_layer is None else _total(for_layer), _total(for_head)

    def adam(self, state: Tensor, step: int, rate: float, decay: float) -> None:
        count, (first, second) = state.shape[1], (1 - beta**step for beta in BETAS)
        kernels.adam[cdiv(count, _ADAM_BLOCK),](*state.unbind(), count, rate / first, 1 / second, decay, _ADAM_BLOCK)

    @cached_property
    def _features(self) -> Tensor:
        return self.features()

    def _send(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _owners(self, counts: list[int]) -> Tensor:
        """The fit behind each of the entries, when they are listed fit by fit."""
        return torch.repeat_interleave(self._send(np.array(counts)), output_size=sum(counts))


def _launch(kernel: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """Launch with as many tiles fetched ahead, up to three, as the card's shared memory holds.

    Triton refuses a kernel that is too large before it runs any of it. The arithmetic is the same at any depth.
    """
    for stages in (3, 2):
        with suppress(OutOfResources):
            kernel(*arguments, **options, STAGES=stages)
            return
    kernel(*arguments, **options, STAGES=1)


def _options(inputs: Tensor, head: Tensor, light_up_to: int) -> dict[str, Any]:
    sizes = {"D": inputs.shape[2], "H": head.shape[1] - 1, "K": head.shape[2]}
    tiles = {f"{name}_TILE": max(16, next_power_of_2(sizes[name])) for name in "DK"}
    # At 168 registers a multiprocessor holds three programs, not two. Larger tiles would spill.
    light = sizes["K"] <= light_up_to and sizes["D"] <= 32 and sizes["H"] <= 64
    return sizes | tiles | {"maxnreg": 168 if light else None}


def _total(parts: Tensor) -> Tensor:
    return parts[0] if len(parts) == 1 else parts.sum(dim=0)
