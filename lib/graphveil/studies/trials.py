"""What a trial is: edit one target, train one detector, score its clusters."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphveil.detection.engine.batches import device_for, train_batch
from graphveil.edits import Edits
from graphveil.hiding import METHODS
from graphveil.hiding.group import Rounding, group_of
from graphveil.measures.scores import cluster_count, ecs, m1, m2
from graphveil.version import require_version

if TYPE_CHECKING:
    from graphveil.studies.scenes import Scene

Method = str | Callable[..., Edits]
CLEAN = "none"  # The method of a trial at budget 0, which all methods share.
RESULTS = ["edits", "feature_rows", "m1", "m2", "ecs", "clusters"]


def grid(scene: "Scene", budgets: Sequence[float], repeats: int, seed: int) -> pd.DataFrame:
    """``target, size, budget, repeat, seed`` for each trial.

    A trial's seed drives its edits and its training. It depends on nothing else in the plan, so a longer run
    extends a shorter one; and not on the method or p, so those are compared on the same weights and dropout.
    """
    cells = [(target, len(scene.graph.members(target)), budget) for target in scene.targets for budget in budgets]
    seeds = [
        np.random.SeedSequence(int(fingerprint(seed, scene.name, target, budget), 16)).generate_state(
            repeats, np.uint64
        )
        for target, _, budget in cells
    ]
    table = pd.DataFrame(cells, columns=["target", "size", "budget"]).iloc[np.arange(len(cells)).repeat(repeats)]
    repeat = np.tile(np.arange(repeats), len(cells))
    return table.assign(repeat=repeat, seed=(np.concatenate(seeds) >> 1).astype(np.int64)).reset_index(drop=True)


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def edits_for(scene: "Scene", method: Method, p: float | None, trials: pd.DataFrame) -> list[Edits]:
    """The edits of rows of :func:`grid`."""
    if method == CLEAN:
        return [Edits()] * len(trials)
    hide = METHODS[method] if isinstance(method, str) else method
    rounding: Rounding = "floor" if scene.name["setup"] == "printed" else "nearest"
    groups = {
        target: group_of(scene.graph, scene.graph.members(target)) for target in trials["target"].unique().tolist()
    }
    return [
        hide(
            scene.graph,
            groups[target].members,
            n_edits=groups[target].allowance(budget, None, rounding),
            p=p,
            seed=seed,
        )
        for target, budget, seed in zip(*(trials[name].tolist() for name in ("target", "budget", "seed")), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Task:
    """Some trials of one method on one graph, to be run by one worker, ``batch`` at a time."""

    series: str
    code: str
    scene: "Scene"
    method: str
    function: Method  # It travels with the task, since a worker may not have it registered.
    p: float | None
    trials: pd.DataFrame
    batch: int

    def run(self) -> tuple[str, pd.DataFrame]:
        """The series, and the trials with their results and all that describes them."""
        require_version(self.code)
        starts = range(0, len(self.trials), self.batch)
        model = self.scene.model
        table = pd.concat([self._results(self.trials.iloc[start : start + self.batch]) for start in starts])
        about = {"detector": model.model_dump_json(exclude={"device"}), "device": device_for(model), "code": self.code}
        return self.series, table.assign(**self.scene.name, method=self.method, p=self.p, **about)

    def _results(self, trials: pd.DataFrame) -> pd.DataFrame:
        graph, edits = self.scene.graph, edits_for(self.scene, self.function, self.p, trials)
        labels = train_batch(self.scene.model, graph, edits, trials["seed"].to_numpy())
        hidden = np.empty((2, len(trials)))
        for target, rows in trials.groupby("target").indices.items():
            hidden[:, rows] = [score(labels[rows], graph.members(target)) for score in (m1, m2)]
        return trials.assign(
            edits=[len(each) for each in edits],
            feature_rows=[len(set(each.nodes.tolist())) for each in edits],
            m1=hidden[0],
            m2=hidden[1],
            ecs=ecs(graph.membership, labels),
            clusters=cluster_count(labels),
        )
