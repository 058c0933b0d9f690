"""What concealment does to the graph itself, measured without the detector."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from graphveil.detection.classical import leiden
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.hiding.method import Method
from graphveil.measures.scores import ecs, modularity
from graphveil.runs.comparison import Criteria
from graphveil.runs.jobs import Job
from graphveil.runs.runner import Run
from graphveil.studies.graphs import GRAPH, graphs_of
from graphveil.studies.plan import Plan
from graphveil.studies.summary import CASE
from graphveil.studies.trials import grid, make_edits

# Each measure, and about how much it varies between two trials.
_NOISE = {
    "member_degree_change": 0.01,
    "outsider_degree_change": 0.001,
    "modularity_change": 0.001,
    "leiden_outside": 0.05,
}
MEASURES = list(_NOISE)
_CELL = [*CASE, "method", "p", "budget"]


class StructurePlan(Plan):
    study: Literal["structure"] = Field("structure", description="the kind of study")  # type: ignore[assignment]


class StructureRun(Run):
    """The edits of a sweep's own trials, with a summary in the same shape."""

    name = "structure"
    criteria = Criteria(_CELL, _NOISE, groups=["method"])

    def jobs(self) -> list[Job]:
        plan = self.plan
        common = {"budgets": plan.budgets, "repeats": plan.repeats, "run_seed": plan.seed}
        return [
            Job(_measure, named.name | common | {"method": method.name, "p": p}, (named.graph, named.targets, method))
            for named in graphs_of(plan)
            for method in map(METHODS.resolve, plan.methods)
            for p in plan.p
            if method.applies_to(named.graph)
        ]

    def summary(self) -> pd.DataFrame:
        cells = super().summary().groupby(_CELL, dropna=False, sort=False)
        return cells[MEASURES].mean().assign(trials=cells.size()).reset_index()


def _measure(
    graph: Graph,
    targets: list[int],
    hide: Method,
    p: float,
    budgets: list[float],
    repeats: int,
    run_seed: int,
    **name: Any,
) -> pd.DataFrame:
    """Leiden runs with another seed on each edited graph, so budget 0 shows how much it varies by itself."""
    trials = grid(graph, {column: name[column] for column in GRAPH}, targets, budgets, repeats, run_seed)
    before = leiden(graph.to_igraph(), run_seed)
    rows = []
    for trial, edits in zip(trials.itertuples(), make_edits(graph, hide, p, name["setup"], trials), strict=True):
        edited = graph.apply(edits)
        member = graph.communities == trial.target
        moved = np.abs(edited.degrees - graph.degrees)
        degree_changes = [moved[side].sum() / max(graph.degrees[side].sum(), 1) for side in (member, ~member)]
        after = leiden(edited.to_igraph(), trial.seed)
        rows.append([*degree_changes, modularity(edited) - modularity(graph), ecs(before[~member], after[~member])])
    return trials.join(pd.DataFrame(rows, columns=MEASURES))
