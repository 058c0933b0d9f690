"""The edge changes that carry out a placement."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.hiding.disperse.hosts import Hosts, neighbours
from graphveil.hiding.disperse.placement import Placement
from graphveil.hiding.group import Group

# What makes a resident a likelier new neighbour, in log odds.
_TRIANGLE = 8
_TYPICAL = 1.5
_LOW_DEGREE = 5
_OVERLOADED = 20  # This one makes it less likely.
_CORE = -0.7  # How far the core shares a leaver's taste for typical residents of low degree.
_MOST_GAINED = 0.6  # New edges, for each that a resident has in its host, from which it is overloaded.
_LEAST_WANTED = 0.05  # New edges that a leaver wants even when deletions have paid for its move, for each that it has.


class Rewiring(NamedTuple):
    placement: Placement
    cut: NDArray[np.int64]  # See cuts.
    joined: NDArray[np.int64]  # See links.

    def flips(self, members: NDArray[np.int64]) -> Edits:
        return Edits.of(members[self.cut], np.column_stack([members[self.joined[:, 0]], self.joined[:, 1]]))


def cuts(group: Group, placement: Placement, count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """(count, 2) members to unlink, as positions, the one who leaves earlier first.

    Edges from a leaver to the core go first, then those between hosts, then the core's own, then those in one host.
    """
    ends = np.sort(placement.order.argsort()[group.members.searchsorted(group.inside)], axis=1)
    pairs = random.permutation(placement.order[ends])
    first, second = placement.leaves[pairs.T]
    rank = np.select([~first, ~second, np.not_equal(*placement.host[pairs.T])], [2, 0, 1], 3)
    return pairs[np.argsort(rank, kind="stable")[:count]]


def quotas(group: Group, hosts: Hosts, placement: Placement, cut: NDArray, count: int) -> NDArray[np.int64]:
    """How many edges each member adds, in proportion to the part of its need that deletions left unpaid."""
    size = len(group.members)
    _, leaves, host, need = placement
    shared = leaves[cut[:, 1]] / 2
    unpaid = need - np.bincount(cut[:, 0], 1 - shared, size) - np.bincount(cut[:, 1], shared, size)
    wanted = np.where(leaves, np.maximum(unpaid, _LEAST_WANTED * (group.graph.degrees[group.members] + 1)), need)
    room = hosts.sizes[host] - hosts.edge_counts[np.arange(size), host]
    # Sainte-Laguë's method: the next edge goes to whoever has had the least for what it wants.
    most = np.minimum(room, 4 * count * wanted / wanted.sum() + 16)  # Far more than its share, to bound the list.
    member = np.repeat(np.arange(size), most.astype(int))
    had = np.arange(len(member)) - member.searchsorted(member)
    return np.bincount(member[np.argsort((had + 0.5) / wanted[member], kind="stable")[:count]], minlength=size)


def links(
    group: Group, hosts: Hosts, placement: Placement, quota: NDArray, cut: NDArray, random: np.random.Generator
) -> NDArray[np.int64]:
    """(b, 2) members, as positions, and their new neighbours in their hosts.

    The draw favours residents who close a triangle, and spares those who have gained so many edges that they might
    leave the host themselves. Residents of low degree or of typical features weigh most in a graph convolution. A
    leaver seeks those. The core avoids them: its merger only needs edges, and its rows should stay free to scatter it.
    """
    friends = hosts.friends(cut)
    made = [np.empty((0, 2), np.int64)]

    def beside(nodes: list[int], host: int) -> NDArray[np.int32]:
        """The places of the nodes' neighbours in a host."""
        near = np.concatenate([neighbours(hosts.adjacency, node) for node in nodes] or [np.empty(0, np.int32)])
        return hosts.place[near[hosts.home[near] == host]]

    for each in np.unique(placement.host[quota > 0]).tolist():
        residents = hosts.residents[each]
        degrees = group.graph.degrees[residents] + 1.0
        gained = np.zeros(len(residents))
        typical = _TYPICAL * hosts.typical(each)
        limit = _MOST_GAINED * hosts.at_home[residents]
        chosen: dict[int, list[int]] = {}
        for member in np.flatnonzero((placement.host == each) & (quota > 0)).tolist():
            appeal = (1 if placement.leaves[member] else _CORE) * (typical - _LOW_DEGREE * np.log(degrees + gained))
            appeal += random.gumbel(size=len(residents)) - _OVERLOADED * (gained + 1 > limit)
            appeal[beside([group.members[member]], each)] = -np.inf
            closing = appeal + _TRIANGLE  # The appeal of a resident once it would close a triangle.
            inside = neighbours(friends, member)
            near = beside([*group.members[inside].tolist(), *neighbours(hosts.outward, member).tolist()], each)
            near = np.append(near, np.array([v for friend in inside.tolist() for v in chosen.get(friend, ())], int))
            picks = []
            for _ in range(quota[member]):
                appeal[near] = closing[near]
                pick = int(appeal.argmax())
                picks.append(pick)
                appeal[pick] = closing[pick] = -np.inf
                near = beside([residents[pick]], each)
            gained[picks] += 1
            chosen[member] = picks
            made.append(np.column_stack([np.full(len(picks), member), residents[picks]]))
    return np.concatenate(made)
