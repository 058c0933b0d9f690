"""Rows for added edges. Each edge copies all the rows of a *donor*, a true edge in similar surroundings.

So it is listed as often as a true edge, in as many directions, and with cells that agree with each other.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from graphveil.graph import Graph
from graphveil.release.tables import Tables, pair_codes, two_way, with_ends

MOST_DONORS = 20_000
NEAREST = 15  # An edge's donor is one of so many that are most like it.


def copied_rows(donors: Tables, added: NDArray[np.int64], graph: Graph, random: np.random.Generator) -> pd.DataFrame:
    """Edge rows for some (source, target) pairs of ``graph``, which is the edited graph on the nodes of ``donors``."""
    links = np.flatnonzero(donors.pairs[:, 0] != donors.pairs[:, 1])
    if not len(added):
        return donors.edges[:0]
    if not len(links):
        raise ValueError("no edge would remain for the added edges to imitate")
    codes = pair_codes(donors.pairs[links])
    by_pair = links[codes.argsort(kind="stable")]
    counts = np.unique(codes, return_counts=True)[1]
    starts = counts.cumsum() - counts

    offered = random.permutation(len(starts))[:MOST_DONORS]
    places = _surroundings(graph, np.concatenate([donors.pairs[by_pair[starts[offered]]], added]), random)
    rank = list(range(1, min(NEAREST, len(offered)) + 1))
    nearest = KDTree(places[: len(offered)]).query(places[len(offered) :], rank)[1]
    donor = offered[nearest[np.arange(len(added)), random.integers(len(rank), size=len(added))]]

    edge = np.repeat(np.arange(len(added)), counts[donor])
    first = starts[donor][edge]
    rows = by_pair[first + np.arange(len(edge)) - edge.searchsorted(edge)]
    against_the_first = donors.pairs[rows, 0] != donors.pairs[by_pair[first], 0]
    pairs = np.where(against_the_first[:, None], added[edge, ::-1], added[edge])
    return with_ends(donors.edges.iloc[rows], donors.layout, donors.ids, pairs)


def _surroundings(graph: Graph, pairs: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.float64]:
    """The ends' common neighbours and degrees on a log scale, blurred so that ties fall at random."""
    degrees = np.sort(graph.degrees[pairs], axis=1)
    jaccard = np.array(graph.to_igraph().similarity_jaccard(pairs=pairs.tolist(), loops=False))
    common = jaccard / (1 + jaccard) * degrees.sum(axis=1)
    places = np.log1p(np.column_stack([common, degrees]))
    return places + random.normal(0, 0.1, places.shape)


def directed(
    tables: Tables, added: NDArray[np.int64], model: NDArray[np.int64], random: np.random.Generator
) -> NDArray[np.int64]:
    """Added pairs as (source, target), by whatever rule the one-way edges of ``tables`` follow.

    The rules are: from one side to the other, in order of id, and free of cycles. Without one, the direction is drawn
    from the ends' in- and out-degrees. Node i sends and receives like the node ``model[i]``.
    """
    import igraph

    n = len(tables.ids)
    links = tables.pairs[tables.pairs[:, 0] != tables.pairs[:, 1]]
    arcs = links[~two_way(links)]
    sources, targets = arcs.T
    u, v = added.T

    by_id = tables.order.argsort()
    orders: list[NDArray] = [tables.sides, -tables.sides] if tables.sides.any() else []
    orders += [by_id, -by_id]
    order = next((each for each in orders if (each[sources] < each[targets]).all()), None)
    if order is None and (digraph := igraph.Graph(n, arcs, directed=True)).is_dag():
        order = np.argsort(digraph.topological_sorting())[model] + random.random(n)
    if order is not None:
        forward = order[u] < order[v]
    else:
        out, into = (np.bincount(end, minlength=n)[model] + 0.01 for end in (sources, targets))
        rising = (by_id[sources] < by_id[targets]).mean()
        usual = np.where(by_id[u] < by_id[v], rising, 1 - rising)
        odds = out[u] * into[v] * usual / (out[v] * into[u] * (1 - usual))
        forward = random.random(len(added)) < odds / (1 + odds)
    return np.where(forward[:, None], added, added[:, ::-1])
