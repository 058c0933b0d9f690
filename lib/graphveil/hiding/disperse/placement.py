"""Where each member should go: one by one while the rest, the core, join one host together; or block by block.

The surrogate is modularity. A member stays with a host when the host's pull outweighs its edges to the core. A core
or a block merges with a host once the edges between them pass the number expected by chance, which is far cheaper
than moving each of its members.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.hiding.disperse.hosts import Hosts, neighbours
from graphveil.hiding.group import Group

_MARGIN = 1  # Edges by which a leaver's host should beat the core.
_OVERSHOOT = 1.1  # A merger's edges, as a multiple of those expected by chance.


class Placement(NamedTuple):
    """Members are positions in ``Group.members``."""

    order: NDArray[np.int64]  # All members: first those who leave, in turn, and then the core.
    leaves: NDArray[np.bool_]
    host: NDArray[np.int64]
    need: NDArray[np.float64]  # The edits that each one's move takes; in the core, its part of the merger.


def peel(
    group: Group,
    hosts: Hosts,
    deletions: int,
    additions: int,
    worth: float = 0.3,
    thrift: float = 1,
    merge: bool = True,
    whole: bool = True,
) -> Placement:
    """Of the placements that the edits can pay for, the one with the least predicted exposure.

    Args:
        worth: the exposure that a crowd of all other nodes is worth.
        thrift: the share of its move's price that a leaver gets. For a GNN, feature rows can do the rest.
        merge: whether the core may have edits for a merger, or only spare ones.
        whole: whether a narrow win is enough if all can leave, since no core is left to fall back into.
    """
    size, degrees = len(group.members), group.graph.degrees[group.members]
    order, host, cost = _departures(hosts, free=additions > 0)

    # From here on, each row is a number of leavers, and each column a host for the core. The last column is none.
    def in_core(values: NDArray) -> NDArray:
        return np.concatenate([values[order][::-1].cumsum(axis=0)[::-1], np.zeros_like(values[:1])])

    core, spent = in_core(np.ones((size, 1))), np.append(0, thrift * (cost + _MARGIN).cumsum())[:, None]
    spent[-1] = 0.8 * cost.sum() if whole else spent[-1]
    chance = np.maximum(in_core(degrees)[:, None] - np.minimum(spent, deletions) / 2, 0) * hosts.shares
    merger = _merger(chance, in_core(hosts.ties))
    merger = np.hstack([merger, np.zeros_like(core)])
    arrived = np.zeros((size + 1, len(hosts.sizes)))
    arrived[np.arange(1, size + 1), host[order]] = 1
    arrived = arrived.cumsum(axis=0)

    merged = np.hstack([2 * (core + arrived) / (size + core + arrived + hosts.sizes), 2 * core / (size + core)])
    exposure = np.maximum(merged, (2 * arrived / (size + arrived + hosts.sizes)).max(axis=1, keepdims=True))
    crowd = ((arrived > 0) @ hosts.sizes / hosts.sizes.sum())[:, None]
    affordable = (merger <= additions * merge) & (spent + merger <= deletions + additions)
    best = np.where(affordable, exposure - worth * crowd + 0.01 * core / size, np.inf).argmin()
    count, shelter = divmod(int(best), merger.shape[1])

    leaves, host = order.argsort() < count, host.copy()
    host[~leaves] = shelter if shelter < len(hosts.sizes) else hosts.sizes.argmax()
    # A leaver pays for its edges to the core. Two leavers share the cost of an edge, or in one host its benefit.
    u, v = hosts.inside.nonzero()
    owed = np.bincount(u, np.where(leaves[v], np.where(host[u] == host[v], -0.5, 0.5), 1), size)
    need = thrift * (np.maximum(owed, hosts.pull.max(axis=1)) - hosts.pull[np.arange(size), host] + _MARGIN)
    need[~leaves] = max(merger[count, shelter], 0.1) * (degrees[~leaves] + 1) / (degrees[~leaves] + 1).sum()
    return Placement(order, leaves, host, need)


def split(group: Group, hosts: Hosts, block: NDArray[np.integer]) -> Placement:
    """Each block of members joins a host, the largest block first: by preference a large, cheap and unused one."""
    size, degrees = len(block), group.graph.degrees[group.members] + 1.0
    indicator = sparse.csr_array((np.ones(size), (block, np.arange(size))))
    counts, volumes = indicator.sum(axis=1), indicator @ degrees
    merger = _merger(volumes[:, None] * hosts.shares, indicator @ hosts.ties)
    host, guests = np.empty(len(counts), np.int64), np.zeros(len(hosts.sizes))
    for each in np.argsort(-counts, kind="stable"):
        together = guests + counts[each]
        host[each] = (
            2 * together / (size + together + hosts.sizes) + merger[each] / volumes[each] + 0.3 * (guests > 0)
        ).argmin()
        guests[host[each]] += counts[each]
    u, v = hosts.inside.nonzero()
    owed = np.bincount(u, host[block[u]] != host[block[v]], size) / 2
    need = owed + merger[block, host[block]] * degrees / volumes[block]
    return Placement(np.lexsort((block, counts[block])), np.ones(size, bool), host[block], need)


def _merger(chance: NDArray, ties: NDArray) -> NDArray:
    """The additions that merge a set of members with a host, safely beyond the edges expected by chance."""
    return np.ceil(np.maximum(_OVERSHOOT * chance + np.sqrt(chance) - ties, 0))


@lru_cache(maxsize=2)
def _departures(hosts: Hosts, free: bool) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """All members, cheapest first; each one's host; and what each move takes once the earlier ones are made.

    With a ``free`` choice, hosts that are large, and that have few guests for their size, are worth some extra edits.
    """
    inside, pull, size = hosts.inside, hosts.pull.copy(), len(hosts.pull)
    held = np.diff(inside.indptr).astype(float)
    worth = free * max(held.mean() / 2, 1)
    welcome = worth * np.sqrt(hosts.sizes / hosts.sizes.max())
    crowding = worth * (hosts.sizes.mean() / hosts.sizes) ** 0.7
    order, host, cost = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    price, guests = held - pull.max(axis=1), np.zeros(len(welcome))
    for turn in range(size):
        member = order[turn] = price.argmin()
        choice = host[member] = (pull[member] + np.where(guests, -crowding * guests, welcome)).argmax()
        cost[turn] = max(held[member], pull[member].max()) - pull[member, choice]
        friends = neighbours(inside, member)
        guests[choice] += 1
        held[friends] -= 1
        price[friends] -= 1
        pull[friends, choice] += 1
        price[member] = np.inf
    return order, host, cost
