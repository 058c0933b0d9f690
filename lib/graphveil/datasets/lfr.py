"""LFR benchmark graphs whose mixing and degree are the ones asked for."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from graphveil.datasets.features import with_gaussian_features
from graphveil.datasets.switching import random_graph, twister
from graphveil.graph import Graph, nodes_by_label

MIXING_TOLERANCE, DEGREE_TOLERANCE = 0.02, 0.05
_ATTEMPTS, _MATCHING_ROUNDS = 20, 30


def lfr(
    n: int = 1000,
    mu: float = 0.3,
    sigma_c: float | None = 1.0,
    *,
    average_degree: float = 25,
    max_degree: int | None = None,
    min_community: int | None = None,
    max_community: int | None = None,
    degree_exponent: float = 2.0,
    community_exponent: float = 1.1,
    dimensions: int = 32,
    seed: int = 0,
) -> Graph:
    """An LFR graph (Lancichinetti, Fortunato and Radicchi 2008) with Gaussian features.

    The share of edges between communities is within 0.02 of ``mu`` and the mean degree within 5% of
    ``average_degree``, or a ``ValueError`` says what stands in the way.

    Args:
        sigma_c: the *standard deviation* of the communities' feature centroids, as in the paper's Eq. 8;
            ``None`` for no features.
        max_degree: by default four times the average, or as much as the communities can hold.
        min_community: by default a hundredth of the nodes, and at least 10.
        max_community: by default a tenth of the nodes, and at least twice the average degree.
    """
    if not isinstance(n, Integral):
        raise ValueError(f"n must be a whole number, not {n!r}")
    if not 0 <= mu <= 1:
        raise ValueError(f"mu must be from 0 to 1, not {mu}")
    if not 1 <= average_degree < n:
        raise ValueError(f"average_degree must be from 1 to below n = {n}, not {average_degree}")
    if sigma_c is not None and not sigma_c >= 0:
        raise ValueError(f"sigma_c must be a number from 0 up, not {sigma_c}")
    if max_community is None:
        max_community = min(n, max(n // 10, round(2 * average_degree), 2 * (min_community or 10)))
    if min_community is None:
        min_community = min(max(10, n // 100), max_community)
    if not 2 <= min_community <= max_community <= n or -(-n // max_community) > n // min_community:
        raise ValueError(f"{n} nodes cannot be split into communities of {min_community} to {max_community} nodes")
    room = int((max_community - 1) / max(1 - mu, 1e-9))
    if average_degree > room:
        raise ValueError(
            f"average_degree {average_degree} at mu {mu} needs {(1 - mu) * average_degree:.0f} neighbours inside "
            f"a community, but max_community is {max_community}"
        )
    if max_degree is None:
        max_degree = min(round(4 * average_degree), n - 1, room)
    if not average_degree <= max_degree < n:
        raise ValueError(f"max_degree must be from average_degree = {average_degree} to {n - 1}, not {max_degree}")

    random = np.random.default_rng(seed)
    for _ in range(_ATTEMPTS):
        degrees = _degrees(n, average_degree, max_degree, degree_exponent, random)
        sizes = _sizes(n, min_community, max_community, community_exponent, random)
        graph = _wire(degrees, sizes, mu, random)
        degree = 2 * graph.n_edges / n
        mixing = np.mean(np.not_equal(*graph.membership[graph.edges.T])) if graph.n_edges else np.nan
        if abs(mixing - mu) <= MIXING_TOLERANCE and abs(degree / average_degree - 1) <= DEGREE_TOLERANCE:
            return graph if sigma_c is None else with_gaussian_features(graph, sigma_c**2, dimensions, seed)
        if abs(degree / average_degree - 1) > 4 * DEGREE_TOLERANCE or n > 100_000:
            break  # Another draw will not close a gap this wide, nor move a large graph's averages.
    raise ValueError(
        f"communities of {min_community} to {max_community} nodes cannot carry average_degree {average_degree} "
        f"with max_degree {max_degree} at mu {mu}: they gave degree {degree:.1f} and mixing {mixing:.2f}; "
        "change the community sizes or lower the degrees"
    )


def _power_law(quantiles: NDArray, low: float, high: float, exponent: float) -> NDArray[np.float64]:
    if exponent == 1:
        return low * (high / low) ** quantiles
    power = 1 - exponent
    return (low**power + quantiles * (high**power - low**power)) ** (1 / power)


def _round_fairly(values: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """Round each value up or down at random, keeping the total."""
    return np.diff(np.floor(np.cumsum(values) + random.random()), prepend=0).astype(np.int64)


def _degrees(n: int, average: float, high: int, exponent: float, random: np.random.Generator) -> NDArray[np.int64]:
    """Descending power-law degrees, from the lower bound that gives the average."""
    quantiles = (np.arange(n)[::-1] + random.random(n)) / n

    def excess(low: float) -> float:
        return _power_law(quantiles, low, high, exponent).mean() - average

    if excess(1) > 0:
        raise ValueError(f"degrees from 1 to max_degree {high} with exponent {exponent} average more than {average}")
    low = brentq(excess, 1, high) if excess(high) > 0 else high
    return np.sort(_round_fairly(_power_law(quantiles, low, high, exponent), random))[::-1]


def _sizes(n: int, low: int, high: int, exponent: float, random: np.random.Generator) -> NDArray[np.int64]:
    """Descending power-law sizes that sum to n."""
    sizes = _power_law(random.random(n // low), low, high + 1, exponent).astype(np.int64).clip(low, high)
    sizes = sizes[: max(int(np.abs(np.cumsum(sizes) - n).argmin()) + 1, -(-n // high))]
    gap = n - sizes.sum()
    slack = high - sizes if gap > 0 else sizes - low
    return np.sort(sizes + np.sign(gap) * random.multivariate_hypergeometric(slack, abs(gap)))[::-1]


def _wire(degrees: NDArray, sizes: NDArray, mu: float, random: np.random.Generator) -> Graph:
    """Seat each node in a community that can hold its inside edges, then draw the edges."""
    n = len(degrees)
    inside = _round_fairly((1 - mu) * degrees, random)
    seats = np.repeat(np.arange(len(sizes)), sizes)
    fitting = np.searchsorted(-sizes[seats], -inside)  # The seats in large enough communities come first.
    for node, (count, draw) in enumerate(zip(fitting.tolist(), random.random(n).tolist(), strict=True)):
        pick = node + int(draw * max(count - node, 0))
        seats[node], seats[pick] = seats[pick], seats[node]
    outside = degrees - inside
    inside = np.minimum(inside, sizes[seats] - 1)

    state = twister(int(random.integers(2**63)))
    edges = [nodes[random_graph(inside[nodes], state)] for nodes in nodes_by_label(seats)]
    wanted = round(sum(map(len, edges)) * mu / (1 - mu)) if inside.any() else outside.sum() // 2
    edges.append(_between(outside, seats, random)[:wanted])
    order = random.permutation(n)
    return Graph(order[np.concatenate(edges)], communities=seats[np.argsort(order)])


def _between(degrees: NDArray, communities: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """Match edge ends at random across communities, giving the ends of unusable pairs another turn."""
    n = len(degrees)
    ends = np.repeat(np.arange(n), degrees)
    codes = np.empty(0, np.int64)
    for _ in range(_MATCHING_ROUNDS):
        pairs = np.sort(random.permutation(ends)[: len(ends) // 2 * 2].reshape(-1, 2))
        drawn, first = np.unique(pairs[:, 0] * n + pairs[:, 1], return_index=True)
        usable = np.not_equal(*communities[pairs[first].T]) & (np.append(codes, -1)[codes.searchsorted(drawn)] != drawn)
        codes = np.insert(codes, codes.searchsorted(drawn[usable]), drawn[usable])
        ends = np.delete(pairs, first[usable], axis=0).ravel()
    return np.column_stack(np.divmod(random.permutation(codes), n))
