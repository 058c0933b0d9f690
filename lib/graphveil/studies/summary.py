"""From trials to one row for each target, method, budget and p."""

import pandas as pd

from graphveil.studies.scenes import SCENE

CASE = [*SCENE, "target", "size"]
CELL = [*CASE, "method", "p", "budget"]
SCORES = ["m1", "m2", "ecs"]


def summarize(trials: pd.DataFrame) -> pd.DataFrame:
    """Average a table of trials over its repeats.

    The results keep their names and become means. Added are ``trials``; the standard deviations ``m1_sd``,
    ``m2_sd`` and ``ecs_sd``; and the paper's Eq. 13 as ``m1_gain`` and ``m2_gain``: the mean relative difference from
    the paired DICE trial, over the ``m1_pairs`` and ``m2_pairs`` trials in which DICE scores above 0.
    """
    dice = trials.loc[trials["method"] == "dice", ["seed", "p", "m1", "m2"]].drop_duplicates(["seed", "p"])
    baseline = trials[["seed", "p"]].merge(dice, how="left")[["m1", "m2"]].set_axis(trials.index)
    gains = (trials[["m1", "m2"]] / baseline.where(baseline > 0) - 1).where(trials["method"] != "dice", axis=0)
    cells = trials.assign(m1_gain=gains["m1"], m2_gain=gains["m2"]).groupby(CELL, dropna=False, sort=False)
    parts = [
        cells.size().rename("trials"),
        cells[["edits", "feature_rows", *SCORES, "clusters"]].mean(),
        cells[SCORES].std().add_suffix("_sd"),
        cells[["m1_gain", "m2_gain"]].mean(),
        cells[["m1_gain", "m2_gain"]].count().set_axis(["m1_pairs", "m2_pairs"], axis=1),
    ]
    keys = parts[0].index.to_frame(index=False)
    return pd.concat([keys, *(part.reset_index(drop=True) for part in parts)], axis=1)


def distinct_cells(summary: pd.DataFrame) -> pd.DataFrame:
    """Each cell once, with its most trials. Budget 0, listed under every method and p, loses those two labels."""
    edited = summary["budget"] > 0
    cells = summary.assign(method=summary["method"].where(edited, "none"), p=summary["p"].where(edited))
    return cells.sort_values("trials", kind="stable").drop_duplicates(CELL, keep="last")
