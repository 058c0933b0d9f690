"""Fionda and Pirrò's deception score."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from graphveil.graph import Graph, checked_nodes


def deception_score(graph: Graph, labels: ArrayLike, target: ArrayLike) -> float:
    """How well a partition hides a target whose members can still reach each other, from 0 to 1.

    H = (1 − (components − 1) / (t − 1)) · (½ (1 − best recall) + ½ (1 − mean precision)). The components are those
    of the graph among the t members, and the mean is over the clusters that hold a member. Other forms are in use.

    >>> path = Graph([[0, 1], [1, 2], [2, 3]])
    >>> deception_score(path, [0, 0, 1, 1], [0, 1]), deception_score(path, [0, 0, 1, 1], [1, 2])
    (0.0, 0.5)
    """
    if np.shape(labels) != (graph.n_nodes,):
        raise ValueError(f"the score needs one label for each of the {graph.n_nodes} nodes, not {np.shape(labels)}")
    members = checked_nodes(target, graph)
    _, cluster, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    holders, shared = np.unique(cluster[members], return_counts=True)
    components = connected_components(graph.to_scipy()[members][:, members], return_labels=False)
    reach = 1 - (components - 1) / max(len(members) - 1, 1)
    return float(reach * (1 - shared.max() / len(members) / 2 - (shared / sizes[holders]).mean() / 2))
