"""What an edit changed, and how far it moved the rest of the graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.measures.scores import ecs, modularity


class Cost(NamedTuple):
    """The modularities are those of Leiden's partition of each graph, and NaN without edges."""

    edges_removed: int
    edges_added: int
    feature_rows: int
    degree_shift: float  # The mean change in a member's degree, up or down.
    degree_distance: float  # The Kolmogorov–Smirnov distance between the two degree distributions.
    modularity_before: float
    modularity_after: float
    ecs_outside: float  # How well Leiden's partitions of the other nodes agree, before and after.


def cost_of(before: Graph, after: Graph, members: NDArray[np.int64], old: NDArray, new: NDArray) -> Cost:
    """``old`` and ``new`` are partitions of the two graphs."""
    edits = before.edits_to(after)
    outside = np.delete(np.arange(before.n_nodes), members)
    top = max(before.degrees.max(), after.degrees.max()) + 1
    gap = np.bincount(before.degrees, minlength=top) - np.bincount(after.degrees, minlength=top)
    return Cost(
        edges_removed=len(edits.removed),
        edges_added=len(edits.added),
        feature_rows=len(edits.nodes),
        degree_shift=float(np.abs(after.degrees - before.degrees)[members].mean()),
        degree_distance=float(np.abs(gap.cumsum()).max() / before.n_nodes),
        modularity_before=modularity(before, old) if before.n_edges else np.nan,
        modularity_after=modularity(after, new) if after.n_edges else np.nan,
        ecs_outside=ecs(old[outside], new[outside]),
    )
