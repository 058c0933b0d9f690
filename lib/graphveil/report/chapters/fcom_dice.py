"""FCom-DICE beside DICE on the LFR graphs."""

from typing import Any

import pandas as pd

from graphveil.report import charts
from graphveil.report import statistics as stats
from graphveil.report.chapters.paper_claims import SETTING
from graphveil.report.statistics import HIDING
from graphveil.report.words import interval, number


def fcom_dice_by_budget(summary: pd.DataFrame) -> Any:
    table = stats.means(summary[summary["method"] == "fcom_dice"], ["mu", "sigma_c", "budget"])
    return charts.lines(table, "budget", "Mean score", color="sigma_c", panel="mu")


def methods_by_budget(summary: pd.DataFrame) -> Any:
    return charts.lines(stats.means(summary, ["mu", "method", "budget"]), "budget", "Mean score", "method", panel="mu")


def relative_gain(summary: pd.DataFrame) -> Any:
    table = stats.tidy(stats.edited(summary), lambda score: stats.relative_gain(summary, score, SETTING), HIDING)
    return charts.heatmaps([(table, "sigma_c", "mu")], ".0%", skewed=True)


def absolute_gain(summary: pd.DataFrame) -> Any:
    summary = stats.edited(summary)
    table = stats.tidy(summary, lambda score: stats.difference(summary, score, SETTING), HIDING)
    return charts.heatmaps([(table, "sigma_c", "mu")])


def agreement_by_budget(summary: pd.DataFrame) -> Any:
    table = stats.means(summary[summary["method"] == "fcom_dice"], [*SETTING, "budget"], ["ecs"])
    return charts.lines(table, "budget", "Mean ECS", color="sigma_c", panel="mu")


def median_gain(summary: pd.DataFrame, score: str, by: list[str]) -> pd.DataFrame:
    """A draws table of one row: the median over settings of the relative gain."""
    return stats.relative_gain(summary, score, by).median().to_frame().T


def numbers(summary: pd.DataFrame) -> dict[str, str]:
    texts = {}
    for score in HIDING:
        lead = stats.difference(stats.edited(summary), score, SETTING)[0]
        texts[f"median_{score}"] = interval(stats.estimate(median_gain(summary, score, SETTING)).iloc[0], ".0%")
        texts[f"ahead_{score}"] = f"{(lead > 0).sum()} of {len(lead)}"
        texts[f"largest_{score}"] = number(lead.max(), ".3f" if score == "m1" else ".2f")
    fcom = summary[summary["method"] == "fcom_dice"]
    agreement = stats.draws(fcom, "ecs", ["budget"])
    texts["ecs_change"] = interval(stats.estimate((agreement.iloc[-1] - agreement.iloc[0]).to_frame().T).iloc[0])
    lowest = stats.edited(fcom).pipe(
        lambda rows: rows[rows["budget"] == min(rows["budget"], key=lambda b: abs(b - 0.2))]
    )
    texts["rewritten"] = (
        f"{(lowest['feature_rows'] / lowest['size']).mean():.0%} at budget {lowest['budget'].iloc[0]:g}"
    )
    return texts
