"""How DICE fares as the budget, the mixing, the features and the share of deletions vary."""

from typing import Any

import pandas as pd

from graphveil.report import charts
from graphveil.report import statistics as stats
from graphveil.report.chapters.paper_claims import HIDING
from graphveil.report.words import SYMBOLS, interval, level, name, number


def dice_only(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["method"] == "dice"]


def clean_detector(summary: pd.DataFrame) -> Any:
    clean = summary[summary["budget"] == 0]
    return charts.lines(stats.means(clean, ["sigma_c", "mu"], ("ecs", "clusters")), "mu", "Mean at budget 0", "sigma_c")


def hiding_by_budget(summary: pd.DataFrame) -> Any:
    table = stats.means(summary, ["mu", "sigma_c", "budget"])
    return charts.lines(table, "budget", "Mean score", color="sigma_c", panel="mu")


def _rates(summary: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, str]:
    title = "Change per unit of budget" if stats.is_printed(summary) else "Change per budget step"
    return stats.tidy(summary, lambda score: stats.rate_of_change(summary, score, by), HIDING), title


def rate_by_mixing_and_features(summary: pd.DataFrame) -> Any:
    table, title = _rates(summary, ["sigma_c", "mu"])
    return charts.lines(table, "mu", title, color="sigma_c")


def rate_by_features(summary: pd.DataFrame) -> Any:
    table, title = _rates(summary, ["sigma_c"])
    return charts.lines(table, "sigma_c", title, even_x=True)


def rate_by_mixing(summary: pd.DataFrame) -> Any:
    table, title = _rates(summary, ["mu"])
    return charts.lines(table, "mu", title)


def hiding_by_deletions(summary: pd.DataFrame) -> Any:
    pairs = (("p", "sigma_c"), ("p", "mu"), ("sigma_c", "mu"))
    return charts.heatmaps([(stats.means(stats.edited(summary), [x, y]), x, y) for x, y in pairs])


def trend_test(summary: pd.DataFrame) -> pd.DataFrame:
    tests = {score: stats.trend_test(summary, score) for score in HIDING}
    return pd.DataFrame(
        {
            "Score": name(score),
            "Graphs with a falling trend": f"{test['falling']:.0f} of {test['graphs']:.0f}",
            "Combined Z": number(test["z"], ".1f"),
            "One-sided p": "below 1e−15" if test["p"] < 1e-15 else number(test["p"], ".1g"),
        }
        for score, test in tests.items()
    )


def numbers(summary: pd.DataFrame) -> dict[str, str]:
    """M2 at the two ends of each factor's range, and those ends."""
    default = stats.at_default_p(summary)
    texts = {"z": number(stats.trend_test(default, "m2")["z"], ".1f"), "p": level(default["p"].iloc[0])}
    factors = {
        "budget": default,
        "mu": stats.edited(default),
        "sigma_c": stats.edited(default),
        "p": stats.edited(summary),
    }
    for factor, rows in factors.items():
        ends = stats.estimate(stats.draws(rows, "m2", [factor])).iloc[[0, -1]]
        texts[f"by_{factor}"] = " to ".join(
            f"{m2:.2f} ({SYMBOLS[factor]} {level(at)})" for at, m2 in ends["value"].items()
        )
    clean = stats.estimate(stats.draws(default[default["budget"] == 0], "m2", ["mu", "sigma_c"]))
    mu, sigma_c = clean["value"].idxmax()
    texts["worst_clean"] = f"{interval(clean.loc[mu, sigma_c], '.2f')} at μ = {mu:g} and σc = {sigma_c:g}"
    return texts
