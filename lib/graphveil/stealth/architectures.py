"""The poster's six classifiers, as two PyG layers each. A new one is a line in ``ARCHITECTURES``."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import ChebConv, GATConv, GCNConv, GraphConv, Linear, SAGEConv

from graphveil.graph import Graph
from graphveil.stealth.matrices import is_binary, normalized_adjacency

WIDTH, DROPOUT, LEAST_SIMILARITY = 16, 0.5, 0.01
Wiring = tuple[Tensor, ...]  # What a layer takes after the features: an edge index, and perhaps weights.


def wiring(edges: Any, *weights: NDArray) -> Wiring:
    return torch.as_tensor(np.array(edges, np.int64)), *(torch.as_tensor(w, dtype=torch.float32) for w in weights)


def _plain(graph: Graph, _: Any) -> Wiring:
    return wiring(graph.to_scipy().nonzero()[::-1])


def _mean(graph: Graph, _: Any) -> Wiring:
    targets, sources = graph.to_scipy().nonzero()
    return wiring((sources, targets), 1 / graph.degrees[targets])


def _normalized(graph: Graph, _: Any) -> Wiring:
    matrix = normalized_adjacency(graph).tocoo()
    return wiring(matrix.coords[::-1], matrix.data)


def _purified(graph: Graph, features: Any) -> Wiring:
    """Without the edges whose ends are unlike (Wu et al. 2019): by Jaccard's index, or the cosine if not binary."""
    if graph.features is None:
        raise ValueError("GCN-Jaccard needs node features, and this graph has none")
    low, high = graph.edges.T
    shared = (features[low] * features[high]).sum(axis=1)
    squares = (features * features).sum(axis=1)
    whole = squares[low] + squares[high] - shared if is_binary(features) else np.sqrt(squares[low] * squares[high])
    alike = (shared > 0) & (shared >= LEAST_SIMILARITY * whole)
    return _normalized(Graph(graph.edges[alike], n_nodes=graph.n_nodes), features)


class Architecture(NamedTuple):
    layer: Callable[[int, int], nn.Module]
    wire: Callable[[Graph, Any], Wiring] = _plain
    sampled: bool = False  # Whether it trains on GraphSAINT's subgraphs.


_gcn = partial(GCNConv, normalize=False)
ARCHITECTURES = {
    "gcn": Architecture(_gcn, _normalized),
    "gat": Architecture(partial(GATConv, heads=2, concat=False, dropout=DROPOUT)),
    "graphsage": Architecture(SAGEConv),
    "graphsaint": Architecture(GraphConv, _mean, sampled=True),
    "gcn_jaccard": Architecture(_gcn, _purified),
    "chebnet": Architecture(partial(ChebConv, K=2)),
}


class Classifier(nn.Module):
    """Two layers with ReLU and dropout between them. Features are a NumPy or SciPy matrix, or a tensor."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__()
        self.first = architecture.layer(features, WIDTH)
        self.second = architecture.layer(WIDTH, classes)
        self.maps = [f"{name}.weight" for name, part in self.first.named_modules() if isinstance(part, Linear)]

    def forward(self, features: Any, wires: Wiring) -> Tensor:
        # Several PyG layers pass whole feature rows along the edges and then map them. All are linear in the
        # features, so mapping first gives the same result, once each map is swapped for one that picks its columns.
        weights: list[Tensor] = [self.first.get_parameter(name) for name in self.maps]
        stacked = torch.cat(weights).T
        if sparse.issparse(features):
            mapped = _SparseProduct.apply(features, stacked)
        else:
            mapped = torch.as_tensor(features) @ stacked
        identity = torch.eye(mapped.shape[1], device=mapped.device)
        pickers = dict(zip(self.maps, identity.chunk(len(weights)), strict=True))
        hidden = torch.func.functional_call(self.first, pickers, (mapped, *wires)).relu()
        if self.training:
            hidden = hidden * (torch.rand_like(hidden) >= DROPOUT) / (1 - DROPOUT)
        return self.second(hidden, *wires)


class _SparseProduct(torch.autograd.Function):
    """PyTorch's own sparse product sorts the transposed matrix in every backward pass."""

    @staticmethod
    def forward(context: Any, matrix: Any, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ dense.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.matrix.T @ gradients[0].numpy())
