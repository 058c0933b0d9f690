"""Where each member should go: as many as the budget allows leave one by one, and the rest join one host together.

The surrogate is modularity. A member stays with a host when the host's pull outweighs its edges to the members who
are left, the core. The core merges with a host once the edges between them pass the number expected by chance,
which is far cheaper than moving each of its members.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.hiding.group import Group
from graphveil.hiding.hosts import Hosts

T = dict(
    margin=1.5,
    merge=1.4,
    crowd=0.3,
    novel=1.0,
    load=1.5,
    size=0.7,
    sharp=5,
    align=1.5,
    tri=8,
    cap=1,
    floor=0.05,
    whole=0.8,
    aff=0.7,
    draws=16,
    ok=0.8,
    share=1.0,
    top=0.45,
)


class Placement(NamedTuple):
    """Members are positions in ``Group.members``."""

    order: NDArray[np.int64]  # All members: first those who leave, in turn, and then the core.
    leaves: NDArray[np.bool_]
    host: NDArray[np.int64]
    need: NDArray[np.float64]  # The edits that each one's move takes; in the core, its part of the merger.


def place(group: Group, hosts: Hosts, deletions: int, additions: int) -> Placement:
    """Of the placements that the edits can pay for, the one with the least predicted exposure."""
    size, degrees = len(group.members), group.graph.degrees[group.members]
    order, host, cost = _departures(hosts, free=additions > 0)

    # From here on, each row is a number of leavers, and each column a host for the core. The last column is none.
    def in_core(values: NDArray) -> NDArray:
        return np.concatenate([values[order][::-1].cumsum(axis=0)[::-1], np.zeros_like(values[:1])])

    core, spent = in_core(np.ones((size, 1))), np.append(0, (cost + T["margin"]).cumsum())[:, None]
    spent[-1] = T["whole"] * cost.sum()  # With no core left to fall back into, a narrow win is enough.
    chance = np.maximum(in_core(degrees)[:, None] - np.minimum(spent, deletions) / 2, 0) * hosts.shares
    merger = np.ceil(np.maximum(T["merge"] * chance + np.sqrt(chance) - in_core(hosts.ties), 0))
    merger = np.hstack([merger, np.zeros_like(core)])
    arrived = np.zeros((size + 1, len(hosts.sizes)))
    arrived[np.arange(1, size + 1), host[order]] = 1
    arrived = arrived.cumsum(axis=0)

    merged = np.hstack([2 * (core + arrived) / (size + core + arrived + hosts.sizes), 2 * core / (size + core)])
    exposure = np.maximum(merged, (2 * arrived / (size + arrived + hosts.sizes)).max(axis=1, keepdims=True))
    crowd = ((arrived > 0) @ hosts.sizes / hosts.sizes.sum())[:, None]
    affordable = (merger <= additions) & (spent + merger <= deletions + additions)
    best = np.where(affordable, exposure - T["crowd"] * crowd + 0.01 * core / size, np.inf).argmin()
    count, shelter = divmod(int(best), merger.shape[1])

    leaves = order.argsort() < count
    host[~leaves] = shelter if shelter < len(hosts.sizes) else hosts.sizes.argmax()
    # A leaver pays for its edges to the core. Two leavers share the cost of an edge, or in one host its benefit.
    u, v = hosts.inside.nonzero()
    owed = np.bincount(u, np.where(leaves[v], np.where(host[u] == host[v], -0.5, 0.5), 1), size)
    need = np.maximum(owed, hosts.pull.max(axis=1)) - hosts.pull[np.arange(size), host] + T["margin"]
    need[~leaves] = max(merger[count, shelter], 0.1) * (degrees[~leaves] + 1) / (degrees[~leaves] + 1).sum()
    return Placement(order, leaves, host, need)


def _departures(hosts: Hosts, free: bool) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """All members, cheapest first; each one's host; and what each move takes once the earlier ones are made.

    With a ``free`` choice, hosts that are large, and that have few guests for their size, are worth some extra edits.
    """
    inside, pull, size = hosts.inside, hosts.pull.copy(), len(hosts.pull)
    held = np.diff(inside.indptr).astype(float)
    worth = free * max(held.mean() / 2, 1)
    welcome = T["novel"] * worth * np.sqrt(hosts.sizes / hosts.sizes.max())
    crowding = T["load"] * worth * (hosts.sizes.mean() / hosts.sizes) ** T["size"]
    order, host, cost = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    price, guests = held - pull.max(axis=1), np.zeros(len(welcome))
    for turn in range(size):
        member = order[turn] = price.argmin()
        choice = host[member] = (pull[member] + np.where(guests, -crowding * guests, welcome)).argmax()
        cost[turn] = max(held[member], pull[member].max()) - pull[member, choice]
        friends = inside.indices[inside.indptr[member] : inside.indptr[member + 1]]
        guests[choice] += 1
        held[friends] -= 1
        price[friends] -= 1
        pull[friends, choice] += 1
        price[member] = np.inf
    return order, host, cost
