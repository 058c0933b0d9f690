"""Where each member should go: as many as the budget allows leave one by one, and the rest join one host together.

The surrogate is modularity. A member stays with a host when its edges there, beyond those expected by chance,
outnumber its edges to the members who are left. Those who are left merge with a host once their edges to it
exceed the number expected by chance, which is far cheaper than moving each of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.hiding.group import Group
from graphveil.hiding.hosts import Hosts

NOWHERE = -1
T = dict(
    margin=1.0,
    merge=1.3,
    crowd=0.3,
    novel=1.0,
    load=1.0,
    pay=1.0,
    size=0.0,
    draws=4,
    spread=0,
    power=0.5,
    rel=0.0,
    sharp=2.0,
)


class Placement(NamedTuple):
    """Members are positions in ``Group.members``."""

    order: NDArray[np.int64]  # All members: first those who leave, in turn, and then the core.
    leavers: int
    host: NDArray[np.int64]  # Each member's; NOWHERE for a core that cannot afford one.
    need: NDArray[np.float64]  # The edits that each leaver's move takes, in turn.
    merger: int  # The additions that the core's move takes.


def place(group: Group, hosts: Hosts, deletions: int, additions: int) -> Placement:
    """The placement with the least predicted exposure that the edits can pay for."""
    size, budget = len(group.members), deletions + additions
    order, host, need = _departures(group, hosts)
    spent = np.append(0, need.cumsum())[:, None]

    # Each row is a number of leavers, and each column a host for the core; the last column is none.
    def left(values: NDArray) -> NDArray:
        return np.concatenate([values[order][::-1].cumsum(axis=0)[::-1], np.zeros_like(values[:1])])

    core = np.arange(size, -1, -1)[:, None]
    volume = left(group.graph.degrees[group.members])[:, None] - np.minimum(spent, deletions) / 2
    chance = np.maximum(volume, 0) * hosts.shares
    merger = np.ceil(np.maximum(T["merge"] * chance + np.sqrt(chance) - left(hosts.ties), 0))
    arrived = np.zeros((size + 1, len(hosts.sizes)))
    arrived[np.arange(1, size + 1), host[order]] = 1
    arrived = arrived.cumsum(axis=0)
    scattered = (2 * arrived / (size + arrived + hosts.sizes)).max(axis=1, keepdims=True)
    merged = 2 * (core + arrived) / (size + core + arrived + hosts.sizes)
    exposure = np.maximum(np.hstack([merged, 2 * core / (size + core)]), scattered)
    crowd = ((arrived > 0) @ hosts.sizes / hosts.sizes.sum())[:, None]
    merger = np.hstack([merger, np.zeros_like(core)])
    affordable = (merger <= additions) & (spent + merger <= budget)
    best = np.where(affordable, exposure - T["crowd"] * crowd, np.inf).argmin()
    leavers, shelter = divmod(int(best), merger.shape[1])
    host[order[leavers:]] = shelter if shelter < len(hosts.sizes) else NOWHERE
    return Placement(order, leavers, host, need[:leavers], int(merger[leavers, shelter]))


def _departures(group: Group, hosts: Hosts) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """All members, cheapest first; each one's host; and what each move takes once the earlier ones are made."""
    size, inside = len(group.members), hosts.inside
    degrees, held = group.graph.degrees[group.members], np.diff(inside.indptr).astype(float)
    pull = hosts.ties - degrees[:, None] * hosts.shares
    unit = max(held.mean() / 2, 1)
    appeal = T["novel"] * unit * (hosts.sizes / hosts.sizes.max()) ** T["power"]
    left = held - hosts.ties.max(axis=1)
    order, host, need = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    arrived = np.zeros(len(appeal))
    for turn in range(size):
        member = order[turn] = left.argmin()
        full = T["load"] * unit * arrived * (hosts.sizes.mean() / hosts.sizes) ** T["size"]
        choice = host[member] = (pull[member] + appeal * (arrived == 0) - full).argmax()
        need[turn] = max(
            T["pay"] * held[member] - pull[member, choice] + T["margin"] + T["rel"] * degrees[member],
            pull[member].max() - pull[member, choice],
            0,
        )
        arrived[choice] += 1
        friends = inside.indices[inside.indptr[member] : inside.indptr[member + 1]]
        held[friends] -= 1
        left[friends] -= 1
        left[member] = np.inf
    return order, host, need
