"""GraphSAINT's random-walk sampler (Zeng et al. 2020). PyG's own needs the compiled ``torch-sparse`` package."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph

ROOT_SHARE, WALK_LENGTH = 0.25, 2


class Subgraph(NamedTuple):
    """The weights make a sum over the subgraph an unbiased estimate of the same sum over the graph."""

    nodes: NDArray[np.int64]
    edges: NDArray[np.int64]  # (2, e) sources and targets, as positions in ``nodes``.
    edge_weights: NDArray[np.float64]  # For the mean over a node's neighbours.
    node_weights: NDArray[np.float64]  # For the loss.


def subgraphs(graph: Graph, count: int, random: np.random.Generator) -> Iterator[Subgraph]:
    """Subgraphs induced by short walks from random roots, weighted by how often these draws hold each part."""
    adjacency = graph.to_scipy()
    n = graph.n_nodes
    targets, sources = adjacency.nonzero()
    drawn = np.zeros((count, n), bool)
    edge_counts = np.zeros(len(sources))
    for inside in drawn:
        walkers = random.integers(n, size=max(1, round(ROOT_SHARE * n)))
        inside[walkers] = True
        for _ in range(WALK_LENGTH):
            walkers = walkers[graph.degrees[walkers] > 0]
            walkers = adjacency.indices[adjacency.indptr[walkers] + random.integers(graph.degrees[walkers])]
            inside[walkers] = True
        edge_counts += inside[sources] & inside[targets]
    node_counts = drawn.sum(axis=0)
    weights = node_counts[targets] / (np.maximum(edge_counts, 1) * graph.degrees[targets])
    for inside in drawn:
        kept = inside[sources] & inside[targets]
        position = inside.cumsum() - 1
        edges = position[np.stack([sources[kept], targets[kept]])]
        yield Subgraph(np.flatnonzero(inside), edges, weights[kept], count / node_counts[inside])
