"""Disperse: send a group's members into other communities, and make them look at home there."""

import numpy as np
from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.disguise import disguise, row_allowance
from graphveil.hiding.group import deletion_count, group_of
from graphveil.hiding.hosts import hosts_of
from graphveil.hiding.placement import place, T
from graphveil.hiding.rewiring import cuts, links, quotas


def disperse(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    feature_rows: int | None = None,
    p: float | None = None,
    seed: int | None = None,
) -> Edits:
    """Move members into other communities, cheapest first, and merge those who are left with one more.

    It deletes only edges between members, adds only edges from a member to an outsider, and rewrites only members'
    features. New edges tend to close triangles, and new rows are drawn from those of the member's new community. It
    needs neither features nor communities, and trains no detector. The other arguments are those of :func:`dice`.

    Args:
        feature_rows: the most members whose features may change. By default, no more than :func:`fcom_dice` changes
            with this budget and seed, nor than it changes on average.
        p: the share of the edits that are deletions: 1 only deletes, and 0 only adds. By default it equals the
            budget, up to a half, since a small budget buys more with additions.

    >>> from graphveil import paper_lfr
    >>> graph = paper_lfr()
    >>> disperse(graph, graph.members(3), n_edits=100, feature_rows=5, p=0.3, seed=0)
    Edits(removed=30, added=70, feature_rows=5)
    """
    group = group_of(graph, target)
    allowance = group.allowance(budget, n_edits)
    share = min(T["top"], T["share"] * allowance / max(len(group.inside), 1)) if p is None else p
    deletions = min(deletion_count(allowance, share), len(group.inside))
    additions = 0 if p == 1 else min(allowance - deletions, len(group.members) * len(group.outsiders))
    if not len(group.outsiders):
        raise ValueError("the target is the whole graph, so there is nobody to hide among")
    rows = row_allowance(group, feature_rows, allowance, max(share, 0.5), seed)

    hosts, random = hosts_of(group), np.random.default_rng(seed).spawn(1)[0]
    placement = place(group, hosts, deletions, additions)
    cut = cuts(group, placement, deletions, random)
    joined = links(group, hosts, placement.host, quotas(group, hosts, placement, cut, additions), cut, random)
    moved, new = disguise(group, hosts, placement, cut, joined, rows, random)

    # One member's edits follow another's, so that a prefix is a plan in which fewer have moved.
    flips = Edits.of(group.members[cut], np.column_stack([group.members[joined[:, 0]], joined[:, 1]]))
    turn = placement.order.argsort()
    when = turn[np.concatenate([cut[:, 0], joined[:, 0]])]
    order, by_turn = np.argsort(when, kind="stable"), turn[moved].argsort()
    steps = when[order].searchsorted(turn[moved[by_turn]], side="right")
    return Edits(flips.pairs[order], flips.adds[order], group.members[moved[by_turn]], new[by_turn], steps)
