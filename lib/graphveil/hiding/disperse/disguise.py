"""Which members get new features, and which ones."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.hiding.disperse.descent import optimise_rows
from graphveil.hiding.disperse.hosts import Hosts, structure_of
from graphveil.hiding.disperse.rewiring import Rewiring
from graphveil.hiding.disperse.rows import row_maker
from graphveil.hiding.disperse.surrogate import projection_of, unit
from graphveil.hiding.fcom_dice import fcom_dice
from graphveil.hiding.group import Group

_FEWEST_DONORS, _MOST_DONORS = 8, 128
_DRAWS = 16  # Rows drawn for a member.
_HEADING = 6  # The standard deviations of unusual distance that a cosine of 1 with the wanted shift is worth.


def row_allowance(group: Group, feature_rows: int | None, n_edits: int, seed: int | None) -> int:
    """How many rows may change."""
    graph = group.graph
    size = len(group.members)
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
    group: Group, hosts: Hosts, rewiring: Rewiring, exposure: float, count: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    """Up to ``count`` members, as positions, and their new rows. Those who weigh most in the others' view go first.

    Of several rows drawn, each gets one that heads along its shift and lies as far from the host's centroid as some
    real row does. Taking the nearest to the target would leave rows suspiciously near the centroid and each other.
    """
    graph, members = group.graph, group.members
    placement, cut, joined = rewiring
    if not count:
        return np.empty(0, np.int64), np.empty((0, 0))
    friends = hosts.friends(cut)
    member, friend = friends.nonzero()
    ends = np.vstack([joined, np.column_stack([member, members[friend]])]).T
    around = hosts.outward + sparse.csr_array((np.ones(ends.shape[1], np.float32), ends), hosts.outward.shape)
    degrees = graph.degrees + np.bincount(joined[:, 1], minlength=graph.n_nodes)
    degrees[members] = np.diff(around.indptr)
    chosen = np.argsort(-friends.sum(axis=1) / np.sqrt(degrees[members] + 1), kind="stable")[:count]
    host, shifts = optimise_rows(hosts, around, degrees, chosen, placement.host[chosen], exposure, random)

    maker = row_maker(graph)
    projection = projection_of(hosts)
    moved, rows = [], []
    taken: set[int] = set()
    for each in np.unique(host):
        donors = random.permutation(hosts.residents[each])[:_MOST_DONORS]
        donors = np.append(donors, random.choice(group.outsiders, max(_FEWEST_DONORS - len(donors), 0)))
        draw = maker.like(donors, random)
        offsets = projection.points[donors] - projection.points[donors].mean(axis=0)
        for member, shift in zip(chosen[host == each], shifts[host == each], strict=True):
            options = draw(_DRAWS, np.linalg.norm(shift) * unit(offsets @ shift))
            apart = (options - hosts.centroids[each]) @ projection.basis
            unusual = np.abs(np.linalg.norm(apart, axis=1) - np.linalg.norm(random.choice(offsets)))
            heading = _HEADING * projection.spread * unit(apart) @ unit(shift)
            ranked = options[np.argsort(unusual - heading)]
            row = next((option for option in ranked if maker.claim(option, taken)), None)
            if row is not None and (row != maker.features[members[member]]).any():
                moved.append(member)
                rows.append(row)
    return np.array(moved, np.int64), np.array(rows).reshape(len(moved), maker.features.shape[1])
