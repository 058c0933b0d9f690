"""Whether a run agrees with a recorded one, on the settings that both cover."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

DISAGREES_FROM = 4  # Standard errors. Chance passes that once in 16,000 comparisons.


@dataclass(frozen=True)
class Criteria:
    """How two summaries of a study are compared.

    Attributes:
        cell: the columns that identify a row.
        noise: the scores to compare, each with the standard deviation that one trial shows between two runs. Where
            the recorded run has a larger one for a row, in the column ``<score>_sd``, that is used.
        groups: the columns within whose values the rows' differences are added up, such as the method.
        unit: the columns that rows share if they err together. By default, each row errs alone.
        rows: which of a summary's rows can be compared. By default all.
        conditions: what two runs' parameters must share, because it changes the rows and is none of their columns.
    """

    cell: list[str]
    noise: dict[str, float]
    groups: list[str]
    unit: list[str] = field(default_factory=list)
    rows: Callable[[pd.DataFrame], pd.DataFrame] = lambda summary: summary
    conditions: Callable[[dict[str, Any]], Any] = lambda parameters: None


class Comparison(NamedTuple):
    """How many rows two runs share, and by how many standard errors a group's mean score differs at most."""

    cells: int
    errors: float = np.nan
    worst: str = ""  # That score and group.

    @property
    def agrees(self) -> bool | None:
        """``None`` if there was nothing to compare."""
        return self.errors < DISAGREES_FROM if self.cells else None

    @property
    def sentence(self) -> str:
        if not self.cells:
            return "This run and the recorded one have no settings in common, so they are not compared."
        distance = "less than 0.1" if self.errors < 0.1 else f"up to {self.errors:.1f}"
        found = (
            f"On the settings that they share ({self.cells:,}), this run's mean scores are {distance} "
            "standard errors from the recorded run's"
        )
        if self.agrees:
            return f"{found}, so the two agree."
        return f"{found} ({self.worst}): the recorded run no longer matches the code."


def compare_summaries(summary: pd.DataFrame, recorded: pd.DataFrame, criteria: Criteria) -> Comparison:
    """The standard error comes from the trials' known noise, not from the differences, so one row can disagree."""
    ours, theirs = (_comparable(each, criteria) for each in (summary, recorded))
    shared = ours.merge(theirs, on=criteria.cell, suffixes=("", "_recorded"))
    scores = [score for score in criteria.noise if score in ours and score in theirs]
    errors = {}
    for score in scores:
        rows = shared.dropna(subset=[score, f"{score}_recorded"])
        spread = np.fmax(rows.get(f"{score}_sd_recorded", np.nan), criteria.noise[score])
        rows = rows.assign(
            gap=rows[score] - rows[f"{score}_recorded"],
            variance=spread**2 * (1 / rows["trials"] + 1 / rows["trials_recorded"]),
        )
        keys = list(dict.fromkeys(criteria.groups + (criteria.unit or criteria.cell)))
        units = rows.groupby(keys, dropna=False, as_index=False)[["gap", "variance"]].mean()
        for group, each in units.groupby(criteria.groups, dropna=False):
            errors[", ".join(map(str, (score, *group)))] = abs(each["gap"].sum()) / np.sqrt(each["variance"].sum())
    if not errors:
        return Comparison(0)
    worst = max(errors, key=errors.__getitem__)
    return Comparison(len(shared), float(errors[worst]), worst)


def _comparable(summary: pd.DataFrame, criteria: Criteria) -> pd.DataFrame:
    """The rows to compare, with keys of one type, and with a count and a spread even if the study gives none."""
    rows = criteria.rows(summary)
    defaults = {"trials": 1} | {f"{score}_sd": np.nan for score in criteria.noise}
    keys = {name: rows[name].astype(object).where(rows[name].notna(), None) for name in criteria.cell}
    return rows.assign(**keys, **{name: value for name, value in defaults.items() if name not in rows})
