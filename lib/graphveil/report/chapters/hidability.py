"""Which communities can be hidden."""

from typing import Any, NamedTuple

import pandas as pd

from graphveil.measures.descriptors import DESCRIPTORS
from graphveil.report import charts
from graphveil.report import statistics as stats
from graphveil.report.chapters import forest as hidability
from graphveil.report.words import interval, listed, name, number


class Analysis(NamedTuple):
    summary: pd.DataFrame
    cases: pd.DataFrame
    forests: dict[str, hidability.Explanation]


def dice_trials(summary: pd.DataFrame) -> pd.DataFrame:
    return stats.at_default_p(summary[summary["method"] == "dice"])


def analyse(
    summary: pd.DataFrame, join: hidability.Join = "correct", split: hidability.Split = "community"
) -> Analysis:
    summary = dice_trials(summary)
    cases = hidability.cases(summary, join)
    return Analysis(summary, cases, {score: hidability.explain(cases, score, split) for score in ("m1", "m2")})


def descriptor_table(analysis: Analysis) -> pd.DataFrame:
    spread = analysis.cases[list(DESCRIPTORS)].quantile([0, 0.5, 1]).map(lambda value: number(value, ".3g"))
    return pd.DataFrame(
        {
            "Descriptor": name(key),
            "Meaning": meaning,
            "Median": spread.loc[0.5, key],
            "Range": f"{spread.loc[0, key]} to {spread.loc[1, key]}",
        }
        for key, meaning in DESCRIPTORS.items()
    )


def importance_table(analysis: Analysis) -> pd.DataFrame:
    shares = {score: stats.estimate(forest.shares) for score, forest in analysis.forests.items()}
    order = sum(table["value"] for table in shares.values()).sort_values(ascending=False).index  # type: ignore[union-attr]
    table = pd.DataFrame({"Descriptor": [*map(name, order), "R² on held-out communities"]})
    for score, forest in analysis.forests.items():
        r2 = interval(stats.estimate(forest.r2).iloc[0], ".2f")
        table[name(score)] = [*(interval(shares[score].loc[key], ".1%") for key in order), r2]
    return table


def shap_beeswarms(analysis: Analysis) -> Any:
    points = {
        score: pd.DataFrame({"shap": forest.shap_values.stack(), "feature": forest.features.stack()})
        for score, forest in analysis.forests.items()
    }
    return charts.beeswarms(pd.concat(points, names=["score", "case", "descriptor"]).reset_index())


def numbers(analysis: Analysis) -> dict[str, str]:
    communities = analysis.cases.groupby(stats.COMMUNITY, dropna=False).ngroups
    clean = analysis.summary.query("budget == 0").merge(
        analysis.cases, on=[*stats.COMMUNITY, "sigma_c"], suffixes=("_clean", "")
    )
    texts = {
        "cases": f"{len(analysis.cases):,} cases on {communities:,} communities",
        "clean_correlation": number(clean["m2_clean"].corr(clean["m2"]), ".2f"),
    }
    for score, forest in analysis.forests.items():
        top = forest.shares[0].nlargest(2)
        texts[f"r2_{score}"] = interval(stats.estimate(forest.r2).iloc[0], ".2f")
        texts[f"top_{score}"] = listed([f"{name(key).lower()} ({number(share, '.0%')})" for key, share in top.items()])
    return texts
