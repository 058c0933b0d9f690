"""Edited copies of one graph as a batch, in forms that every device can multiply by."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from graphveil.edits import Edits
from graphveil.graph import Graph


class GraphBatch:
    """The plain backend's graphs, on any PyTorch device."""

    def __init__(self, graph: Graph, edits: Sequence[Edits], device: str) -> None:
        rewired = [graph.apply(Edits(each.pairs, each.adds)) for each in edits]
        degrees, starts, columns = block_diagonal(rewired)
        self.starts = torch.tensor(starts[:-1], device=device)
        self.columns = torch.tensor(columns, dtype=torch.int64, device=device)
        self.degrees = torch.tensor(degrees, device=device)[:, :, None]  # (fits, n, 1)
        self.volume = self.degrees.sum(dim=(1, 2)).clamp(min=1)  # (fits,): 2m
        self.scale = self.degrees.clamp(min=1).rsqrt()
        self.features = stacked_features(graph, edits, device)

    def neighbour_sum(self, values: Tensor) -> Tensor:
        """A · values, for (fits, n, columns) values."""
        return _SymmetricProduct.apply(self.starts, self.columns, values)

    def smooth(self, values: Tensor) -> Tensor:
        """D^-½ A D^-½ · values."""
        return self.scale * self.neighbour_sum(self.scale * values)

    @cached_property
    def smoothed_features(self) -> Tensor:
        return self.smooth(self.features)


class _SymmetricProduct(torch.autograd.Function):
    """A sparse product as a sum of bags of rows, since Apple's MPS has no CSR tensors. It needs no atomic additions."""

    @staticmethod
    def forward(context: Any, starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
        context.matrix = (starts, columns)
        rows = values.detach().flatten(end_dim=1).contiguous()
        return torch.nn.functional.embedding_bag(columns, rows, starts, mode="sum").view(values.shape)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _SymmetricProduct.apply(*context.matrix, gradients[0])


def block_diagonal(graphs: Sequence[Graph]) -> tuple[NDArray[np.float32], NDArray, NDArray]:
    """The graphs' (fits, n) degrees; and the CSR row starts and columns of one matrix that holds them all."""
    degrees = np.stack([graph.degrees for graph in graphs])
    columns = [graph.to_scipy().indices + fit * graph.n_nodes for fit, graph in enumerate(graphs)]
    return degrees.astype(np.float32), np.append(0, degrees.cumsum()), np.concatenate(columns)


def stacked_features(graph: Graph, edits: Sequence[Edits], device: str, width: int | None = None) -> Tensor:
    """Each fit's X as (fits, n, d), with zero columns up to ``width``. The clean rows travel to the device once."""
    clean = graph.need_features("DMoN")
    n, d = clean.shape
    stack = torch.zeros(len(edits), n, width or d, device=device)
    stack[:, :, :d] = torch.tensor(clean.astype(np.float32, copy=False), device=device)
    changes = [(fit, *each.rewritten) for fit, each in enumerate(edits) if len(each.nodes)]
    if changes:
        places = np.concatenate([fit * n + nodes for fit, nodes, _ in changes])
        rows = np.concatenate([rows for _, _, rows in changes], dtype=np.float32)
        stack.flatten(end_dim=1)[torch.tensor(places, device=device), :d] = torch.tensor(rows, device=device)
    return stack
