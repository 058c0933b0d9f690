"""Estimates from the table of :mod:`graphveil.studies.poster.experiments`, with the seed as the unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from graphveil.report.statistics import RESAMPLES, estimate
from graphveil.stealth import POSTER_RATE

STRAIGHT_WITHIN = 0.1
CURVE = ["network", "variant"]
MONITORS = {"frozen_change": -1, "changed": 1, "drift": 1, "retrained_change": -1}  # The sign of an alarm.


def over_seeds(rows: pd.DataFrame, value: str, by: Sequence[str]) -> pd.DataFrame:
    """A draws table of means. A few seeds are too few to resample, so the draws are quantiles of Student's t.

    They give the right interval, but unlike resamples they cannot be combined: subtract within a seed first.
    """
    groups = rows.dropna(subset=value).groupby(list(by), sort=False)[value]
    mean, error, count = (column.to_numpy(float)[:, None] for column in (groups.mean(), groups.sem(), groups.size()))
    levels = np.linspace(0, 1, RESAMPLES + 1).clip(1e-4, 1 - 1e-4)
    sizes, which = np.unique(count.ravel(), return_inverse=True)
    spread = stats.t.ppf(levels, sizes[:, None] - 1)[which]
    return pd.DataFrame(np.hstack([mean, mean + error * spread]), index=groups.size().index)


def experiment(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """One experiment's rows, with accuracies in per cent and their changes from no edits in points."""
    rows = table[table["experiment"] == name].copy()
    for kind in ("frozen", "retrained"):
        rows[kind] *= 100
        rows[f"{kind}_change"] = rows[kind] - rows.groupby([*CURVE, "seed"])[kind].transform("first")
    return rows.assign(
        reached=(100 * rows["edits"] / rows["graph_edges"]).round(1),
        drift=100 * rows["drift"],
        miss_rate=100 * (1 - rows["edits"] / rows["attempts"]),
    )


def last(rows: pd.DataFrame) -> pd.DataFrame:
    """Where each seed's curves end."""
    return rows.groupby([*CURVE, "seed"]).tail(1)


def greedy(table: pd.DataFrame) -> pd.DataFrame:
    """With the miss rate since the rate before, and the ``bend``: how far attempts lie from a straight line.

    The line runs through the origin and is fitted to the poster's rates, by least squares.
    """
    rows = experiment(table, "greedy")
    curves = [rows[key] for key in [*CURVE, "seed"]]
    steps, fitted = rows.groupby(curves)[["edits", "attempts"]].diff(), rows["edits"] * (rows["rate"] <= POSTER_RATE)
    across, square = ((fitted * rows[key]).groupby(curves).transform("sum") for key in ("attempts", "edits"))
    return rows.assign(
        recent_miss_rate=100 * (1 - steps["edits"] / steps["attempts"]),
        bend=rows["attempts"] / (rows["edits"] * across / square) - 1,
    )


def straight_until(table: pd.DataFrame) -> pd.DataFrame:
    """For each heuristic, the highest rate ``tried``, and the first at which it ``bends`` by over a tenth, if any."""
    means = greedy(table).groupby([*CURVE, "rate"], sort=False)[["reached", "bend"]].mean()
    bent = means["reached"].where(means["bend"].abs() > STRAIGHT_WITHIN)
    by = {"level": CURVE, "sort": False}
    return pd.DataFrame({"tried": means["reached"].groupby(**by).max(), "bends": bent.groupby(**by).min()})


def robustness(table: pd.DataFrame) -> pd.DataFrame:
    """Each architecture's miss rate on random pairs, beside what Metattack's highest rate costs it."""
    keys, attacked = [*CURVE, "seed"], last(experiment(table, "metattack"))
    losses = attacked[keys].assign(frozen_loss=-attacked["frozen_change"], retrained_loss=-attacked["retrained_change"])
    return losses.merge(experiment(table, "probe")[[*keys, "miss_rate"]])


def rank_correlation(table: pd.DataFrame, loss: str) -> pd.DataFrame:
    """Draws of Spearman's ρ over the architectures between the miss rate and a loss, for each network."""
    seeds = robustness(table).groupby(["network", "seed"], sort=False)
    rho = seeds.apply(lambda rows: rows[["miss_rate", loss]].corr("spearman").iloc[0, 1])
    return over_seeds(rho.reset_index(name="rho"), "rho", ["network"])


def alarms(table: pd.DataFrame, control: str) -> pd.DataFrame:
    """For each network and monitor, the share of the covert phase from which it stays above a control's reading.

    Above means that the whole interval of the paired difference is. NaN where that is not so at the end.
    """
    rows = experiment(table, "monitor").set_index(["variant", "network", "rate", "seed"])[list(MONITORS)]
    signed = rows * pd.Series(MONITORS)
    excess = (signed.xs("covert") - signed.xs(control)).reset_index()

    def first(monitor: str) -> pd.Series:
        above = estimate(over_seeds(excess, monitor, ["network", "rate"]))["low"] > 0
        stays = above.iloc[::-1].groupby("network").cummin().iloc[::-1]
        return stays.index.to_frame()["rate"].where(stays).groupby(level="network", sort=False).min()

    return pd.DataFrame({monitor: first(monitor) for monitor in MONITORS})


def disagreement(table: pd.DataFrame, recorded: pd.DataFrame) -> float:
    """By how many standard errors two runs' mean accuracies differ at most, where both have the same edits; or NaN."""
    keys, worst = ["experiment", *CURVE, "edits"], []
    sides = [
        side[side["experiment"].isin(["density", "greedy", "metattack"]) & (side["variant"] != "metattack")]
        for side in (table, recorded)
    ]
    for kind in ("frozen", "retrained"):
        ours, theirs = (side.pivot_table(kind, keys, "seed").dropna() for side in sides)
        shared = ours.index.intersection(theirs.index)
        ours, theirs = (side.loc[shared].groupby(["experiment", "network"]).mean() for side in (ours, theirs))
        error = theirs.std(axis=1) * np.sqrt(1 / ours.shape[1] + 1 / theirs.shape[1])
        worst.append(((ours.mean(axis=1) - theirs.mean(axis=1)).abs() / error).max())
    return float(pd.Series(worst, dtype=float).max())
