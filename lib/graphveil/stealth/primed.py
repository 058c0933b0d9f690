"""Greedy-Primed Metattack: edges that accuracy does not show, and then an open attack."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphveil.edits import Edits
from graphveil.stealth.metattack import metattack
from graphveil.stealth.neutral import Search, neutral_edges
from graphveil.stealth.task import checked_count
from graphveil.stealth.victim import Victim


class Primed(NamedTuple):
    """All the edits, and the search that found the first ``len(covert.edits)`` of them."""

    edits: Edits
    covert: Search


def primed_metattack(
    victim: Victim, n_edits: int, covert: float = 0.5, seed: int = 0, *, pool: ArrayLike | None = None
) -> Primed:
    """Spend a share of the budget on accuracy-neutral edges from Metattack, and the rest on a fresh Metattack.

    If the neutral edges run out, a warning says so and the open attack gets what is left.

    Args:
        covert: the share, from 0 to 1.
        pool: as in :func:`graphveil.neutral_edges`.
    """
    if not 0 <= covert <= 1:
        raise ValueError(f"covert is a share of the budget, from 0 to 1, not {covert}")
    search = neutral_edges(victim, round(covert * checked_count(n_edits)), "metattack", seed, pool=pool)
    first = search.edits
    task = victim.task.apply(search.edits)
    then = metattack(task.graph, task.classes, task.train, n_edits - len(first), seed, keep=first.pairs)
    return Primed(Edits(np.concatenate([first.pairs, then.pairs]), np.concatenate([first.adds, then.adds])), search)
