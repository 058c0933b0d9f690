"""``--max-exposure``: the cheapest release that meets a limit, in few audits."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from graphveil.release.drafts import Draft, Drafter
from graphveil.release.findings import Audited, audited
from graphveil.release.verdict import passes

BUDGETS = (0.0, 0.25, 0.5, 0.75, 1.0)


def cheapest(drafter: Drafter, limit: float, seed: np.random.SeedSequence) -> tuple[Audited, list[dict[str, Any]]]:
    """Try budgets, then redrawing the members alone, then decoys. Also returns each audit's exposure, in order.

    The decoys are counted by the bound and drawn once: to keep the best of several draws would depend on who the
    members are, and void it. Any other draft must pass a second audit, so that it was not just lucky in its seeds.
    """
    proven_seed, trial_seed = seed.spawn(2)
    tried: list[dict[str, Any]] = []
    latest: list[Audited] = []

    def meets(draft: Draft) -> bool:
        latest[:] = [audited(drafter, draft, trial_seed.spawn(1)[0])]
        tried.append(latest[0].outline)
        return all(passes(group, limit) for group in latest[0].groups)

    def meets_twice(draft: Draft) -> bool:
        return meets(draft) and meets(draft)

    if drafter.settings.takes_budget:
        within = cache(lambda budget: drafter.within(budget, trial_seed.spawn(1)[0]))
        if smallest_budget(lambda budget: meets(within(budget))) is not None:
            return latest[0], tried
    if drafter.settings.method != "omit" and meets_twice(drafter.redrawn(0, trial_seed.spawn(1)[0])):
        return latest[0], tried

    needed = decoys_for(limit)
    most = drafter.candidates.most
    if needed <= most:
        meets(drafter.redrawn(needed, proven_seed))
        return latest[0], tried
    if most and meets_twice(drafter.redrawn(most, proven_seed, proven=False)):
        return latest[0], tried
    lowest = f"; the lowest measured was {min(each['exposure'] for each in tried):.2f}" if tried else ""
    raise ValueError(
        f"no release brings the exposure down to {limit:g}, so nothing was written{lowest}. A bound that low needs "
        f"{needed} decoys for each member, and this graph has room for {most}"
    )


def smallest_budget(meets: Callable[[float], bool]) -> float | None:
    """The budget that bisection finds, or the next one above it that a further audit confirms."""
    if not meets(BUDGETS[-1]):
        return None
    low = 0
    high = len(BUDGETS) - 1
    while low < high:
        middle = (low + high) // 2
        if meets(BUDGETS[middle]):
            high = middle
        else:
            low = middle + 1
    return next((budget for budget in BUDGETS[high:] if meets(budget)), None)


def decoys_for(limit: float) -> int:
    """The fewest decoys whose bound on F1, 2 / (2 + d), meets a limit.

    >>> decoys_for(0.4), decoys_for(0.39)
    (3, 4)
    """
    return max(math.ceil(round(2 / limit - 2, 9)), 1)
