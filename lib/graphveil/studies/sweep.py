"""Running a plan: find the trials that the store lacks, run those, and read the table back."""

import itertools
import math
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphveil.hiding import METHODS
from graphveil.progress import progress_bar
from graphveil.runs.executors import Executor, executor
from graphveil.runs.store import SCHEMA, Store
from graphveil.sources import source_hash
from graphveil.studies.plan import Plan
from graphveil.studies.scenes import SCENE, Scene, scenes
from graphveil.studies.summary import summarize
from graphveil.studies.trials import CLEAN, RESULTS, Task, fingerprint, grid
from graphveil.version import code_version

COLUMNS = [name for name in SCHEMA.names if name not in ("detector", "device", "code")]
MAX_TRIALS = 200_000_000
_SHARDS_WANTED, _MAX_BATCHES_PER_TASK, _STAGGER_FROM = 4000, 32, 200


def sweep(
    *, store: str | Path | None = None, scheduler: str | None = None, progress: bool = True, **parameters: Any
) -> pd.DataFrame:
    """Run every combination of the parameters, and return one row for each trial.

    Args:
        parameters: those of :class:`~graphveil.studies.plan.Plan`.
        store: a folder that keeps the trials, so that no run repeats one. Without it nothing is kept.
        scheduler: the address of a Dask scheduler. Without it, this machine's GPU or cores do the work.

    >>> trials = sweep(mu=0.1, targets=[0], methods="dice", budgets=[0, 1], repeats=2, progress=False)
    >>> trials[["budget", "repeat"]].to_numpy().tolist()
    [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
    """
    plan = Plan(**parameters)
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(plan, scratch if store is None else store)
        run.complete(scheduler, progress)
        return pd.concat(run.tables(), ignore_index=True)


class Series(NamedTuple):
    key: str
    scene: Scene
    method: str
    p: float | None
    trials: pd.DataFrame


class Run:
    """A plan and a store."""

    unit = "trials"

    def __init__(self, plan: Plan, store: str | Path) -> None:
        self.plan, self.store, self.code = plan, Store(store), code_version()
        self.scenes = scenes(plan)
        cells = sum(len(scene.targets) for scene in self.scenes) * len(plan.budgets) * len(plan.methods) * len(plan.p)
        if cells * plan.repeats > MAX_TRIALS:
            raise ValueError(f"the plan has {cells * plan.repeats:,} trials, and one run takes at most {MAX_TRIALS:,}")
        self.series = {scene: self._series(scene) for scene in self.scenes}
        self.total = sum(len(series.trials) for group in self.series.values() for series in group)

    def missing(self) -> list[Series]:
        """The series that lack trials, each with only those."""
        lacking = []
        for series in itertools.chain(*self.series.values()):
            absent = ~series.trials["seed"].isin(self.store.read(series.key, []).index)
            if absent.any():
                lacking.append(series if absent.all() else series._replace(trials=series.trials[absent]))
        return lacking

    def complete(self, scheduler: str | None = None, progress: bool = True) -> int:
        """Run and store the missing trials. Returns how many those were."""
        missing = self.missing()
        if not (count := _count(missing)):
            return 0
        self.store.folder.mkdir(parents=True, exist_ok=True)
        with (
            executor(self.scenes, count, scheduler) as pool,
            progress_bar(self.total, "trial", self.total - count, progress) as bar,
        ):
            for key, trials in pool.run(self._tasks(missing, pool)):
                self.store.write(key, trials)
                bar.update(len(trials))
        return count

    def remaining(self, scheduler: str | None = None) -> tuple[int, float]:
        """How many trials are missing, and the seconds that they will take, from timing a sample that is not stored."""
        missing = self.missing()
        if not (count := _count(missing)):
            return 0, 0.0
        with executor(self.scenes, count, scheduler) as pool:
            tasks = list(self._tasks(missing, pool))
            picks = np.random.default_rng(0).permutation(len(tasks))[: 4 * pool.workers]
            sample = [replace(tasks[pick], trials=tasks[pick].trials[: tasks[pick].batch]) for pick in picks]
            list(
                pool.run(replace(task, trials=task.trials[:1]) for task in sample[: pool.workers])
            )  # Compile and load.
            start = time.perf_counter()
            done = sum(len(trials) for _, trials in pool.run(sample))
            return count, (time.perf_counter() - start) * count / done

    def tables(self) -> Iterator[pd.DataFrame]:
        """Each graph's trials, in an order that depends on the plan alone."""
        for scene, group in self.series.items():
            found = {(series.method, series.p): self._stored(series) for series in group}
            parts = [
                found[key].assign(method=method, p=p)
                for method, p in itertools.product(self.plan.methods, self.plan.p)
                for key in ((CLEAN, None), (method, p))
                if key in found
            ]
            name = {column: np.nan if scene.name[column] is None else scene.name[column] for column in SCENE}
            table = pd.concat(parts).sort_values("target", kind="stable", ignore_index=True)
            yield table.assign(**name)[COLUMNS]

    def summary(self) -> pd.DataFrame:
        """:func:`summarize` of the whole table, without ever holding all of it."""
        return pd.concat(map(summarize, self.tables()), ignore_index=True)

    def _stored(self, series: Series) -> pd.DataFrame:
        trials = series.trials.join(self.store.read(series.key, RESULTS), on="seed", how="inner")
        if len(trials) < len(series.trials):
            raise OSError(f"trials have gone missing from {self.store.folder}; run the sweep again")
        return trials

    def _series(self, scene: Scene) -> list[Series]:
        plan, graph = self.plan, scene.graph
        trials = grid(scene, plan.budgets, plan.repeats, plan.seed)
        clean, edited = trials[trials["budget"] == 0], trials[trials["budget"] > 0]
        model = scene.model.model_dump(exclude={"device"})
        common = fingerprint(self.code, scene.name, graph.fingerprint, graph.membership.tolist(), model)
        arms = [(CLEAN, None, clean), *itertools.product(plan.methods, plan.p, [edited])]
        return [
            Series(
                fingerprint(common, method, p, source_hash(METHODS.get(method))),
                scene,
                method,
                p,
                rows,
            )
            for method, p, rows in arms
            if len(rows)
        ]

    def _tasks(self, missing: list[Series], pool: Executor) -> Iterator[Task]:
        count = _count(missing)
        batches = {scene: pool.batch(scene) for scene in dict.fromkeys(series.scene for series in missing)}
        # Workers that began with equal tasks would stay in step: all making edits while a GPU idles, then all waiting
        # for it. So in a long run their first tasks differ in size.
        staggered = pool.workers if count > _STAGGER_FROM else 0
        shares = itertools.chain((turn / staggered for turn in range(1, staggered)), itertools.repeat(1))
        for series in missing:
            batch = batches[series.scene]
            # Longer tasks in a long run keep the shards few; shorter ones in a short run keep all workers busy.
            size = batch * min(max(count // (batch * _SHARDS_WANTED), 1), _MAX_BATCHES_PER_TASK)
            size = min(size, math.ceil(count / pool.workers))
            rest, function = series.trials, METHODS.get(series.method, CLEAN)
            while len(rest):
                take = math.ceil(len(rest) / math.ceil(len(rest) / size) * next(shares))
                yield Task(series.key, self.code, series.scene, series.method, function, series.p, rest[:take], batch)
                rest = rest[take:]


def _count(series: list[Series]) -> int:
    return sum(len(each.trials) for each in series)
