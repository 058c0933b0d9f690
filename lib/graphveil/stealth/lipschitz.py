"""How far edits can move a frozen GCN's embeddings, and how far they do."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from graphveil.graph import Graph
from graphveil.stealth.matrices import normalized_adjacency
from graphveil.stealth.victim import Victim

_LAYERS = 2


class Change(NamedTuple):
    """Frobenius norms of the change in the last layer's output, with E the change in Â and θ the layers' weights.

    Attributes:
        poster: √(d L) ‖E‖₂ ∏ ‖θ‖₂, as the poster has it, for d features and L layers. It takes no account of the
            features' size or of biases, so it can fail.
        guaranteed: (L ‖X‖_F ‖θ₁‖₂ + √n ‖b₁‖) ‖E‖₂ ‖θ₂‖₂, which holds for any features X and first bias b₁,
            because ‖Â‖₂ = 1 and ReLU stretches no distance.
    """

    measured: float
    poster: float
    guaranteed: float


def embedding_change(victim: Victim, edited: Graph) -> Change:
    """The change between the victim's own graph and one with other edges, beside two Lipschitz bounds on it."""
    graph = victim.task.graph
    if victim.architecture != "gcn":
        raise ValueError(f"the bounds are for a gcn, not a {victim.architecture}")
    if len(graph.edits_to(edited).nodes):
        raise ValueError("the bounds are for a change of edges, and this graph has other features too")
    shift = normalized_adjacency(edited) - normalized_adjacency(graph)
    start = np.random.default_rng(0).standard_normal(graph.n_nodes)
    size = abs(eigsh(shift, k=1, v0=start, tol=1e-8)[0][0]) if shift.nnz else 0.0
    first, second, bias = (
        np.linalg.norm(victim.classifier.get_parameter(name).detach().numpy(), 2)
        for name in ("first.lin.weight", "second.lin.weight", "first.bias")
    )
    features = np.linalg.norm(victim.features.data if sparse.issparse(victim.features) else victim.features)
    return Change(
        float(np.linalg.norm(victim.logits(edited) - victim.logits())),
        float(np.sqrt(victim.features.shape[1] * _LAYERS) * size * first * second),
        float((_LAYERS * features * first + np.sqrt(graph.n_nodes) * bias) * size * second),
    )
