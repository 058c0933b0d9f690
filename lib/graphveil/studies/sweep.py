"""The sweep: every method against every detector, on every graph, target and budget of a plan."""

import itertools
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from graphveil.detection import DETECTORS, PAPERS_DMON
from graphveil.detection.detector import Detector
from graphveil.detection.dmon import DMoN
from graphveil.detection.gnn import GNN
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.hiding.method import Method
from graphveil.records import R
from graphveil.runs.comparison import Criteria
from graphveil.runs.executors import HEAD_START, Executor, Local
from graphveil.runs.jobs import Job, with_settings
from graphveil.runs.runner import Run
from graphveil.sources import fingerprint, users_modules
from graphveil.studies.graphs import GRAPH, NamedGraph, graphs_of
from graphveil.studies.plan import Plan
from graphveil.studies.summary import CELL, CODE_DIGITS, distinct_cells, summarize
from graphveil.studies.trials import CLEAN, RESULTS, detect_and_score, grid, make_edits

COLUMNS = [*GRAPH, "target", "size", "method", "budget", "p", "detector", "repeat", "seed", *RESULTS, "code"]
GPU_FEEDERS = 10  # Processes that make edits and score, so that the GPU never waits for either.
_MAX_THREADS = 4  # With more, the interpreter lock calls for processes.
_FEW_TRIALS = 20_000  # Two threads feed a GPU that many before processes would have started.
_TRIALS_PER_PROCESS = 50  # Fewer do not pay for its start.
_UNBATCHED = 8  # Trials at a time for detectors that take one graph after another.


def sweep(
    *,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    summary: bool = False,
    **parameters: Any,
) -> pd.DataFrame:
    """Run every combination of the parameters, and return one row for each trial and detector.

    Args:
        parameters: those of :class:`~graphveil.studies.plan.Plan`.
        store: a folder that keeps the trials, so that no run repeats one. Without it nothing is kept.
        scheduler: the address of a Dask scheduler. Without it, this machine's GPU or cores do the work.
        summary: return :func:`summarize` of the trials, without ever holding more than one graph's.

    >>> trials = sweep(mu=0.1, targets=[0], methods="dice", budgets=[0, 1], repeats=2, progress=False)
    >>> trials[["budget", "repeat"]].to_numpy().tolist()
    [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
    """
    plan = Plan(**parameters)
    with tempfile.TemporaryDirectory() as scratch:
        run = SweepRun(plan, scratch if store is None else store)
        run.complete(scheduler, progress)
        table = run.summary() if summary else pd.concat(run.tables(), ignore_index=True)
    table.attrs["parameters"] = plan.model_dump()
    table.attrs["labels"] = {
        "method": {method.name: method.label for method in run.methods},
        "detector": {detector.name: detector.label for detector in run.detectors},
    }
    return table


class SweepRun(Run):
    """A job is one method and p against one detector on one graph. A trial's detectors all see the same edits."""

    name = "sweep"
    unit = "trials"
    plan: Plan
    criteria = Criteria(
        CELL,
        noise={"m1": 0.02, "m2": 0.08, "ecs": 0.04, "f1": 0.15},  # The first three are those of the paper's grid.
        groups=["method", "detector"],
        rows=distinct_cells,
        conditions=lambda parameters: parameters["detector"] | {"device": None},
    )

    def __init__(self, plan: Plan, store: str | Path) -> None:
        self.methods = [METHODS.resolve(choice) for choice in plan.methods]
        self.detectors = [DETECTORS.resolve(choice) for choice in plan.detectors]
        self.device = plan.detector.get("device", "auto")
        self.graphs: list[NamedGraph] = []
        targets = 0
        for named in graphs_of(plan):
            self.graphs.append(named)
            targets += len(named.targets)
            plan.check_size(targets)
        super().__init__(plan, store)

    def jobs(self) -> list[Job]:
        jobs = [job for named in self.graphs for job in self._jobs_on(named)]
        if not any(named.targets for named in self.graphs):
            raise ValueError("there is no community of two nodes or more to hide")
        if not jobs:
            names = ", ".join(dict.fromkeys(named.name["network"] for named in self.graphs))
            raise ValueError(f"sigma_c must include a number: there are no original features in {names}")
        return jobs

    def tables(self) -> Iterator[pd.DataFrame]:
        """Each graph's trials, in an order that depends on the plan alone. Budget 0 is listed under every method."""
        for _, group in itertools.groupby(self.series.items(), lambda item: itemgetter(*GRAPH)(item[1].settings)):
            found = {}
            for series, job in group:
                arm = itemgetter("method", "p", "detector")(job.settings)
                found[arm] = with_settings(self.stored(series, RESULTS), job.settings)
            methods = [method.name for method in self.methods if method.applies_to(job.inputs[0])]
            parts = [
                found[arm].assign(method=method, p=p)
                for method, p, detector in itertools.product(methods, self.plan.p, self.detectors)
                for arm in ((CLEAN, None, detector.name), (method, p, detector.name))
                if arm in found
            ]
            yield pd.concat(parts).sort_values("target", kind="stable", ignore_index=True)[COLUMNS]

    def summary(self) -> pd.DataFrame:
        return pd.concat(map(summarize, self.tables()), ignore_index=True)

    def local(self, count: int) -> Local:
        """Threads serve the engine, which releases the interpreter lock. Any other code gets processes.

        That also keeps apart users' functions that seed a global generator, as ``torch.manual_seed`` does.
        """
        fits = {self._fit(job) for job in self.series.values()}
        cores = min((gnn.cpu_workers(graph) for gnn, graph in filter(None, fits)), default=joblib.cpu_count())
        if None in fits or users_modules(*self.methods):
            return Local(min(cores, Local.for_jobs(count).workers), head_start=HEAD_START)
        if all(gnn.on_gpu for gnn, _ in filter(None, fits)):
            workers = min(joblib.cpu_count(), GPU_FEEDERS if count > _FEW_TRIALS else 2)
        else:
            workers = min(cores, max(_MAX_THREADS, count // _TRIALS_PER_PROCESS))
        return Local(workers, threads=workers <= _MAX_THREADS)

    def batch(self, jobs: list[Job], pool: Executor) -> int:
        fits = filter(None, map(self._fit, jobs))
        return min((pool.ask(partial(gnn.batch_size, graph)) for gnn, graph in fits), default=_UNBATCHED)

    def _fit(self, job: Job) -> tuple[GNN, Graph] | None:
        """What a job gives the engine to train, if its detector is a GNN."""
        graph, detector, k = job.inputs
        return (detector.function.but(k, self.device), graph) if isinstance(detector.function, GNN) else None

    def _jobs_on(self, named: NamedGraph) -> Iterator[Job]:
        plan, graph = self.plan, named.graph
        methods = _applicable(self.methods, named)
        judges = [self._configured(detector, named) for detector in _applicable(self.detectors, named)]
        if not methods or not named.targets:
            return
        trials = grid(graph, named.name, named.targets, plan.budgets, plan.repeats, plan.seed)
        clean = trials[trials["budget"] == 0]
        edited = trials[trials["budget"] > 0]
        arms: list[tuple] = [(None, None, clean), *itertools.product(methods, plan.p, [edited])]
        for method, p, rows in arms:
            if rows.empty:
                continue
            edit = partial(make_edits, graph, method, p, plan.setup)
            for detector, k in judges:
                settings = named.name | {"p": p} | self._described(method, detector, k)
                options = {"device": self.device}
                yield Job(detect_and_score, settings, (graph, detector, k), options=options, trials=rows, prepare=edit)

    def _configured(self, detector: Detector, named: NamedGraph) -> tuple[Detector, int]:
        """A detector and its k. The paper's DMoN takes the preset for this graph, and the plan's changes."""
        k = len(named.graph.labels)
        if detector != PAPERS_DMON:
            return detector, k
        is_real = named.name["network"] != "lfr" and self.plan.setup == "published"
        changes: dict[str, Any] = {"k": 2} | self.plan.detector | {"device": "auto"}  # Both are set at each call.
        model = DMoN.preset("real" if is_real else self.plan.setup, **changes)
        return replace(detector, function=GNN(model)), int(self.plan.detector.get("k", k))

    def _described(self, method: Method | None, detector: Detector, k: int) -> dict[str, str]:
        """``code`` is a hash of the scoring and the detector; and after a hyphen, of the method."""
        code = fingerprint(self.hash_of(detect_and_score), self.hash_of(detector.function))[:CODE_DIGITS]
        model = detector.function.model.but(k=k) if isinstance(detector.function, GNN) else None
        return {
            "method": method.name if method else CLEAN,
            "detector": detector.name,
            "detector_settings": model.model_dump_json(exclude={"device"}) if model else "",
            "code": f"{code}-{self.hash_of(method.function)}" if method else code,
        }


def _applicable(records: list[R], named: NamedGraph) -> list[R]:
    if unfit := [record.name for record in records if not record.applies_to(named.graph)]:
        network = named.name["network"]
        warnings.warn(f"{network} has no original features, so that is left out for {', '.join(unfit)}", stacklevel=2)
    return [record for record in records if record.name not in unfit]
