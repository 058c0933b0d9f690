"""DICE: disconnect internally, connect externally."""

import numpy as np
from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.group import group_of


def dice(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    p: float = 0.5,
    seed: int | None = None,
) -> Edits:
    """Remove random edges inside the target and add random edges out of it (Waniek et al. 2018).

    Of b edits, ⌊b·p⌋ are deletions and the rest additions. Where fewer of a kind are possible, those are made,
    and ``len(edits)`` is below b.

    Args:
        target: node indices.
        budget: b as a share of the target's internal edges, rounded to the nearest count.
        n_edits: b itself, in place of ``budget``.
        seed: fresh randomness when ``None``.

    >>> triangles = Graph([[0, 1], [0, 2], [1, 2], [2, 3], [3, 4], [3, 5], [4, 5]])
    >>> dice(triangles, [0, 1, 2], budget=1, seed=0)
    Edits(removed=1, added=2, feature_rows=0)
    """
    group = group_of(graph, target)
    random = np.random.default_rng(seed)
    removed, additions = group.cut(group.allowance(budget, n_edits), p, random)
    unlinked = len(group.members) * len(group.outsiders) - len(group.boundary)
    ranks = random.choice(unlinked, min(additions, unlinked), replace=False)
    # The r-th unlinked pair lies r places in, plus one for each tie before it.
    member, outsider = np.divmod(ranks + group.gaps.searchsorted(ranks, side="right"), max(len(group.outsiders), 1))
    return Edits.of(removed, np.column_stack([group.members[member], group.outsiders[outsider]]))
