"""DMoN, MinCutPool and DiffPool in plain PyTorch. The first axis of every tensor counts independent fits."""

import torch
from torch import Tensor
from torch.linalg import matrix_norm, vector_norm

from graphveil.detection.engine.graphs import GraphBatch
from graphveil.detection.engine.settings import GnnSettings

Weights = dict[str, Tensor]
TINY = 1e-12  # Keeps a graph without edges from dividing by zero.
LOG_FLOOR = 1e-15  # PyG adds this before it takes the entropy's logarithm.


def soft_clusters(
    model: GnnSettings,
    weights: Weights,
    graphs: GraphBatch,
    kept: Tensor | None,
) -> Tensor:
    """S = softmax(dropout(head(SELU(ÂXW + b)))), of shape (fits, n, k)."""
    hidden = graphs.features
    for layer in range(model.layers):
        hidden = torch.selu(convolution(model, weights, graphs, hidden, layer))
    for name in ["mix", "out"][-model.head_layers :]:
        matrix, bias = weights[name][:, :-1], weights[name][:, -1:]
        hidden = torch.baddbmm(bias, hidden, matrix)
    logits = hidden if kept is None else 2 * hidden * kept  # Dropout keeps half.
    return logits.softmax(dim=2)


def convolution(
    model: GnnSettings,
    weights: Weights,
    graphs: GraphBatch,
    inputs: Tensor,
    layer: int,
) -> Tensor:
    """ÂHW + skip + b, where Â = D^-½ A D^-½ and H holds the inputs."""
    if model.skip == "channel":
        mapped = inputs @ weights[f"conv{layer}"]
        output = graphs.smooth(mapped) + weights[f"skip{layer}"] * mapped
    else:
        smoothed = graphs.smooth(inputs) if layer else graphs.smoothed_features
        output = smoothed @ weights[f"conv{layer}"]
    if model.skip == "matrix":
        output = output + inputs @ weights[f"skip{layer}"]
    return output + weights[f"bias{layer}"] if model.bias else output


def dmon_terms(soft: Tensor, graphs: GraphBatch) -> list[Tensor]:
    """Minus the modularity, (tr SᵀAS − ‖dᵀS‖² / 2m) / 2m; then collapse and orthogonality."""
    inside = (soft * graphs.neighbour_sum(soft)).sum(dim=(1, 2))
    cluster_volumes = (graphs.degrees * soft).sum(dim=1)
    expected = cluster_volumes.square().sum(dim=1) / graphs.volume
    modularity = (inside - expected) / graphs.volume
    return [-modularity, collapse(soft), orthogonality(soft)]


def collapse(soft: Tensor) -> Tensor:
    """√k / n · ‖1ᵀS‖ − 1, which is 0 for clusters of equal size."""
    _, n, k = soft.shape
    return k**0.5 / n * vector_norm(soft.sum(dim=1), dim=1) - 1


def orthogonality(soft: Tensor) -> Tensor:
    """‖SᵀS / ‖SᵀS‖ − I / √k‖, which is 0 for hard clusters of equal size."""
    k = soft.shape[2]
    gram = soft.mT @ soft
    ideal = torch.eye(k, device=soft.device) / k**0.5
    return matrix_norm(gram / matrix_norm(gram, keepdim=True) - ideal)


def mincut_terms(soft: Tensor, graphs: GraphBatch) -> list[Tensor]:
    """The relaxed normalised cut, −tr SᵀAS / tr SᵀDS, in place of the modularity."""
    inside = (soft * graphs.neighbour_sum(soft)).sum(dim=(1, 2))
    volume = (graphs.degrees * soft.square()).sum(dim=(1, 2))
    return [-inside / volume.clamp(min=TINY), collapse(soft), orthogonality(soft)]


def diffpool_terms(soft: Tensor, graphs: GraphBatch) -> list[Tensor]:
    """The link term, ‖A − SSᵀ‖ / ‖A‖, in place of the modularity; and last the mean entropy."""
    inside = (soft * graphs.neighbour_sum(soft)).sum(dim=(1, 2))
    squared_error = graphs.volume - 2 * inside + (soft.mT @ soft).square().sum(dim=(1, 2))
    link = (squared_error / graphs.volume).clamp(min=TINY).sqrt()
    entropy = -(soft * (soft + LOG_FLOOR).log()).sum(dim=2).mean(dim=1)
    return [link, collapse(soft), orthogonality(soft), entropy]


TERMS = {"dmon": dmon_terms, "mincut": mincut_terms, "diffpool": diffpool_terms}
