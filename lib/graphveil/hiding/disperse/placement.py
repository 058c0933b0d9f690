"""Where each member should go: one by one while the rest, the core, join one host together; or block by block.

The surrogate is modularity. A member stays with a host when the host's affinity outweighs its edges to the core. A core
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
_NO_CORE_DISCOUNT = 0.8  # The share of their cost that the moves take when all leave, with no core to fall back into.
_CORE_PENALTY = 0.01  # Breaks ties in favour of a smaller core.
_LEAST_MERGER = 0.1  # Edits. Above zero, so that spare ones have somewhere to go.
_REUSE_PENALTY = 0.3  # For a block that joins a host which has one already.
_CROWDING_POWER = 0.7  # How much more a guest crowds a small host.


class Placement(NamedTuple):
    """Members are positions in ``Group.members``."""

    order: NDArray[np.int64]  # All members: first those who leave, in turn, and then the core.
    leaves: NDArray[np.bool_]
    host: NDArray[np.int64]
    need: NDArray[np.float64]  # The edits that each one's move takes; in the core, its part of the merger.


def place_one_by_one(
    group: Group,
    hosts: Hosts,
    deletions: int,
    additions: int,
    crowd_weight: float = 0.3,
    price_share: float = 1,
    merge: bool = True,
    all_may_leave: bool = True,
) -> Placement:
    """The cheapest members leave singly, and the core joins one host: the affordable choice of least exposure.

    Args:
        crowd_weight: the exposure that a crowd of all other nodes is worth.
        price_share: the share of its move's price that a leaver gets. For a GNN, feature rows can do the rest.
        merge: whether the core may have edits for a merger, or only spare ones.
        all_may_leave: whether a narrow win is enough if all can leave, since no core is left to fall back into.
    """
    size = len(group.members)
    n_hosts = len(hosts.sizes)
    degrees = group.graph.degrees[group.members]
    order, host, cost = _departures(hosts, free=additions > 0)

    # In the tables below, each row is a number of leavers, and each column a host for the core. The last is no host.
    def in_core(values: NDArray) -> NDArray:
        return np.concatenate([values[order][::-1].cumsum(axis=0)[::-1], np.zeros_like(values[:1])])

    core_size = in_core(np.ones((size, 1)))
    spent = np.append(0, price_share * (cost + _MARGIN).cumsum())[:, None]
    if all_may_leave:
        spent[-1] = _NO_CORE_DISCOUNT * cost.sum()
    core_volume = np.maximum(in_core(degrees)[:, None] - np.minimum(spent, deletions) / 2, 0)
    merger = _merger(core_volume * hosts.shares, in_core(hosts.edge_counts))
    merger = np.hstack([merger, np.zeros_like(core_size)])

    arrivals = np.zeros((size + 1, n_hosts))
    arrivals[np.arange(1, size + 1), host[order]] = 1
    guests = arrivals.cumsum(axis=0)
    core_in_host_f1 = 2 * (core_size + guests) / (size + core_size + guests + hosts.sizes)
    core_alone_f1 = 2 * core_size / (size + core_size)
    guests_f1 = (2 * guests / (size + guests + hosts.sizes)).max(axis=1, keepdims=True)
    exposure = np.maximum(np.hstack([core_in_host_f1, core_alone_f1]), guests_f1)
    crowd = ((guests > 0) @ hosts.sizes / hosts.sizes.sum())[:, None]

    loss = exposure - crowd_weight * crowd + _CORE_PENALTY * core_size / size
    affordable = (merger <= (additions if merge else 0)) & (spent + merger <= deletions + additions)
    n_leavers, core_host = divmod(int(np.where(affordable, loss, np.inf).argmin()), n_hosts + 1)

    leaves = order.argsort() < n_leavers
    host = np.where(leaves, host, core_host if core_host < n_hosts else hosts.sizes.argmax())
    need = price_share * _price_of_leaving(hosts, leaves, host)
    core_degrees = degrees[~leaves] + 1
    need[~leaves] = max(merger[n_leavers, core_host], _LEAST_MERGER) * core_degrees / core_degrees.sum()
    return Placement(order, leaves, host, need)


def place_by_blocks(group: Group, hosts: Hosts, block: NDArray[np.integer]) -> Placement:
    """Each block of members joins a host, the largest block first: by preference a large, cheap and unused one."""
    size = len(block)
    degrees = group.graph.degrees[group.members] + 1.0
    indicator = sparse.csr_array((np.ones(size), (block, np.arange(size))))
    block_sizes = indicator.sum(axis=1)
    volumes = indicator @ degrees
    merger = _merger(volumes[:, None] * hosts.shares, indicator @ hosts.edge_counts)

    host = np.empty(len(block_sizes), np.int64)
    guests = np.zeros(len(hosts.sizes))
    for each in np.argsort(-block_sizes, kind="stable"):
        together = guests + block_sizes[each]
        f1 = 2 * together / (size + together + hosts.sizes)
        host[each] = (f1 + merger[each] / volumes[each] + _REUSE_PENALTY * (guests > 0)).argmin()
        guests[host[each]] += block_sizes[each]

    u, v = hosts.inside.nonzero()
    edges_to_cut = np.bincount(u, host[block[u]] != host[block[v]], size) / 2
    need = edges_to_cut + merger[block, host[block]] * degrees / volumes[block]
    return Placement(np.lexsort((block, block_sizes[block])), np.ones(size, bool), host[block], need)


def _price_of_leaving(hosts: Hosts, leaves: NDArray[np.bool_], host: NDArray[np.int64]) -> NDArray[np.float64]:
    """A leaver pays for its edges to the core. Two leavers share the cost of an edge, or in one host its benefit."""
    u, v = hosts.inside.nonzero()
    between_leavers = np.where(host[u] == host[v], -0.5, 0.5)
    owed = np.bincount(u, np.where(leaves[v], between_leavers, 1), len(host))
    strongest_rival = np.maximum(owed, hosts.affinity.max(axis=1))
    return strongest_rival - hosts.affinity[np.arange(len(host)), host] + _MARGIN


def _merger(chance: NDArray, present: NDArray) -> NDArray:
    """The additions that merge a set of members with a host, safely beyond the edges expected by chance."""
    return np.ceil(np.maximum(_OVERSHOOT * chance + np.sqrt(chance) - present, 0))


@lru_cache(maxsize=2)
def _departures(hosts: Hosts, free: bool) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """All members, cheapest first; each one's host; and what each move takes once the earlier ones are made.

    With a ``free`` choice, hosts that are large, and that have few guests for their size, are worth some extra edits.
    """
    affinity = hosts.affinity.copy()
    size = len(affinity)
    edges_to_core = np.diff(hosts.inside.indptr).astype(float)
    extra_edits = max(edges_to_core.mean() / 2, 1) if free else 0.0
    welcome = extra_edits * np.sqrt(hosts.sizes / hosts.sizes.max())
    crowding = extra_edits * (hosts.sizes.mean() / hosts.sizes) ** _CROWDING_POWER

    order = np.empty(size, np.int64)
    host = np.empty(size, np.int64)
    cost = np.empty(size)
    price = edges_to_core - affinity.max(axis=1)
    guests = np.zeros(len(hosts.sizes))
    for turn in range(size):
        member = price.argmin()
        choice = (affinity[member] + np.where(guests, -crowding * guests, welcome)).argmax()
        order[turn] = member
        host[member] = choice
        cost[turn] = max(edges_to_core[member], affinity[member].max()) - affinity[member, choice]

        friends = neighbours(hosts.inside, member)
        guests[choice] += 1
        edges_to_core[friends] -= 1
        price[friends] -= 1
        affinity[friends, choice] += 1
        price[member] = np.inf
    return order, host, cost
