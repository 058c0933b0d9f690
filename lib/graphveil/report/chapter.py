"""What a chapter's notebook calls: read its parameters, run its trials, and show each result for each run."""

import itertools
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import pandas as pd
from IPython import get_ipython
from myst_nb import glue

from graphveil.paths import recorded_folder, store_folder
from graphveil.report import views
from graphveil.runs.recorded import Recorded, read_recorded
from graphveil.studies.plan import Plan
from graphveil.studies.registry import compare, run_study
from graphveil.studies.summary import distinct_cells

DISAGREES_FROM = 4  # Standard errors.
_PAPERMILL_NAMES = ("PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH")


def parameters(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The variables that a notebook set before its first import: its parameters, and any that papermill added.

    Papermill only warns about a misspelled name. Handing all of them to a settings class makes that an error.
    """
    own = getattr(get_ipython(), "user_ns_hidden", {})
    names = (
        name for name in namespace if not name.startswith("_") and name not in own and name not in _PAPERMILL_NAMES
    )
    before = itertools.takewhile(lambda n: not (callable(namespace[n]) or isinstance(namespace[n], ModuleType)), names)
    return {name: namespace[name] for name in before}


def recorded_run(name: str) -> Recorded:
    return read_recorded(recorded_folder() / f"{name}.parquet")


def summary_of(plan: Plan) -> pd.DataFrame:
    return results_of(plan.model_dump())


def results_of(parameters: dict[str, Any]) -> pd.DataFrame:
    """The summary of any study, after running what the project's store lacks of it."""
    return run_study(parameters, store_folder())


def trial_count(summary: pd.DataFrame) -> int:
    return int(distinct_cells(summary)["trials"].sum())


def with_baseline(plan: Plan) -> Plan:
    """The plan with budget 0, which every chapter shows."""
    if not any(plan.budgets):
        raise ValueError(f"budgets cannot be {plan.budgets}: a chapter needs one above 0, up to 1")
    return plan.but(budgets=sorted({0, *plan.budgets}))


def check(summary: pd.DataFrame, plan: Plan, recorded: Recorded) -> tuple[str, bool]:
    """A sentence on how a build compares with a recorded run, and whether they disagree."""
    comparison = compare(summary, recorded, plan.model_dump())
    return comparison.sentence, comparison.agrees is False


class Source(NamedTuple):
    """What a run gives a figure to work from, and how many trials lie behind it."""

    data: Any
    trials: int


class Chapter:
    """Results from this build and from a recorded run, side by side through the same code."""

    def __init__(self, build: Source, recorded: Source, recorded_first: bool = False) -> None:
        self.build, self.recorded, self.recorded_first = build, recorded, recorded_first

    @classmethod
    def run(cls, plan: Plan, recorded: str, needs: tuple[str, ...] = ()) -> "Chapter":
        """Run the plan, which must include the methods in ``needs``, and say how it compares with a recorded run."""
        if not set(needs) <= set(plan.methods):
            raise ValueError(f"methods cannot be {plan.methods}: this chapter needs {' and '.join(needs)}")
        past = recorded_run(recorded)
        if plan.networks and not past.stamp["parameters"]["networks"]:
            raise ValueError(f"networks cannot be {plan.networks}: this chapter is on LFR graphs; use real_networks")
        if plan.edges and not past.stamp["parameters"]["networks"]:
            raise ValueError(f"edges cannot be {plan.edges}: this chapter is on LFR graphs; use own_network")
        summary = summary_of(with_baseline(plan))
        chapter = cls(Source(summary, trial_count(summary)), Source(past.summary, trial_count(past.summary)))
        sentence, disagrees = check(summary, plan, past)
        views.note(
            f"This build has {chapter.build.trials:,} trials in the {plan.setup} setup. The recorded run has "
            f"{chapter.recorded.trials:,}. Each figure and table can be switched between the two. {sentence}",
            warning=disagrees,
        )
        return chapter

    def through(self, step: Callable[[Any], Any]) -> "Chapter":
        """The chapter with each run's data passed through a step. Trial counts follow a step that selects rows."""

        def after(source: Source) -> Source:
            data = step(source.data)
            selection = isinstance(data, pd.DataFrame) and "trials" in data
            return Source(data, trial_count(data) if selection else source.trials)

        return Chapter(after(self.build), after(self.recorded), self.recorded_first)

    def show(self, make: Callable[[Any], Any], title: str = "") -> None:
        """Display the chart or table that ``make`` returns for each run."""
        runs = [("This build", self.build), ("Recorded run", self.recorded)][:: -1 if self.recorded_first else 1]
        tabs = {f"{label}: {run.trials:,} trial{'s' * (run.trials != 1)}": make(run.data) for label, run in runs}
        views.show(make.__name__, tabs, title)

    def quote(self, make: Callable[[Any], dict[str, str]]) -> None:
        """Let the prose use the texts that ``make`` returns: ``key`` for this build, and ``key_recorded``."""
        quote(make(self.build.data))
        quote({f"{key}_recorded": text for key, text in make(self.recorded.data).items()})


def quote(texts: dict[str, str]) -> None:
    for key, text in texts.items():
        glue(key, text, display=False)
