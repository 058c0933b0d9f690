"""Experimental controls. They explain a result; they are not ways to protect anyone."""

from typing import Any

import numpy as np

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.fcom_dice import fcom_dice


def fcom_edges(*args: Any, **options: Any) -> Edits:
    """FCom-DICE's edge changes without its feature changes."""
    edits = fcom_dice(*args, **options)
    return Edits(edits.pairs, edits.adds)


def fcom_features(*args: Any, **options: Any) -> Edits:
    """FCom-DICE's feature changes without its edge changes."""
    nodes, rows = fcom_dice(*args, **options).rewritten
    return Edits(nodes=nodes, rows=rows, steps=np.zeros_like(nodes))


def renumbered(graph: Graph, *_args: Any, **_options: Any) -> Edits:
    """No concealment, but the edges' nodes renumbered by first appearance while features and labels stay put.

    That is what building a graph from an edge list does when nothing maps the nodes back.
    """
    seen, first = np.unique(graph.edges, return_index=True)
    number = np.zeros(graph.n_nodes, np.int64)
    number[seen[first.argsort()]] = np.arange(len(seen))
    edges_only = graph.with_features(None)
    return edges_only.edits_to(Graph(number[graph.edges], n_nodes=graph.n_nodes))
