"""From trials to one row for each target, method, budget, p and detector."""

import pandas as pd

from graphveil.runs.store import upgraded
from graphveil.studies.graphs import GRAPH
from graphveil.studies.trials import CLEAN

CASE = [*GRAPH, "target", "size"]
CELL = [*CASE, "method", "p", "budget", "detector"]
SCORES = ["m1", "m2", "ecs", "f1"]
CODE_DIGITS = 12  # That many of a trial's code stand for its detector and scoring, and the rest for its method.
_VERSIONS = ["code", "detector_settings", "series"]  # The last two come only from read_store.


def summarize(trials: pd.DataFrame) -> pd.DataFrame:
    """Average a table of trials over its repeats. Other detectors, settings or versions of the code get other rows.

    The results keep their names and become means. Added are ``trials``; the standard deviations ``m1_sd``, ``m2_sd``,
    ``ecs_sd`` and ``f1_sd``; and the paper's Eq. 13 as ``m1_gain`` and ``m2_gain``: the mean relative difference from
    the paired DICE trial, over the ``m1_pairs`` and ``m2_pairs`` trials in which DICE scores above 0.
    """
    trials = upgraded(trials, "sweep").reset_index(drop=True)
    versions = [name for name in _VERSIONS if name in trials]
    cells = trials.join(_gains(trials)).groupby(CELL + versions, dropna=False, sort=False)
    parts = [
        cells.size().rename("trials"),
        cells[["edits", "feature_rows", *SCORES, "clusters"]].mean(),
        cells[SCORES].std().add_suffix("_sd"),
        cells[["m1_gain", "m2_gain"]].mean(),
        cells[["m1_gain", "m2_gain"]].count().set_axis(["m1_pairs", "m2_pairs"], axis=1),
    ]
    keys = parts[0].index.to_frame(index=False)
    summary = pd.concat([keys, *(part.reset_index(drop=True) for part in parts)], axis=1)
    summary.attrs = trials.attrs
    return summary


def distinct_cells(summary: pd.DataFrame) -> pd.DataFrame:
    """Each cell once, with its most trials. Budget 0, listed under every method and p, loses those two labels."""
    edited = summary["budget"] > 0
    cells = summary.assign(method=summary["method"].where(edited, CLEAN), p=summary["p"].where(edited))
    return cells.sort_values("trials", kind="stable").drop_duplicates(CELL, keep="last")


def _gains(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial against DICE's with the same seed, p and detector. Where versions of DICE differ, it has none."""
    pairing = trials.filter(["seed", "p", "detector", "detector_settings"])
    if "code" in trials:
        pairing = pairing.assign(code=trials["code"].str[:CODE_DIGITS])
    is_dice = trials["method"] == "dice"
    dice = pairing.join(trials[["m1", "m2"]])[is_dice].drop_duplicates().drop_duplicates(list(pairing), keep=False)
    baseline = pairing.merge(dice, how="left")[["m1", "m2"]]
    gains = trials[["m1", "m2"]] / baseline.where(baseline > 0) - 1
    return gains.mask(is_dice, axis=0).add_suffix("_gain")
