"""Consensus clustering over Louvain runs, without an n × n matrix."""

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.classical import louvain
from graphveil.graph import Graph

MAX_PAIRS = 2_000_000
_MAX_ROUNDS = 10


def consensus_louvain(graph: Graph, runs: int = 50, tau: float = 0.3, seed: int = 0) -> NDArray[np.int64]:
    """The partition that repeated Louvain runs agree on (Lancichinetti and Fortunato 2012), largest cluster first.

    Nodes that share a cluster in at least ``tau`` of the runs are linked with that share as the weight, and the
    linked graph is clustered ``runs`` times again, until all runs agree or ten rounds have passed.

    Nodes that no run separates are merged first, which keeps the agreement graph small. If it would still pass
    two million pairs, only pairs joined by an edge of the graph are compared.
    """
    if runs < 1 or not 0 <= tau <= 1:
        raise ValueError(f"runs must be at least 1 and tau from 0 to 1, not {runs} and {tau}")
    random = np.random.default_rng(seed)
    current = graph.to_igraph()
    block = np.arange(graph.n_nodes)
    for _ in range(_MAX_ROUNDS):
        partitions = np.column_stack([louvain(current, run) for run in random.integers(2**63, size=runs)])
        votes, merged = np.unique(partitions, axis=0, return_inverse=True)
        block = merged[block]
        if (votes.max(axis=0) + 1 == len(votes)).all():
            break
        current = _agreement(votes, np.bincount(block), block[graph.edges], tau)
    clusters = votes[block, 0]
    _, first, sizes = np.unique(clusters, return_index=True, return_counts=True)
    return np.lexsort((first, -sizes)).argsort()[clusters]


def _agreement(votes: NDArray, sizes: NDArray, edges: NDArray, tau: float) -> igraph.Graph:
    """The weighted graph on blocks whose modularity equals that of the agreement graph on their nodes."""
    blocks, runs = votes.shape
    if max((np.bincount(run) ** 2).sum() for run in votes.T) <= 2 * MAX_PAIRS:
        columns = (votes + blocks * np.arange(runs)).ravel()
        ballots = sparse.csr_array((np.ones(votes.size, np.float32), (np.repeat(np.arange(blocks), runs), columns)))
        together = sparse.triu(ballots @ ballots.T, 1).tocoo()
        pairs = np.column_stack(together.coords)
        share = together.data / np.float64(runs)
    else:
        pairs = Graph(edges, n_nodes=blocks).edges
        share = sum(np.equal(*run[pairs.T]).astype(np.int32) for run in votes.T) / runs
    pairs, share = pairs[share >= tau], share[share >= tau]
    loops = np.flatnonzero(sizes > 1)
    weights = np.concatenate([share * sizes[pairs].prod(axis=1), sizes[loops] * (sizes[loops] - 1) / 2])
    linked = np.concatenate([pairs, np.column_stack([loops, loops])])
    return igraph.Graph(blocks, linked, edge_attrs={"weight": weights.tolist()})
