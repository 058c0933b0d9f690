"""What a trial is: edit one target, run a detector on the edited graph, and score its clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphveil.detection.detector import Detector
from graphveil.detection.gnn import GNN
from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.group import Rounding, group_of
from graphveil.hiding.method import Method
from graphveil.measures.scores import cluster_count, ecs, f1, m1, m2
from graphveil.sources import fingerprint

CLEAN = "none"  # The method of a trial at budget 0, which all methods share.
RESULTS = ["edits", "feature_rows", "m1", "m2", "ecs", "clusters", "f1"]


def grid(
    graph: Graph, name: dict[str, Any], targets: Sequence[int], budgets: Sequence[float], repeats: int, seed: int
) -> pd.DataFrame:
    """``target, size, budget, repeat, seed`` for each trial.

    A trial's seed drives its edits and its detector. It depends on nothing else in the plan, so a longer run extends
    a shorter one; and not on the method, p or the detector, so those are compared on the same draws.
    """
    if name["n"] is None:  # The recorded runs' seeds come from names without these two.
        name = {column: value for column, value in name.items() if column not in ("n", "average_degree")}
    cells = [(target, len(graph.members(target)), budget) for target in targets for budget in budgets]
    sequences = [
        np.random.SeedSequence(int(fingerprint(seed, name, target, budget), 16)) for target, _, budget in cells
    ]
    seeds = np.concatenate([sequence.generate_state(repeats, np.uint64) for sequence in sequences])
    table = pd.DataFrame(cells, columns=["target", "size", "budget"]).iloc[np.arange(len(cells)).repeat(repeats)]
    repeat = np.tile(np.arange(repeats), len(cells))
    return table.assign(repeat=repeat, seed=(seeds >> 1).astype(np.int64)).reset_index(drop=True)


def make_edits(graph: Graph, method: Method | None, p: float | None, setup: str, trials: pd.DataFrame) -> list[Edits]:
    """The edits of rows of :func:`grid`. Without a method, there are none."""
    if method is None:
        return [Edits()] * len(trials)
    rounding: Rounding = "floor" if setup == "printed" else "nearest"
    groups = {target: group_of(graph, graph.members(target)) for target in trials["target"].unique().tolist()}
    edits = []
    for target, budget, seed in zip(*(trials[name].tolist() for name in ("target", "budget", "seed")), strict=True):
        group = groups[target]
        edits.append(method(graph, group.members, n_edits=group.allowance(budget, None, rounding), p=p, seed=seed))
    return edits


def detect_and_score(
    trials: pd.DataFrame, edits: list[Edits], graph: Graph, detector: Detector, k: int, device: str
) -> pd.DataFrame:
    """The trials with their ``RESULTS``, and the backend that trained a GNN."""
    gnn = detector.function.but(k, device) if isinstance(detector.function, GNN) else None
    labels = (gnn or detector).fit_edited(graph, edits, k, trials["seed"].to_numpy())
    scores = {score.__name__: np.empty(len(trials)) for score in (m1, m2, f1)}
    for target, rows in trials.groupby("target").indices.items():
        for score in (m1, m2, f1):
            scores[score.__name__][rows] = score(labels[rows], graph.members(target))
    return trials.assign(
        edits=[len(each) for each in edits],
        feature_rows=[len(set(each.nodes.tolist())) for each in edits],
        **scores,
        ecs=ecs(graph.membership, labels),
        clusters=cluster_count(labels),
        device=gnn.model.backend if gnn else "",
    )
