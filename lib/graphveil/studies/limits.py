"""Variants of a trial that drop one of the paper's assumptions: free feature edits, ideal features, full knowledge."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.disperse.method import disperse

STANDARD = "standard"
ROW_SHARES = {"no_rows": 0.0, "quarter_rows": 0.25, "half_rows": 0.5}
FEATURES: dict[str, Callable[[NDArray, np.random.Generator], NDArray]] = {
    "binary": lambda x, _: x > np.quantile(x, 0.85),
    "counts": lambda x, random: random.poisson(np.exp(x / x.std() - 1)),
    "unaligned": lambda x, random: random.permutation(x),
}
VARIANTS = (*ROW_SHARES, *FEATURES, "neighbourhood")


def varied(graph: Graph, variant: str) -> Graph:
    """The graph with its Gaussian features thresholded, turned into counts, or dealt out to other nodes."""
    if variant not in FEATURES:
        return graph
    return graph.with_features(FEATURES[variant](graph.need_features(variant), np.random.default_rng(0)))


def disperse_without(variant: str, graph: Graph, members: NDArray[np.int64], budget: float | None, seed: int) -> Edits:
    """Disperse with its feature rows rationed, on a :func:`varied` graph, or knowing only the neighbourhood."""
    if variant in ROW_SHARES:
        return disperse(graph, members, budget, feature_rows=int(ROW_SHARES[variant] * len(members)), seed=seed)
    if variant in FEATURES:
        return disperse(graph, members, budget, seed=seed)
    # The defender sees the members, their neighbours, and the edges and features of those; and no communities.
    adjacency = graph.to_scipy()
    known = np.union1d(members, adjacency[members].indices)
    seen = Graph.from_scipy(adjacency[known][:, known], None if graph.features is None else graph.features[known])
    edits = disperse(seen, known.searchsorted(members), budget, seed=seed)
    return replace(edits, pairs=known[edits.pairs], nodes=known[edits.nodes])
