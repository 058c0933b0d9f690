"""The poster's study as stored jobs: one for each network and seed."""

from typing import Any

import pandas as pd

from graphveil.datasets.lfr import lfr
from graphveil.runs.jobs import Job, JobRun
from graphveil.stealth.task import Task
from graphveil.studies.poster.experiments import Experiments
from graphveil.studies.poster.plan import StealthPlan
from graphveil.studies.trials import fingerprint


def task_named(network: str) -> Task:
    """A citation network, or a stand-in that needs no download and is about as sparse and as hard."""
    if network != "lfr":
        return Task.load(network)
    return Task.split(lfr(600, 0.2, 0.3, average_degree=5, max_degree=40, min_community=70, max_community=130))


def shared_settings(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters that decide a job's result, beside its network and seed."""
    return {name: value for name, value in parameters.items() if name not in ("networks", "repeats", "seed")}


def _experiments(task: Task, plan: StealthPlan, seed: int, **_: str) -> pd.DataFrame:
    return Experiments(task, plan, seed).table().assign(graph_edges=task.graph.n_edges)


class StealthRun(JobRun):
    name, sources = "stealth", ("graph.py", "edits.py", "stealth/*.py", "studies/poster/*.py")

    def jobs(self) -> list[Job]:
        plan, tasks = self.plan, {name: task_named(name) for name in self.plan.networks}
        inputs = {
            name: fingerprint(
                task.graph.fingerprint,
                [part.tolist() for part in (task.classes, task.train, task.validation, task.test)],
                shared_settings(plan.model_dump()),
            )
            for name, task in tasks.items()
        }
        return [
            Job(_experiments, {"network": name, "seed": seed, "inputs": inputs[name]}, (task, plan))
            for seed in range(plan.seed, plan.seed + plan.repeats)
            for name, task in tasks.items()
        ]
