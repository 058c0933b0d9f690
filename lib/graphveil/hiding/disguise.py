"""Which members get new features, and which ones."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph
from graphveil.hiding.fcom_dice import fcom_dice
from graphveil.hiding.group import Group
from graphveil.hiding.hosts import Hosts, structure_of
from graphveil.hiding.placement import Placement
from graphveil.hiding.rows import row_maker

_FEWEST_DONORS, _MOST_DONORS = 8, 128
_DRAWS, _ORDINARY = 16, 0.8  # Rows drawn for a member, and the oddness up to which one is as good as another.


def row_allowance(group: Group, feature_rows: int | None, n_edits: int, seed: int | None) -> int:
    """How many rows may change."""
    graph, size = group.graph, len(group.members)
    if feature_rows is not None and (not isinstance(feature_rows, Integral) or feature_rows < 0):
        raise ValueError(f"feature_rows must be a whole number from 0 up, not {feature_rows!r}")
    if graph.features is None:
        return 0
    if feature_rows is not None:
        return int(feature_rows)
    labelled = graph if graph.communities is not None else graph.with_communities(structure_of(graph))
    theirs = fcom_dice(labelled, group.members, n_edits=n_edits, seed=seed)
    expected = size * (1 - (1 - 1 / size) ** (n_edits - n_edits // 2))
    return min(len(np.unique(theirs.nodes)), round(expected))


def disguise(
    group: Group,
    hosts: Hosts,
    placement: Placement,
    cut: NDArray[np.int64],
    joined: NDArray[np.int64],
    count: int,
    random: np.random.Generator,
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    """Up to ``count`` members, as positions, and their new rows: first the leavers, then the core by falling degree.

    Each gets the first of several rows drawn from its host that is about as like its new neighbours as real rows
    are like theirs. Taking the best fit instead would leave rows suspiciously near the host's centroid.
    """
    graph, (order, leaves, host, _) = group.graph, placement
    if not count:
        return np.empty(0, np.int64), np.empty((0, 0))
    core = np.flatnonzero(~leaves)
    chosen = np.append(order[: leaves.sum()], core[np.argsort(-graph.degrees[group.members[core]])])[:count]
    maker = row_maker(graph)
    friends = hosts.inside - Graph(cut, n_nodes=len(host)).to_scipy()
    outward = hosts.outward + sparse.csr_array((np.ones(len(joined), np.float32), joined.T), hosts.outward.shape)
    from_outside, degrees = outward @ maker.features, np.maximum(friends.sum(axis=1) + outward.sum(axis=1), 1)
    rows = maker.features[group.members]
    rows[chosen] = hosts.centroids[host[chosen]]  # What its neighbours expect of a row that is not drawn yet.

    moved, taken = [], set[int]()
    for each in np.unique(host[chosen]):
        donors = random.permutation(hosts.residents[each])[:_MOST_DONORS]
        donors = np.append(donors, random.choice(group.outsiders, max(_FEWEST_DONORS - len(donors), 0)))
        draw = maker.like(donors, random)
        for member in chosen[host[chosen] == each]:
            near = friends.indices[friends.indptr[member] : friends.indptr[member + 1]]
            options, around = draw(_DRAWS), (from_outside[member] + rows[near].sum(axis=0)) / degrees[member]
            ranked = options[np.argsort(np.maximum(maker.oddness(options, around), _ORDINARY), kind="stable")]
            row = next((option for option in ranked if maker.claim(option, taken)), None)
            rows[member] = maker.features[group.members[member]] if row is None else row
            if (rows[member] != maker.features[group.members[member]]).any():
                moved.append(member)
    return np.array(moved, np.int64), rows[moved]
