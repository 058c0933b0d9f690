"""Disperse: send a group's members into other communities, and make them look at home there."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.disperse.disguise import disguise, row_allowance
from graphveil.hiding.disperse.hosts import hosts_of
from graphveil.hiding.disperse.search import best_rewiring
from graphveil.hiding.group import group_of


def disperse(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    feature_rows: int | None = None,
    p: float | None = None,
    wide: bool = False,
    seed: int | None = None,
) -> Edits:
    """Move a group into other communities, and make its members look at home there.

    It drafts several plans: moving the cheapest members one by one while the rest merge with a large community, or
    cutting the group where it is thinnest and merging each block with a community of its own. It keeps the plan that
    does best against its own runs of Leiden and Infomap. It then chooses the new feature rows so that a GNN, which
    sees each member through its neighbours' rows, scatters even those whom the edges leave together.

    It deletes only edges between members, adds only edges from a member to an outsider, and rewrites only members'
    features. New edges tend to close triangles, and each new row is drawn from those of one other community. It
    needs no features, and finds communities itself where the graph has none, or has labels that its edges do not
    follow. The other arguments are those of :func:`dice`.

    Args:
        feature_rows: the most members whose features may change. By default, no more than :func:`fcom_dice` changes
            with this budget and seed, nor than it changes on average.
        p: the share of the edits that are deletions: 1 only deletes, and 0 only adds. By default it tries several.
        wide: skip the comparison of plans, and move many single members. That raises M1 and M2, but Infomap can
            often still recover the group from the edges left inside it.

    >>> from graphveil import paper_lfr
    >>> graph = paper_lfr()
    >>> disperse(graph, graph.members(3), n_edits=100, feature_rows=5, p=0.3, seed=0)
    Edits(removed=30, added=70, feature_rows=5)
    """
    group = group_of(graph, target)
    allowance = group.allowance(budget, n_edits)
    if not len(group.outsiders):
        raise ValueError("the target is the whole graph, so there is nobody to hide among")
    rows = row_allowance(group, feature_rows, allowance, seed)
    hosts = hosts_of(group)
    random = np.random.default_rng(seed).spawn(1)[0]
    rewiring, exposure = best_rewiring(group, hosts, allowance, p, wide, rows > 0, random)
    moved, new = disguise(group, hosts, rewiring, exposure, rows, random)

    # One member's edits follow another's, so that a prefix is a plan in which fewer have moved.
    flips = rewiring.flips(group.members)
    turn = rewiring.placement.order.argsort()
    when = turn[np.concatenate([rewiring.cut[:, 0], rewiring.joined[:, 0]])]
    order = np.argsort(when, kind="stable")
    by_turn = turn[moved].argsort()
    steps = when[order].searchsorted(turn[moved[by_turn]], side="right")
    return Edits(flips.pairs[order], flips.adds[order], group.members[moved[by_turn]], new[by_turn], steps)


def disperse_wide(*args: Any, **options: Any) -> Edits:
    """:func:`disperse` with ``wide`` set, for sweeps."""
    return disperse(*args, wide=True, **options)
