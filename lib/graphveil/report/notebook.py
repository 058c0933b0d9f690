"""What a chapter calls: read its parameters, show each figure for both runs, and write prose that the data checks.

A page describes one run. That is the reader's own, unless the variable ``GRAPHVEIL_OPENS_ON`` is ``recorded``, as it
is in a default build of the book.
"""

import ast
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from myst_nb import glue

from graphveil.datasets import networks
from graphveil.paths import recorded_folder
from graphveil.report import views
from graphveil.report.words import listed, name
from graphveil.runs.recorded import Recorded, read_recorded
from graphveil.settings import Settings
from graphveil.studies.plan import Plan
from graphveil.studies.registry import compare
from graphveil.studies.summary import CELL, distinct_cells

AnySettings = TypeVar("AnySettings", bound=Settings)
_PARAMETERS_CELL = "# Parameters"  # How ours starts, and the one that papermill adds.
_PAPERMILL_NAMES = ("PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH")
_PLAIN_DATA = (type(None), bool, int, float, str, list, tuple, dict)


def parameters(settings: type[AnySettings]) -> AnySettings:
    """The notebook's parameters as they stand now, validated.

    They are the variables of the cells that start with ``# Parameters``, and any other plain variable that is named
    like a setting. Papermill only warns about a misspelled name; here it is an error.
    """
    variables = get_ipython().user_ns
    latest = {cell.partition("\n")[0]: cell for cell in variables["In"] if cell.startswith(_PARAMETERS_CELL)}
    nodes = [node for cell in latest.values() for node in ast.parse(cell).body if isinstance(node, ast.Assign)]
    names = {target.id for node in nodes for target in node.targets if isinstance(target, ast.Name)}
    names |= {key for key in settings.model_fields if isinstance(variables.get(key, ...), _PLAIN_DATA)}
    return settings(**{key: variables[key] for key in sorted(names) if key not in _PAPERMILL_NAMES})


def sweep_plan(needs: Sequence[str], real_networks: bool = False, any_detector: bool = False) -> Plan:
    """The parameters of a chapter that sweeps the methods in ``needs``. Budget 0 is added, since every one shows it."""
    plan = parameters(Plan)
    if not set(needs) <= set(plan.methods):
        raise ValueError(f"methods cannot be {plan.methods}: this chapter needs {listed(needs)}")
    if not any(plan.budgets):
        raise ValueError(f"budgets cannot be {plan.budgets}: a chapter needs one above 0, up to 1")
    if plan.edges:
        raise ValueError(f"edges cannot be {plan.edges}: the chapter own_network reads your files")
    if not plan.on_lfr and not real_networks:
        raise ValueError("this chapter is on LFR graphs; for networks and graphs, use real_networks")
    if plan.detectors != ["dmon"] and not any_detector:
        raise ValueError("this chapter follows one detector, DMoN; the chapter detectors takes others")
    return plan.but(budgets=sorted({0, *plan.budgets}))


def at_hand(names: Sequence[str]) -> list[str]:
    """Those of the named networks that are downloaded or built in, or else NetworkX's. A note says which."""
    if not names:
        raise ValueError(f"networks cannot be empty in this chapter: choose from {', '.join(networks.NETWORKS)}")
    downloaded = networks.downloaded(networks.DATASETS | networks.CITATIONS)
    absent = [each for each in names if each not in downloaded and each not in networks.BUILT_IN]
    used = [each for each in names if each not in absent] or list(networks.BUILT_IN)
    note = f"This run uses {listed(map(name, used))}"
    note += ", from NetworkX." if set(used) <= set(networks.BUILT_IN) else "."
    if absent:
        command = f"graphveil data {' '.join(absent)}"
        note += f" The data folder lacks {listed(map(name, absent))}: run “{command}”, or set GRAPHVEIL_DATA."
    views.note(note)
    return used


def recorded_run(name: str) -> Recorded:
    return read_recorded(recorded_folder() / f"{name}.parquet")


def opens_on_recorded() -> bool:
    return os.environ.get("GRAPHVEIL_OPENS_ON") == "recorded"


@dataclass(frozen=True)
class Runs:
    """The results of this notebook's own run and of a recorded one, to be put through the same code."""

    own: Any
    recorded: Any
    own_trials: int
    recorded_trials: int
    unit: str = "trial"  # What the tabs count.

    @classmethod
    def of(cls, own: pd.DataFrame, recorded: str | pd.DataFrame, plan: Settings | None = None) -> Self:
        """A summary beside a recorded one, given by name.

        With the plan, a note says whether the two agree. Without it, only a disagreement is reported, for a summary
        that carries its own parameters.
        """
        if isinstance(recorded, pd.DataFrame):
            return cls(own, recorded, trial_count(own), trial_count(recorded))
        past = recorded_run(recorded)
        runs = cls.of(own, past.summary)
        if plan is not None:
            comparison = compare(own, past, plan.model_dump())
            described = "the recorded" if opens_on_recorded() else "this"
            views.note(
                f"This run has {runs.own_trials:,} trials, and the recorded run {runs.recorded_trials:,}. "
                f"{comparison.sentence} The text below describes {described} run.",
                warning=comparison.agrees is False,
            )
        elif "parameters" in own.attrs and (comparison := compare(own, past)).agrees is False:
            views.note(f"The run {recorded}: {comparison.sentence}", warning=True)
        return runs

    @classmethod
    def together(cls, several: Mapping[str, "Runs"]) -> Self:
        """Runs whose results are dictionaries, for a figure that draws on several."""
        return cls(
            own={key: runs.own for key, runs in several.items()},
            recorded={key: runs.recorded for key, runs in several.items()},
            own_trials=sum(runs.own_trials for runs in several.values()),
            recorded_trials=sum(runs.recorded_trials for runs in several.values()),
        )

    @property
    def described(self) -> Any:
        """The results that the page opens on, and that its prose describes."""
        return self.recorded if opens_on_recorded() else self.own

    @property
    def trials(self) -> int:
        """How many lie behind the described results."""
        return self.recorded_trials if opens_on_recorded() else self.own_trials

    def pipe(self, step: Callable[..., Any], *arguments: Any, **options: Any) -> Self:
        """Both runs after a step. If it selects rows of a summary, the counts of trials follow."""
        own, recorded = (step(results, *arguments, **options) for results in (self.own, self.recorded))
        if isinstance(own, pd.DataFrame) and isinstance(self.own, pd.DataFrame) and set(own) >= set(self.own):
            return type(self)(own, recorded, trial_count(own), trial_count(recorded), self.unit)
        return replace(self, own=own, recorded=recorded)

    def query(self, expression: str) -> Self:
        return self.pipe(pd.DataFrame.query, expression)

    def show(self, make: Callable[..., Any], title: str = "", **options: Any) -> None:
        """Display the Altair chart, DataFrame or sentence that ``make(results, **options)`` returns for each run."""
        runs = [(views.RECORDED, self.recorded_trials, self.recorded), ("This run", self.own_trials, self.own)]
        if not opens_on_recorded():
            runs.reverse()
        made = {}
        for run, count, results in runs:
            units = self.unit if count == 1 else f"{self.unit}s"
            made[f"{run}: {count:,} {units}"] = make(results, **options)
        words = re.findall(r"\w+", " ".join([make.__name__, *map(str, options.values())]))
        views.show("-".join(words), made, title)


def trial_count(table: pd.DataFrame) -> int:
    """The trials behind a summary, or the rows of any other table."""
    return int(distinct_cells(table)["trials"].sum()) if {*CELL, "trials"} <= set(table) else len(table)


def say(*sentences: str) -> None:
    """Display a paragraph of Markdown, such as an f-string that quotes results."""
    if text := " ".join(" ".join(sentences).split()):
        display({"text/markdown": text, "text/plain": text}, raw=True)


def checked(conclusion: str, holds: Any) -> str:
    """A conclusion that was written about the recorded run, for :func:`say`.

    If it does not hold there, the build fails. If it does not hold in a reader's own run, it is left out.
    """
    if not holds and opens_on_recorded():
        raise AssertionError(f"the recorded run no longer supports this: {' '.join(conclusion.split())}")
    return conclusion if holds else ""


def quote(**texts: str) -> None:
    """Offer texts to captions and to other pages, as ``{glue:text}`page.ipynb::key```."""
    for key, text in texts.items():
        glue(key, text, display=False)
