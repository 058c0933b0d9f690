"""DMoN from PyG's own modules and autograd, for the engine to be held to."""

import torch
from torch_geometric.nn import DMoNPooling, GCNConv
from torch_geometric.utils import to_dense_adj

from graphveil.detection.engine.randomness import random_word


class Mask(torch.nn.Module):
    """Runs the head, then drops the logits that the engine drops for a key."""

    def __init__(self, head):
        super().__init__()
        self.head, self.key = head, None

    def forward(self, x):
        logits = self.head(x)
        if self.key is None:
            return logits
        n, k = logits.shape[1:]
        j = torch.arange(k)
        words = random_word(self.key, torch.arange(n)[:, None] * -(-k // 32) + j // 32)
        return logits * 2 * ((words >> (j % 32)) & 1)


class Reference(torch.nn.Module):
    """One fit, started from the engine's weights. ``slots`` pairs each parameter with its place in them."""

    def __init__(self, model, graph, weights, fit):
        super().__init__()
        self.model, self.data, self.fit = model, graph.to_pyg(), fit
        widths = [graph.features.shape[1]] + [model.hidden] * model.layers
        self.convs = torch.nn.ModuleList(
            GCNConv(width, model.hidden, add_self_loops=False, bias=model.bias) for width in widths[:-1]
        )
        self.skips = torch.nn.ParameterList()
        self.pool = DMoNPooling([model.hidden] * model.head_layers, model.k)
        self.slots = []
        for i, conv in enumerate(self.convs):
            self.slots.append((conv.lin.weight, f"conv{i}", lambda w, rows=widths[i]: w[:rows].T))
            if model.bias:
                self.slots.append((conv.bias, f"bias{i}", lambda w: w[0]))
            if model.skip != "none":
                self.skips.append(torch.empty(widths[i] if model.skip == "matrix" else 1, model.hidden))
                self.slots.append((self.skips[i], f"skip{i}", lambda w, rows=widths[i]: w[:rows]))
        for linear, name in zip(self.pool.mlp.lins, ["mix", "out"][-model.head_layers :], strict=True):
            self.slots.append((linear.weight, name, lambda w, c=linear.out_channels: w[:-1, :c].T))
            self.slots.append((linear.bias, name, lambda w, c=linear.out_channels: w[-1, :c]))
        self.pool.mlp = Mask(self.pool.mlp)
        for parameter, _, value in self.paired(weights):
            parameter.data.copy_(value)

    def paired(self, tensors):
        return [(parameter, name, pick(tensors[name][self.fit].detach().cpu())) for parameter, name, pick in self.slots]

    def forward(self, key=None):
        """The soft assignments, the three terms in the engine's order, and the loss."""
        x, model = self.data.x, self.model
        for i, conv in enumerate(self.convs):
            z = conv(x, self.data.edge_index)
            if model.skip != "none":
                z = z + (x @ self.skips[i] if model.skip == "matrix" else conv.lin(x) * self.skips[i])
            x = torch.selu(z)
        self.pool.mlp.key = key
        soft, _, _, modularity, orthogonality, collapse = self.pool(
            x, to_dense_adj(self.data.edge_index, max_num_nodes=len(x))
        )
        loss = modularity + model.collapse * collapse + model.orthogonality * orthogonality
        return soft[0], torch.stack([modularity, collapse, orthogonality]), loss
