"""Clustering after link prediction has repaired the graph."""

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.graph import Graph


def repaired_leiden(graph: Graph, k: int, seed: int) -> NDArray[np.int32]:
    """Leiden, with each node's likeliest missing edges put in, and every edge weighted by how likely it is.

    An edge is as likely as its ends are similar, by their common neighbours. Edges that were added at random so count
    for little, and those that were removed from a dense group come back.
    """
    import igraph

    from graphveil.measures.wedges import wedges

    found = wedges(graph)
    node, neighbour = found.ends
    once = node < neighbour
    proposer, rank = found.similarity.nonzero()
    sources = np.concatenate([node[once], proposer])
    targets = np.concatenate([neighbour[once], found.strangers[proposer, rank]])
    weights = np.concatenate([found.strength[once], found.similarity[proposer, rank]])
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    return leiden(igraph.Graph(graph.n_nodes, pairs, edge_attrs={"weight": weights.tolist()}), seed)
