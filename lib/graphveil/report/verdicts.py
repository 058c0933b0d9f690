"""The rules that turn a published claim and our estimate into a verdict, and the verdicts as a table.

An estimate is a *draws* series: the value first, then its resamples (see :mod:`graphveil.report.statistics`).
"""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import pandas as pd
from IPython.display import Markdown, display

from graphveil.report.statistics import estimate
from graphveil.report.views import markdown_table, plain
from graphveil.report.words import interval, listed

CLOSE = 0.1  # A value holds if ours is within this share of it,
NEAR = 0.5  # and holds in part within this share.
NEARLY_ALL = 0.9  # The share of comparisons that a direction needs.


class Verdict(StrEnum):
    HOLDS = "holds"
    IN_PART = "holds in part"
    FAILS = "does not hold"
    UNTESTED = "could not be tested"


# The table's groups in order, with the style of each.
_GROUPS = {Verdict.FAILS: "gv-bad", Verdict.IN_PART: "gv-mixed", Verdict.UNTESTED: "gv-none", Verdict.HOLDS: "gv-good"}


class Finding(NamedTuple):
    verdict: Verdict
    ours: pd.Series | str  # A text, or a ``value`` with its interval from ``low`` to ``high``.
    reason: str = ""  # Which part of the rule gave a verdict other than "holds".


class Claim(NamedTuple):
    source: str  # Where it is made, such as "§5.1".
    statement: str
    stated: str  # The source's value, as text.
    finding: Finding
    style: str = ".2f"  # How to format our value.
    evidence: str = ""  # The name of our figure or table, such as "fig-dice", or the label of a section.
    why: str = ""  # What lies behind a verdict other than "holds", where that is known.

    @property
    def ours(self) -> str:
        value = self.finding.ours
        return value if isinstance(value, str) else interval(value, self.style)


def untested(reason: str = "This run lacks the settings or the data that it needs.") -> Finding:
    return Finding(Verdict.UNTESTED, "none", reason)


def about(stated: float, draws: pd.Series) -> Finding:
    """A value holds if ours is within 10% of it; in part, if within 50% or if our interval contains it."""
    if (ours := _estimated(draws)) is None:
        return untested()
    gap = (ours["value"] - stated) / abs(stated)
    if abs(gap) <= CLOSE:
        return Finding(Verdict.HOLDS, ours)
    reason = f"Ours is {abs(gap):.0%} {'higher' if gap > 0 else 'lower'}"
    if ours["low"] <= stated <= ours["high"]:
        return Finding(Verdict.IN_PART, ours, f"{reason}, but our interval contains the stated value.")
    return Finding(Verdict.IN_PART if abs(gap) <= NEAR else Verdict.FAILS, ours, f"{reason}.")


def between(low: float, high: float, draws: pd.Series) -> Finding:
    """A range or bound holds if our value lies in it; in part, if only our interval reaches it."""
    if (ours := _estimated(draws)) is None:
        return untested()
    if low <= ours["value"] <= high:
        return Finding(Verdict.HOLDS, ours)
    reason = f"Ours is {'higher' if ours['value'] > high else 'lower'} than stated"
    if ours["low"] <= high and low <= ours["high"]:
        return Finding(Verdict.IN_PART, ours, f"{reason}, but our interval reaches it.")
    return Finding(Verdict.FAILS, ours, f"{reason}.")


def always(differences: pd.DataFrame) -> Finding:
    """A direction, given as a draws table of differences that should all be positive.

    It holds if at least 90% are and none is negative beyond its interval; in part, if more than half are.
    Short of that, it takes a clearly negative difference to refute it.
    """
    differences = differences[differences[0].notna()]
    if differences.empty:
        return untested()
    ours = estimate(differences)
    agreeing = (ours["value"] > 0).sum()
    clearly_against = (ours["high"] < 0).sum()
    text = f"{agreeing:,} of {len(ours):,} agree"
    if agreeing >= NEARLY_ALL * len(ours) and not clearly_against:
        return Finding(Verdict.HOLDS, text)
    reason = f"Exceptions: {len(ours) - agreeing}, of which {clearly_against or 'none'} beyond the interval."
    if agreeing > len(ours) / 2:
        return Finding(Verdict.IN_PART, text, reason)
    if clearly_against:
        return Finding(Verdict.FAILS, text, reason)
    return Finding(Verdict.UNTESTED, text, "Too noisy: at most half agree, and none clearly disagrees.")


def tally(claims: Sequence[Claim]) -> str:
    """Such as "3 hold, 1 holds in part and 2 do not hold"."""
    counts = Counter(claim.finding.verdict for claim in claims)
    plural = {verdict: verdict.replace("holds", "hold").replace("does", "do") for verdict in Verdict}
    return listed([f"{counts[v]} {v if counts[v] == 1 else plural[v]}" for v in Verdict if counts[v]])


def show_verdicts(claims: Sequence[Claim]) -> None:
    display(verdict_tables(claims))


def verdict_tables(claims: Sequence[Claim]) -> Markdown:
    """A table for each verdict, failures first. Each row links to its evidence and gives its reason."""
    groups = []
    for verdict, style in _GROUPS.items():
        rows = [
            {"Claim": _claim_cell(claim), "Stated": plain(claim.stated), "Ours": plain(claim.ours)}
            for claim in claims
            if claim.finding.verdict == verdict
        ]
        if rows:
            heading = f"**{verdict.capitalize()}: {len(rows)} of {len(claims)}**"
            groups += [f'<div class="gv-verdicts {style}">', heading, markdown_table(pd.DataFrame(rows)), "</div>"]
    return Markdown("\n\n".join(groups))


def _claim_cell(claim: Claim) -> str:
    cell = f"{plain(claim.statement)} ({plain(claim.source)})."
    if claim.finding.verdict != Verdict.HOLDS:
        reasons = f"{claim.finding.reason} {claim.why}".strip()
        cell += f" *{plain(reasons)}*"
    if claim.evidence:
        role = "numref" if claim.evidence.startswith(("fig-", "tab-")) else "ref"
        cell += f" See our {{{role}}}`{claim.evidence}`."
    return cell


def _estimated(draws: pd.Series) -> pd.Series | None:
    if draws.empty or math.isnan(draws.iloc[0]):
        return None
    return estimate(draws).iloc[0]
