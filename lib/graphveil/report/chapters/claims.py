"""The rules that turn a published claim and our estimate into a verdict.

An estimate is a *draws* series: the value first, then its resamples (see :mod:`graphveil.report.statistics`).
"""

import math
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from graphveil.report.statistics import estimate

CLOSE, NEAR, NEARLY_ALL = 0.1, 0.5, 0.9


class Verdict(StrEnum):
    HOLDS = "holds"
    IN_PART = "holds in part"
    FAILS = "does not hold"
    UNTESTED = "could not be tested"


class Finding(NamedTuple):
    """``ours`` is a text, or a ``value`` with its interval from ``low`` to ``high``."""

    verdict: Verdict
    ours: pd.Series | str


class Claim(NamedTuple):
    source: str  # Where it is made, such as "§5.1".
    statement: str
    stated: str  # The source's value, as text.
    finding: Finding
    style: str = ".2f"  # How to format our value.


def untested(reason: str = "not in this run") -> Finding:
    return Finding(Verdict.UNTESTED, reason)


def about(stated: float, draws: pd.Series) -> Finding:
    """A value holds if ours is within 10% of it; in part, if within 50% or if our interval contains it."""
    if (ours := _estimated(draws)) is None:
        return untested()
    gap = abs(ours["value"] - stated) / abs(stated)
    return _finding(gap <= CLOSE, gap <= NEAR or ours["low"] <= stated <= ours["high"], ours)


def between(low: float, high: float, draws: pd.Series) -> Finding:
    """A range or bound holds if our value lies in it; in part, if only our interval reaches it."""
    if (ours := _estimated(draws)) is None:
        return untested()
    return _finding(low <= ours["value"] <= high, ours["low"] <= high and low <= ours["high"], ours)


def always(differences: pd.DataFrame) -> Finding:
    """A direction, given as a draws table of differences that should all be positive.

    It holds if at least 90% are and none is negative beyond its interval; in part, if more than half are.
    Short of that, it takes a clearly negative difference to refute it.
    """
    differences = differences[differences[0].notna()]
    if differences.empty:
        return untested()
    ours = estimate(differences)
    positive, against = (ours["value"] > 0).sum(), (ours["high"] < 0).sum()
    text = f"{positive} of {len(ours)} comparisons; {(ours['low'] > 0).sum()} clearly so, {against} clearly not"
    if positive <= len(ours) / 2 and not against:
        return untested(f"too noisy: {text}")
    return _finding(positive >= NEARLY_ALL * len(ours) and not against, positive > len(ours) / 2, text)


def _estimated(draws: pd.Series) -> pd.Series | None:
    if draws.empty or math.isnan(draws.iloc[0]):
        return None
    return estimate(draws.astype(float).to_frame().T).iloc[0]


def _finding(holds: bool, in_part: bool, ours: pd.Series | str) -> Finding:
    return Finding(Verdict.HOLDS if holds else Verdict.IN_PART if in_part else Verdict.FAILS, ours)
