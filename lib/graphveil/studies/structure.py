"""What concealment does to the graph itself, measured without the detector."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from graphveil.detection.classical import leiden
from graphveil.measures.scores import ecs, modularity
from graphveil.runs.jobs import Job, JobRun
from graphveil.studies.plan import Plan
from graphveil.studies.scenes import Scene, scenes
from graphveil.studies.summary import CELL
from graphveil.studies.trials import edits_for, grid
from graphveil.version import TRIAL_SOURCES

MEASURES = ["member_degree_change", "outsider_degree_change", "modularity_change", "leiden_outside"]


class StructurePlan(Plan):
    study: Literal["structure"] = Field("structure", description="the kind of study")  # type: ignore[assignment]


class StructureRun(JobRun):
    """The edits of a sweep's own trials, with a summary in the same shape."""

    name, sources = "structure", (*TRIAL_SOURCES, "studies/structure.py")

    def jobs(self) -> list[Job]:
        plan = self.plan
        settings = {"budgets": plan.budgets, "repeats": plan.repeats, "run_seed": plan.seed}
        return [
            Job(
                _measure,
                scene.name
                | settings
                | {"method": method, "p": p, "targets": scene.targets, "graph": scene.graph.fingerprint},
                (scene,),
            )
            for scene in scenes(plan)
            for method in plan.methods
            for p in plan.p
        ]

    def summary(self) -> pd.DataFrame:
        cells = super().summary().groupby(CELL, dropna=False, sort=False)
        return cells[MEASURES].mean().assign(trials=cells.size()).reset_index()


def _measure(
    scene: Scene, method: str, p: float, budgets: list[float], repeats: int, run_seed: int, **_: Any
) -> pd.DataFrame:
    """Leiden runs with another seed on each edited graph, so budget 0 shows how much it varies by itself."""
    graph, trials = scene.graph, grid(scene, budgets, repeats, run_seed)
    clean, quality, rows = leiden(graph.to_igraph(), run_seed), modularity(graph), []
    for trial, edits in zip(trials.itertuples(), edits_for(scene, method, p, trials), strict=True):
        edited, member = graph.apply(edits), graph.communities == trial.target
        moved = np.abs(edited.degrees - graph.degrees)
        degree_changes = [moved[side].sum() / max(graph.degrees[side].sum(), 1) for side in (member, ~member)]
        found = leiden(edited.to_igraph(), trial.seed)
        rows.append([*degree_changes, modularity(edited) - quality, ecs(clean[~member], found[~member])])
    return trials.join(pd.DataFrame(rows, columns=MEASURES))
