"""The LFR graphs behind the paper's numbers."""

from functools import lru_cache

import networkx as nx
import numpy as np

from graphveil.data.features import with_gaussian_features
from graphveil.graph import Graph

NODES, MAX_COMMUNITY, DIMENSIONS, FEATURE_SEED = 1000, 100, 32, 7
_ATTEMPTS = 20


def paper_lfr(
    mu: float = 0.3,
    min_community: int = 10,
    sigma_c: float = 1.0,
    *,
    graph_seed: int | None = None,
    feature_seed: int | None = None,
) -> Graph:
    """One of the paper's graphs, edge for edge and feature for feature.

    The paper's grid has ``mu`` in 0.01, 0.1, …, 0.5 and ``min_community`` in 10, 30 and 60. Other values and
    seeds go through the same generator, NetworkX's, which overshoots: ``mu`` 0.3 mixes 0.43 of the edges, and
    the mean degree is about 36. :func:`lfr` delivers what is asked for.

    Args:
        sigma_c: the *variance* of the communities' feature centroids.
    """
    if not 0.01 <= mu <= 1:  # Below that, no community can hold the best-connected node.
        raise ValueError(f"mu must be from 0.01 to 1 for the paper's generator, not {mu}")
    if min_community not in range(2, MAX_COMMUNITY + 1):
        raise ValueError(f"min_community must be a whole number from 2 to {MAX_COMMUNITY}, not {min_community}")
    graph = _structure(mu, int(min_community), paper_seed(mu, min_community) if graph_seed is None else graph_seed)
    return with_gaussian_features(graph, sigma_c, DIMENSIONS, FEATURE_SEED if feature_seed is None else feature_seed)


def paper_seed(mu: float, min_community: int) -> int:
    return {30: 25, 60: 7 if mu == 0.01 else 10}.get(min_community, 42)


@lru_cache(maxsize=64)
def _structure(mu: float, min_community: int, seed: int) -> Graph:
    # NetworkX gives up on some draws. Later attempts lie far apart, so that no two seeds share one.
    for attempt in range(_ATTEMPTS):
        try:
            graph = nx.LFR_benchmark_graph(
                NODES,
                tau1=2,
                tau2=1.1,
                mu=mu,
                average_degree=25,
                max_degree=100,
                min_community=min_community,
                max_community=MAX_COMMUNITY,
                seed=seed + (attempt << 32),
            )
        except nx.ExceededMaxIterations:
            continue
        communities = np.empty(NODES, np.int64)
        # The paper's labels are positions in CPython's iteration order over this set.
        for label, members in enumerate({frozenset(graph.nodes[node]["community"]) for node in graph}):
            communities[list(members)] = label
        return Graph(list(graph.edges), communities=communities)
    raise ValueError(
        f"NetworkX found no LFR graph with mu {mu} and communities of {min_community} to {MAX_COMMUNITY} nodes "
        f"in {_ATTEMPTS} attempts; lower min_community or raise mu"
    )
