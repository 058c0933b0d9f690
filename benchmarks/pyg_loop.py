"""The baseline: one trial at a time, edited in NetworkX and trained with PyG's modules."""

import random
import time
import warnings
from collections.abc import Callable

import networkx as nx
import torch
from torch import Tensor
from torch_geometric.nn import DMoNPooling, GCNConv
from torch_geometric.utils import to_dense_adj, to_torch_csr_tensor, to_undirected

import graphveil as gv

WARM_UP_STEPS = 2
TIMED_STEPS = {"cpu": 12, "cuda": 100, "mps": 50}  # All steps cost the same, so these stand for the rest.


def networkx_dice(graph: nx.Graph, target: list[int], budget: float, seed: int) -> nx.Graph:
    """Algorithm 1, line by line."""
    draw, edited, members = random.Random(seed), graph.copy(), set(target)
    inside = list(graph.subgraph(members).edges)
    edits = round(budget * len(inside))
    edited.remove_edges_from(draw.sample(inside, edits // 2))
    candidates = [(u, v) for u in target for v in graph if v not in members and not graph.has_edge(u, v)]
    edited.add_edges_from(draw.sample(candidates, edits - edits // 2))
    return edited


class Model(torch.nn.Module):
    def __init__(self, settings: gv.DMoN, n_features: int, cached: bool) -> None:
        super().__init__()
        widths = [n_features] + [settings.hidden] * (settings.layers - 1)
        options = {"add_self_loops": False, "bias": settings.bias, "cached": cached}
        self.convs = torch.nn.ModuleList(GCNConv(width, settings.hidden, **options) for width in widths)
        self.skips = torch.nn.Parameter(torch.full((settings.layers, settings.hidden), 0.1))
        self.pool = DMoNPooling([settings.hidden] * 2, settings.k, dropout=0.5)
        self.skip, self.mapped = settings.skip == "channel", torch.empty(0)
        for conv in self.convs:  # The skip reuses the product that the convolution has just made.
            conv.lin.register_forward_hook(lambda _module, _inputs, output: setattr(self, "mapped", output))

    def forward(self, x: Tensor, edges: Tensor, adjacency: Tensor) -> tuple[Tensor, Tensor]:
        for layer, conv in enumerate(self.convs):
            x = conv(x, edges)
            x = torch.selu(x + self.skips[layer] * self.mapped if self.skip else x)
        soft, _, _, modularity, orthogonality, collapse = self.pool(x, adjacency)
        return soft[0], modularity + orthogonality + collapse


def clock_for(device: str) -> Callable[[], float]:
    """CPU time; or for a GPU, wall time once it has finished its work."""

    def when_idle() -> float:
        torch.get_device_module(device).synchronize()
        return time.perf_counter()

    return time.process_time if device == "cpu" else when_idle


def trial_seconds(graph: gv.Graph, settings: gv.DMoN, label: int, tuned: bool, device: str) -> float:
    """The seconds of one whole trial, from its edits, its scores and some of its steps.

    The authors' way convolves over an edge index and builds the dense adjacency at each step. The tuned way
    caches the normalisation, multiplies in CSR form, and builds the dense matrix once.
    """
    with warnings.catch_warnings(action="ignore"):  # PyTorch calls its CSR tensors beta.
        _timed(graph, settings, label, tuned, device, WARM_UP_STEPS)
        once, per_step = _timed(graph, settings, label, tuned, device, TIMED_STEPS[device])
    return once + (settings.steps - 1) * per_step


def _timed(graph: gv.Graph, settings: gv.DMoN, label: int, tuned: bool, device: str, steps: int) -> tuple[float, float]:
    """The seconds of a trial with one step, and those of each further step."""
    clock, target, n = clock_for(device), graph.members(label), graph.n_nodes
    clean = graph.with_features(None).to_networkx()
    x = torch.tensor(graph.features.astype("float32"), device=device)
    start = clock()
    edited = networkx_dice(clean, target.tolist(), 0.5, seed=0)
    index = to_undirected(torch.tensor(list(edited.edges), device=device).T)
    edges = to_torch_csr_tensor(index, size=(n, n)) if tuned else index
    dense = to_dense_adj(index, max_num_nodes=n) if tuned else None
    model = Model(settings, x.shape[1], cached=tuned).to(device)
    optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay)

    def forward() -> tuple[Tensor, Tensor]:
        return model(x, edges, dense if tuned else to_dense_adj(index, max_num_nodes=n))

    def step() -> None:
        optimiser.zero_grad()
        forward()[1].backward()
        optimiser.step()

    step()  # The first also fills the caches.
    first = clock()
    for _ in range(steps):
        step()
    training = clock() - first
    model.eval()
    labels = forward()[0].argmax(dim=1).cpu().numpy()
    gv.m1(labels, target)
    gv.m2(labels, target)
    gv.ecs(graph.communities, labels)
    return clock() - start - training, training / steps
