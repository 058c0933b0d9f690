"""Means, trends and gains from a summary, with intervals that treat the community as the unit.

Trials on one community are alike, so counting each as evidence would overstate certainty. Instead the communities
of each graph are resampled. A *draws* table has a row for each quantity; its column 0 is the estimate, and each
further column is one resample. Arithmetic on such tables carries the uncertainty along.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

# The columns that decide a graph's edges and communities. Those of its features are not among them.
TOPOLOGY = ["network", "setup", "mu", "min_community", "n", "average_degree", "graph_seed"]
COMMUNITY = [*TOPOLOGY, "target"]
HIDING = ("m1", "m2")
RESAMPLES = 1000
# Degrees of freedom, which are communities less graphs. With one, an interval is 25 standard errors wide.
LEAST_FREEDOM = 2
TAIL = 0.025  # Of the resamples, on each side of a 95% interval.


def draws(summary: pd.DataFrame, value: str, by: Sequence[str], weight: str | None = None) -> pd.DataFrame:
    """The mean of a column within groups. Rows count equally, or by the column ``weight``.

    A group with too few communities has an estimate and no resamples. Those of a column that is never negative stay
    between 0 and 1, or for a count, between 0 and its largest value.
    """
    community = summary.groupby(COMMUNITY, dropna=False).ngroup().to_numpy()
    graph_of_community = summary.groupby(TOPOLOGY, dropna=False).ngroup().groupby(community).first().to_numpy()
    groups = summary.groupby(list(by), dropna=False)
    group = groups.ngroup().to_numpy()
    known = summary[value].notna().to_numpy()
    row_weights = known * (1.0 if weight is None else summary[weight].to_numpy())

    times_drawn = resampling(graph_of_community)
    total = sparse.csr_array((summary[value].fillna(0).to_numpy() * row_weights, (group, community))) @ times_drawn
    count = sparse.csr_array((row_weights, (group, community))) @ times_drawn
    resampled = total / np.where(count > 0, count, np.nan)
    mean = resampled[:, :1]

    # A bootstrap of few units is too sure of itself, so it is widened from the normal quantile to Student's.
    units = pd.DataFrame({"communities": community, "graphs": graph_of_community[community]})
    units = units[known].groupby(group[known]).nunique().reindex(range(groups.ngroups))
    freedom = (units["communities"] - units["graphs"]).to_numpy()[:, None]
    widening = stats.t.ppf(1 - TAIL, np.where(freedom >= LEAST_FREEDOM, freedom, np.nan)) / stats.norm.ppf(1 - TAIL)
    widened = mean + (resampled[:, 1:] - mean) * widening

    if summary[value].min() >= 0:
        widened = widened.clip(0, max(1, summary[value].max()))
    return pd.DataFrame(np.hstack([mean, widened]), index=groups.size().index)


def resampling(strata: np.ndarray) -> np.ndarray:
    """(units, 1 + resamples) weights. Drawing one unit fewer than a stratum has keeps small samples' variance right."""
    random = np.random.default_rng(0)
    weights = np.ones((len(strata), 1 + RESAMPLES))
    for stratum in np.unique(strata):
        n = (strata == stratum).sum()
        counts = random.multinomial(n - 1, np.full(n, 1 / n), RESAMPLES).T * n / (n - 1) if n > 1 else np.nan
        weights[strata == stratum, 1:] = counts
    return weights


def estimate(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """``value`` and its 95% interval, ``low`` to ``high``, for each row of a draws table, or for one row.

    There is no interval where more resamples are undefined than a tail holds, as with too few communities or a ratio
    to almost nothing. The resamples of a maximum or a median can all lie to one side, so the interval is stretched
    to hold the estimate.
    """
    rows = table.to_frame().T if isinstance(table, pd.Series) else table
    values = rows.to_numpy(float)
    value = values[:, 0]
    ordered = np.sort(values[:, 1:], axis=1)  # Undefined ones go last.
    defined = (~np.isnan(ordered)).sum(axis=1)
    ranks = np.round(np.outer(np.maximum(defined - 1, 0), [TAIL, 1 - TAIL])).astype(int)
    bounds = np.take_along_axis(ordered, ranks, axis=1)
    bounds[defined < (1 - TAIL) * ordered.shape[1]] = np.nan
    interval = {"low": np.minimum(bounds[:, 0], value), "high": np.maximum(bounds[:, 1], value)}
    return pd.DataFrame({"value": value} | interval, index=rows.index)


def tidy(summary: pd.DataFrame, measure: Callable[[str], pd.DataFrame], scores: Sequence[str] = HIDING) -> pd.DataFrame:
    """One row for each score and group of ``measure(score)``, with the number of trials behind it."""
    table = pd.concat({score: estimate(measure(score)) for score in scores}, names=["score"]).reset_index()
    by = [name for name in table.columns[1:-3] if name in summary]
    return table.merge(summary.groupby(by, dropna=False)["trials"].sum().reset_index(), how="left")


def means(summary: pd.DataFrame, by: Sequence[str], scores: Sequence[str] = HIDING) -> pd.DataFrame:
    """Each score's mean within groups, with its interval: the columns ``score``, ``by``, ``value, low, high``."""
    return tidy(summary, lambda score: draws(summary, score, by), scores)


def at_default_p(summary: pd.DataFrame) -> pd.DataFrame:
    """The rows at p = 0.5, or at the nearest p that was run."""
    return summary[summary["p"] == min(summary["p"].unique(), key=lambda p: abs(p - 0.5))]


def edited(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["budget"] > 0]


def is_printed(summary: pd.DataFrame) -> bool:
    return bool((summary["setup"] == "printed").all())


def rate_of_change(summary: pd.DataFrame, score: str, by: Sequence[str]) -> pd.DataFrame:
    """The mean change from one budget to the next; in the ``printed`` setup, divided by the step.

    It starts at the paper's first budget, 0.01, or in a run without that one, at the lowest.
    """
    if (summary["budget"] == 0.01).any() and (summary["budget"] > 0.01).any():
        summary = edited(summary)
    curves = draws(summary, score, [*by, "budget"])
    change = curves.groupby(list(by)).diff()
    if is_printed(summary):
        change = change.div(curves.index.to_frame()["budget"].groupby(list(by)).diff(), axis=0)
    return change.groupby(list(by)).mean()


def difference(
    summary: pd.DataFrame, score: str, by: Sequence[str], method: str = "fcom_dice", baseline: str = "dice"
) -> pd.DataFrame:
    """How much higher one method scores than another, in the score's own units."""
    both = draws(summary, score, ["method", *by])
    return both.loc[method] - both.loc[baseline]


def relative_gain(summary: pd.DataFrame, score: str, by: Sequence[str]) -> pd.DataFrame:
    """FCom-DICE's gain over DICE as a fraction, over the budgets above 0, leaving out what divides by zero.

    ``published``: for each budget a ratio of means, then the mean over budgets. ``printed``: Eq. 13, the mean of
    the trials' own ratios.
    """
    summary = edited(summary)
    if is_printed(summary):
        return draws(summary, f"{score}_gain", ["method", *by], weight=f"{score}_pairs").loc["fcom_dice"]
    both = draws(summary, score, ["method", *by, "budget"])
    dice = both.loc["dice"]
    return (both.loc["fcom_dice"] / dice.where(dice > 0) - 1).groupby(list(by), dropna=False).mean()


def jonckheere_terpstra(groups: pd.Series, values: pd.Series) -> float:
    """Z for values that fall as the groups rise. The statistic is Kendall's S, so SciPy's tie correction applies."""
    falling, rising = (
        stats.kendalltau(groups, values, method="asymptotic", alternative=side).pvalue for side in ("less", "greater")
    )
    return float(stats.norm.isf(falling) if falling < rising else stats.norm.ppf(rising))


def trend_test(summary: pd.DataFrame, score: str, factor: str = "sigma_c") -> pd.Series:
    """Whether a score falls as a factor rises: a one-sided test on each graph, combined by Stouffer's method.

    An observation is one community's mean over budgets and repeats, at one level of the factor.
    """
    cases = edited(summary).groupby([*COMMUNITY, factor], dropna=False)[score].mean().reset_index()
    graphs = (rows for _, rows in cases.groupby(TOPOLOGY, dropna=False))
    z = np.array(
        [
            jonckheere_terpstra(rows[factor], rows[score])
            for rows in graphs
            if len(rows) > 2 and rows[factor].nunique() > 1 and rows[score].nunique() > 1
        ]
    )
    combined = z.sum() / np.sqrt(len(z)) if len(z) else np.nan
    return pd.Series({"z": combined, "p": stats.norm.sf(combined), "graphs": len(z), "falling": (z > 0).sum()})
