"""The LFR graphs behind the paper's numbers."""

import random
from contextlib import suppress
from functools import lru_cache, partial

import networkx as nx
import numpy as np
from networkx.generators import community as generators

from graphveil.datasets.features import with_gaussian_features
from graphveil.graph import Graph

NODES, MAX_COMMUNITY, DIMENSIONS, FEATURE_SEED = 1000, 100, 32, 7
AVERAGE_DEGREE, MAX_DEGREE, EXPONENTS = 25, 100, (2, 1.1)
MAX_SMALLEST = 85  # Larger communities hardly ever sum to 1,000 nodes.
_MIN_DEGREE, _ATTEMPTS = 11, 3000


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
    if min_community not in range(2, MAX_SMALLEST + 1):
        raise ValueError(f"min_community must be a whole number from 2 to {MAX_SMALLEST}, not {min_community}")
    graph = _structure(mu, int(min_community), paper_seed(mu, min_community) if graph_seed is None else graph_seed)
    return with_gaussian_features(graph, sigma_c, DIMENSIONS, FEATURE_SEED if feature_seed is None else feature_seed)


def paper_seed(mu: float, min_community: int) -> int:
    return {30: 25, 60: 7 if mu == 0.01 else 10}.get(min_community, 42)


@lru_cache(maxsize=64)
def _structure(mu: float, min_community: int, seed: int) -> Graph:
    # At a low mu, NetworkX fails on most seeds. The ones tried next lie far apart, so that no two seeds share one.
    hopeless = min_community < round(_MIN_DEGREE * (1 - mu)) - 1
    attempts = (seed + (attempt << 32) for attempt in range(0 if hopeless else _ATTEMPTS))
    for attempt in filter(partial(_can_seat, mu, min_community), attempts):
        with suppress(nx.ExceededMaxIterations):
            return _generate(mu, min_community, attempt)
    raise ValueError(
        f"NetworkX finds no LFR graph with mu {mu} and communities of {min_community} to {MAX_COMMUNITY} nodes; "
        f"its degrees start near {_MIN_DEGREE} and must fit inside them, so raise min_community or mu"
    )


def _generate(mu: float, min_community: int, seed: int) -> Graph:
    limits = {"max_degree": MAX_DEGREE, "min_community": min_community, "max_community": MAX_COMMUNITY}
    graph = nx.LFR_benchmark_graph(NODES, *EXPONENTS, mu, AVERAGE_DEGREE, seed=seed, **limits)
    communities = np.empty(NODES, np.int64)
    # The paper's labels are positions in CPython's iteration order over this set.
    for label, members in enumerate({frozenset(graph.nodes[node]["community"]) for node in graph}):
        communities[list(members)] = label
    return Graph(list(graph.edges), communities=communities)


def _can_seat(mu: float, min_community: int, seed: int) -> bool:
    """Whether the sizes that NetworkX draws from a seed can hold its degrees. It takes seconds to find out itself."""
    draw = partial(generators._powerlaw_sequence, max_iters=500, seed=random.Random(seed))
    low = generators._generate_min_degree(EXPONENTS[0], AVERAGE_DEGREE, MAX_DEGREE, 1e-7, 500)
    try:
        degrees = draw(EXPONENTS[0], low, MAX_DEGREE, lambda s: sum(s) % 2 == 0, lambda s: len(s) >= NODES)
        sizes = draw(EXPONENTS[1], min_community, MAX_COMMUNITY, lambda s: sum(s) == NODES, lambda s: sum(s) >= NODES)
    except nx.ExceededMaxIterations:
        return False
    return bool((np.sort(np.round(np.multiply(degrees, 1 - mu))) < np.sort(np.repeat(sizes, sizes))).all())
