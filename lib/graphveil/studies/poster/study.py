"""The poster's study as stored jobs: one for each network and seed."""

from operator import itemgetter

import pandas as pd

from graphveil.datasets.lfr import lfr
from graphveil.runs.comparison import Criteria
from graphveil.runs.jobs import Job
from graphveil.runs.runner import Run
from graphveil.stealth.task import Task
from graphveil.studies.poster.experiments import Experiments
from graphveil.studies.poster.plan import StealthPlan


def task_named(network: str) -> Task:
    """A citation network, or a stand-in that needs no download and is about as sparse and as hard."""
    if network != "lfr":
        return Task.load(network)
    return Task.split(lfr(600, 0.2, 0.3, average_degree=5, max_degree=40, min_community=70, max_community=130))


def _experiments(task: Task, plan: StealthPlan, seed: int, **_: str) -> pd.DataFrame:
    return Experiments(task, plan, seed).table().assign(graph_edges=task.graph.n_edges)


def _independent_of_the_plan(table: pd.DataFrame) -> pd.DataFrame:
    """The rows whose edits do not depend on the plan's highest rate, as those drawn from Metattack's pool do."""
    return table[table["experiment"].isin(["density", "greedy", "metattack"]) & (table["variant"] != "metattack")]


class StealthRun(Run):
    name = "stealth"
    criteria = Criteria(
        ["network", "seed", "experiment", "variant", "rate"],
        noise={"frozen": 0.01, "retrained": 0.02},
        groups=["experiment"],
        unit=["network", "seed"],  # Its rows share their victims.
        rows=_independent_of_the_plan,
        conditions=itemgetter("epochs", "degree_gap"),
    )

    def jobs(self) -> list[Job]:
        plan = self.plan
        tasks = {name: task_named(name) for name in plan.networks}
        # A job's plan is that of its network and seed alone, so that a longer run reuses it.
        return [
            Job(_experiments, {"network": name, "seed": seed}, (task, plan.but(networks=name, seed=seed, repeats=1)))
            for seed in range(plan.seed, plan.seed + plan.repeats)
            for name, task in tasks.items()
        ]
