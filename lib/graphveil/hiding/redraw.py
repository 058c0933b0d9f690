"""Concealment with a bound: erase the members and some decoys, and put them back as look-alikes, or not at all."""

import numpy as np
from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.graph import Graph, checked_nodes
from graphveil.hiding.decoys import choose_decoys, sides_of
from graphveil.hiding.look_alikes import look_alikes


def redraw(graph: Graph, target: ArrayLike, decoys: int = 3, *, seed: int | None = None) -> Edits:
    """Erase all edges and rows of the members and of random decoys, and put each back as a look-alike of the rest.

    The edited graph depends only on the remaining graph, the set of redrawn nodes and the seed. So an adversary who
    spots every edit still cannot tell members from decoys: with d decoys for each member, its expected precision is at
    most 1 / (1 + d) and its F1 at most 2 / (2 + d), provided that ids and outside knowledge do not tell them apart.
    One fact of the original stays true: if every edge joins two sides, each node's side. Decoys are then on their
    member's side, and new edges keep to the sides.

    Publish the edited graph without its ``communities``, and never the edits.

    Args:
        target: node indices.
        decoys: how many other nodes are redrawn for each member. With 0 there is no bound.
        seed: fresh randomness when ``None``. The bound needs it to stay secret.

    >>> from graphveil import paper_lfr
    >>> graph = paper_lfr()
    >>> len(redraw(graph, range(10), decoys=3, seed=0).nodes)
    40
    """
    members = checked_nodes(target, graph)
    decoy_seed, drawing_seed = _seeds(seed)
    sides = sides_of(graph)
    redrawn = choose_decoys(graph.n_nodes, members, decoys, decoy_seed, strata=sides)
    return graph.edits_to(look_alikes(graph, redrawn, drawing_seed, sides).graph)


def omit(graph: Graph, target: ArrayLike, decoys: int = 3, *, seed: int | None = None) -> Edits:
    """Erase the nodes that :func:`redraw` would, and leave them without edges and with rows of zeros.

    The bound is the same, and no false edge is published. The erased nodes are plain to see, so an adversary reaches
    the bound, and without decoys finds the whole group.

    >>> omit(Graph([[0, 1], [1, 2], [2, 3]]), [0], decoys=0)
    Edits(removed=1, added=0, feature_rows=0)
    """
    members = checked_nodes(target, graph)
    decoy_seed, _ = _seeds(seed)
    erased = choose_decoys(graph.n_nodes, members, decoys, decoy_seed, strata=sides_of(graph))
    edges = graph.edges[~np.isin(graph.edges, erased).any(axis=1)]
    features = None
    if graph.features is not None:
        features = graph.features.copy()
        features[erased] = 0
    return graph.edits_to(Graph(edges, features, n_nodes=graph.n_nodes))


def _seeds(seed: int | None) -> list[np.random.SeedSequence]:
    """For the decoys and for the drawing. Fresh ones are unrelated, so that the drawing says nothing of the other."""
    return [np.random.SeedSequence(seed, spawn_key=(use,)) for use in range(2)]
