"""The studies that a parameter file can name with ``study:``."""

import reprlib
import tempfile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from graphveil.runs.comparison import Comparison, compare_summaries
from graphveil.runs.recorded import Recorded
from graphveil.runs.runner import Run

# Each study's plan and run, imported only when it is asked for.
STUDIES = {
    "sweep": ("graphveil.studies.plan:Plan", "graphveil.studies.sweep:SweepRun"),
    "network_statistics": (
        "graphveil.studies.network_statistics:NetworksPlan",
        "graphveil.studies.network_statistics:NetworksRun",
    ),
    "exposure": ("graphveil.studies.exposure:ExposurePlan", "graphveil.studies.exposure:ExposureRun"),
    "structure": ("graphveil.studies.structure:StructurePlan", "graphveil.studies.structure:StructureRun"),
    "stealth": ("graphveil.studies.poster.plan:StealthPlan", "graphveil.studies.poster.study:StealthRun"),
}


def start_run(parameters: dict[str, Any], store: str | Path) -> Run:
    plan, run = _classes(parameters)
    return run(plan(**parameters), store)


def run_study(
    parameters: dict[str, Any], store: str | Path | None = None, scheduler: str | None = None, progress: bool = True
) -> pd.DataFrame:
    """Run the study that ``parameters["study"]`` names, and return its summary. The rest is as in :func:`sweep`."""
    with tempfile.TemporaryDirectory() as scratch:
        run = start_run(parameters, scratch if store is None else store)
        run.complete(scheduler, progress)
        summary = run.summary()
    summary.attrs["parameters"] = run.plan.model_dump()
    return summary


def compare(summary: pd.DataFrame, recorded: Recorded, parameters: dict[str, Any] | None = None) -> Comparison:
    """Whether a summary agrees with a recorded run of the same study.

    Args:
        parameters: those of the summary's run, as ``plan.model_dump()`` gives them. A table from :func:`sweep` or
            :func:`run_study` carries its own.
    """
    ours, theirs = parameters or summary.attrs["parameters"], recorded.stamp["parameters"]
    criteria = _classes(theirs)[1].criteria
    if criteria.conditions(ours) != criteria.conditions(theirs):
        return Comparison(cells=0)
    return compare_summaries(summary, recorded.summary, criteria)


def _classes(parameters: dict[str, Any]) -> tuple[type, type[Run]]:
    study = parameters.get("study", "sweep")
    if not isinstance(study, str) or study not in STUDIES:
        raise ValueError(f"study cannot be {reprlib.repr(study)}: choose from {', '.join(STUDIES)}")
    plan, run = STUDIES[study]
    return resolve_name(plan), resolve_name(run)
