"""Disperse: send a group's members into other communities, and make them look at home there."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.disguise import disguise, row_allowance
from graphveil.hiding.group import Group, deletion_count, group_of
from graphveil.hiding.hosts import Hosts, hosts_of
from graphveil.hiding.placement import NOWHERE, Placement, place, T


def disperse(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    feature_rows: int | None = None,
    p: float = 0.5,
    seed: int | None = None,
) -> Edits:
    """Move members into other communities, cheapest first, and merge those who are left with one more.

    It deletes only edges between members, adds only edges from a member to an outsider, and rewrites only members'
    features. New edges close triangles where they can, and new rows are drawn from the host's own. It needs neither
    features nor communities, and trains no detector. The other arguments are those of :func:`dice`.

    Args:
        feature_rows: the most members whose features may change. By default, no more than :func:`fcom_dice` changes
            with the same budget, ``p`` and seed, nor than it changes on average.
        p: the share of the edits that are deletions: 1 only deletes and 0 only adds.

    >>> from graphveil import paper_lfr
    >>> graph = paper_lfr()
    >>> disperse(graph, graph.members(3), n_edits=100, feature_rows=5, seed=0)
    Edits(removed=50, added=50, feature_rows=5)
    """
    group = group_of(graph, target)
    allowance = group.allowance(budget, n_edits)
    deletions = deletion_count(allowance, p)
    if not len(group.outsiders):
        raise ValueError("the target is the whole graph, so there is nobody to hide among")
    rows = row_allowance(group, feature_rows, allowance, p, seed)
    hosts, random = hosts_of(group), np.random.default_rng(seed).spawn(1)[0]
    additions = min(allowance - deletions, len(group.members) * len(group.outsiders))
    placement = place(group, hosts, min(deletions, len(group.inside)), additions)
    turn = placement.order.argsort()

    cut = _cuts(group, placement, deletions, random)
    joined = _links(group, hosts, placement, _quotas(group, hosts, placement, cut, additions), random)
    flips = Edits.of(group.members[cut], np.column_stack([group.members[joined[:, 0]], joined[:, 1]]))
    nodes, new = disguise(group, hosts, placement, flips, rows, random)

    # One member's edits follow another's, so that a prefix is a plan in which fewer have moved.
    when = turn[np.concatenate([cut[:, 0], joined[:, 0]])]
    order, by_turn = np.argsort(when, kind="stable"), turn[nodes].argsort()
    steps = when[order].searchsorted(turn[nodes[by_turn]], side="right")
    return Edits(flips.pairs[order], flips.adds[order], group.members[nodes[by_turn]], new[by_turn], steps)


def _cuts(group: Group, placement: Placement, count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """(count, 2) members to unlink, the one who leaves earlier first. Each leaver loses a like share of its need."""
    turn = placement.order.argsort()
    ends = np.sort(turn[group.members.searchsorted(group.inside)], axis=1)
    pairs = placement.order[ends]
    apart = np.not_equal(*placement.host[pairs.T])
    # A leaver first drops its edges to those who stay longest, since they are the ones that pull it back.
    order = np.lexsort((random.random(len(ends)), -np.minimum(ends[:, 1], placement.leavers), ~apart, ends[:, 0]))
    ends, pairs, apart = ends[order], pairs[order], apart[order]
    rank = np.arange(len(ends)) - ends[:, 0].searchsorted(ends[:, 0]) + random.random(len(ends))
    need = np.append(placement.need, np.zeros(len(turn) - placement.leavers))[ends[:, 0]]
    urgency = np.where(apart, rank / (need + 0.5), random.random(len(ends)))
    return pairs[np.lexsort((urgency, ~apart))[:count]]


def _quotas(group: Group, hosts: Hosts, placement: Placement, cut: NDArray, count: int) -> NDArray[np.int64]:
    """How many edges each member adds: the leavers what their deletions left unpaid, and the core its merger."""
    size, degrees = len(group.members), group.graph.degrees[group.members] + 1.0
    leavers, core = np.split(placement.order, [placement.leavers])
    wanted = np.zeros(size)
    wanted[leavers] = np.maximum(placement.need - np.bincount(cut[:, 0], minlength=size)[leavers], 0.5)
    wanted[core] = max(placement.merger, 0.5) * degrees[core] / degrees[core].sum()
    room = (hosts.sizes - hosts.ties)[np.arange(size), placement.host].astype(int) * (placement.host != NOWHERE)
    # Sainte-Laguë's method: the next edge goes to whoever has had the least for what it wants.
    member = np.repeat(np.arange(size), np.minimum(room, count))
    had = np.arange(len(member)) - member.searchsorted(member)
    return np.bincount(member[np.argsort((had + 0.5) / wanted[member], kind="stable")[:count]], minlength=size)


def _links(
    group: Group, hosts: Hosts, placement: Placement, quotas: NDArray, random: np.random.Generator
) -> NDArray[np.int64]:
    """(b, 2) members and their new neighbours: residents of the host, by preference those who close a triangle."""
    adjacency, links = hosts.adjacency, [np.empty((0, 2), np.int64)]
    for host in np.unique(placement.host[quotas > 0]):
        residents = hosts.residents[host]
        among, load = adjacency[residents][:, residents], group.graph.degrees[residents] + 1.0
        starts, friends = among.indptr, among.indices
        guests = np.flatnonzero((placement.host == host) & (quotas > 0))
        ties = adjacency[group.members[guests]][:, residents]
        for row, member in enumerate(guests):
            # A random draw that favours low degrees, whose edges weigh most in a graph convolution.
            appeal = random.gumbel(size=len(residents)) - T["sharp"] * np.log(load)
            closing = appeal + 100
            known, chosen = ties.indices[ties.indptr[row] : ties.indptr[row + 1]], []
            appeal[known] = closing[known] = -np.inf
            for resident in known:
                near = friends[starts[resident] : starts[resident + 1]]
                appeal[near] = closing[near]
            for _ in range(quotas[member]):
                chosen.append(resident := appeal.argmax())
                appeal[resident] = closing[resident] = -np.inf
                near = friends[starts[resident] : starts[resident + 1]]
                appeal[near] = closing[near]
            load[chosen] += 1
            links.append(np.column_stack([np.full(len(chosen), member), residents[chosen]]))
    return np.concatenate(links)
