"""The poster's ways to add edges that leave a classifier's accuracy alone."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import connected_components

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.stealth.candidates import Pairs, grouped_pairs, listed_pairs
from graphveil.stealth.frozen import track
from graphveil.stealth.metattack import metattack
from graphveil.stealth.task import Task, checked_count, checked_split
from graphveil.stealth.victim import Victim

Heuristic = Literal["none", "classification", "degree", "metattack"]
HEURISTICS: tuple[Heuristic, ...] = get_args(Heuristic)
_POOL_RUNS = 4


class RanOut(UserWarning):
    """A search used up its candidates before its budget."""


@dataclass(frozen=True, eq=False)
class Search:
    """The edges that a search kept, and what they cost.

    Attributes:
        attempts: how many candidates were tried.
        attempts_until: (len(edits),) how many had been tried when each edge was kept.
        exhausted: whether the candidates ran out before the budget was spent.
    """

    edits: Edits
    attempts: int
    attempts_until: NDArray[np.int64]
    exhausted: bool

    @property
    def misses(self) -> int:
        return self.attempts - len(self.edits)

    def __repr__(self) -> str:
        return f"Search(kept={len(self.edits)}, misses={self.misses}, exhausted={self.exhausted})"


def neutral_edges(
    victim: Victim,
    n_edits: int,
    heuristic: Heuristic = "none",
    seed: int = 0,
    *,
    degree_gap: int = 1,
    pool: ArrayLike | Edits | None = None,
) -> Search:
    """General greedy: add candidates in random order, and take back each that changes the frozen test accuracy.

    Predictions may still change, outside the test nodes or in ways that cancel. Each candidate is tried once, and
    a warning says so if they run out.

    Args:
        heuristic: which pairs are candidates. ``none``: all. ``classification``: two nodes of one class, both
            predicted correctly. ``degree``: those of them whose degrees differ by ``degree_gap`` at most.
            ``metattack``: the edges that Metattack adds.
        pool: for ``metattack``, the (k, 2) edges that earlier runs added. By default Metattack is run with twice
            the budget, and again with other seeds while more are needed, four times at most.
    """
    task = victim.task
    n_edits = checked_count(n_edits)
    random = np.random.default_rng(seed)
    if heuristic not in HEURISTICS:
        raise ValueError(f"there is no heuristic {heuristic!r}; choose from {', '.join(HEURISTICS)}")
    if degree_gap < 0:
        raise ValueError(f"degree_gap must be from 0 up, not {degree_gap}")
    if pool is not None and heuristic != "metattack":
        raise ValueError(f"a pool is for the heuristic 'metattack', not {heuristic!r}")
    tracker = track(victim)
    graph = task.graph
    if pool is not None:
        candidates = listed_pairs(graph, pool.added if isinstance(pool, Edits) else np.asarray(pool), random)
    elif heuristic == "metattack":
        candidates = _attack_edges(task, 2 * n_edits, seed, random)
    elif heuristic == "none":
        candidates = grouped_pairs(graph, np.zeros(graph.n_nodes), random)
    else:
        groups = np.where(tracker.predictions == task.classes, task.classes, -1)
        candidates = grouped_pairs(graph, groups, random, degree_gap if heuristic == "degree" else None)

    def stays(u: int, v: int) -> bool:
        if change := tracker.flip(u, v):
            tracker.flip(u, v)
        return not change

    return _search(candidates, stays, n_edits, f"The heuristic {heuristic!r}")


def class_density(
    task: Task, n_edits: int, density: float = 0.05, seed: int = 0, *, nodes: ArrayLike | None = None
) -> Search:
    """Classification density: add random edges inside the dense components of each class's induced subgraph.

    No classifier is consulted, so nothing is missed and accuracy may move. A warning says so if candidates run out.

    Args:
        density: the least share of a component's pairs that must be linked already.
        nodes: those that the subgraphs are built from; by default the test nodes, as in the poster's authors' code.
    """
    n_edits = checked_count(n_edits)
    graph = task.graph
    if not 0 <= density <= 1:
        raise ValueError(f"density must be from 0 to 1, not {density}")
    classes = np.full(graph.n_nodes, -1)
    used = task.test if nodes is None else checked_split(nodes, graph.n_nodes, "nodes")
    classes[used] = task.classes[used]
    low, high = classes[graph.edges.T]
    inside = Graph(graph.edges[(low == high) & (low >= 0)], n_nodes=graph.n_nodes)
    component = connected_components(inside.to_scipy())[1]
    sizes = np.bincount(component)
    dense = np.bincount(component, inside.degrees) / np.maximum(sizes * (sizes - 1), 1) >= density
    candidates = grouped_pairs(graph, np.where(dense[component], component, -1), np.random.default_rng(seed))
    return _search(candidates, lambda u, v: True, n_edits, f"Classification density {density:g}")


def _attack_edges(task: Task, flips: int, seed: int, random: np.random.Generator) -> Pairs:
    offered = np.empty((0, 2), np.int64)
    for run in range(_POOL_RUNS):
        added = metattack(task.graph, task.classes, task.train, flips, seed + run, keep=offered).added
        offered = np.concatenate([offered, added])
        yield from listed_pairs(task.graph, added, random)


def _search(candidates: Pairs, stays: Callable[[int, int], bool], n_edits: int, method: str) -> Search:
    kept: dict[int, tuple[int, int]] = {}
    attempts = 0
    while len(kept) < n_edits and (pair := next(candidates, None)):
        attempts += 1
        if stays(*pair):
            kept[attempts] = pair
    if exhausted := len(kept) < n_edits:
        message = f"{method} ran out of candidates: it tried all {attempts:,}, and kept {len(kept):,} of {n_edits:,}"
        warnings.warn(message, RanOut, stacklevel=3)
    pairs = np.array(list(kept.values()), np.int64).reshape(-1, 2)
    return Search(Edits.of(pairs[:0], pairs), attempts, np.array(list(kept), np.int64), exhausted)
