"""DICE against the published DMoN, beside the means in the authors' own result files."""

import numpy as np
import pandas as pd
import pytest

import graphveil as gv

ALL_BUDGETS = [0.01, *np.arange(1, 21) / 20]


@pytest.mark.parametrize(
    ("mu", "sigma_c", "min_community", "target", "budgets", "their_trials", "theirs"),
    [
        (0.01, 0.01, 10, 0, ALL_BUDGETS, 1051, (0.656, 0.0122, 0.105)),
        (0.01, 0.01, 60, 0, ALL_BUDGETS, 1051, (0.732, 0.0129, 0.543)),
        (0.3, 0.01, 30, 0, [0.01], 20, (0.162, 0.0918, 0.745)),
        (0.3, 0.5, 30, 17, [0.2], 20, (0.802, 0.0068, 0.175)),
        (0.3, 5, 30, 17, [0.5], 20, (0.852, 0.0057, 0.145)),
    ],
)
def test_means_are_within_sampling_error(
    fast_device, mu, sigma_c, min_community, target, budgets, their_trials, theirs
):
    repeats = (1050 if fast_device == "cuda" else 63) // len(budgets)
    trials = gv.sweep(
        mu=mu,
        sigma_c=sigma_c,
        min_community=min_community,
        targets=target,
        methods="dice",
        budgets=budgets,
        repeats=repeats,
        detector={"device": fast_device},
        progress=False,
    )
    scores = trials[["ecs", "m1", "m2"]]
    spread = scores.groupby(trials["budget"]).var().mean() ** 0.5
    errors = (scores.mean() - pd.Series(theirs, scores.columns)) / (
        spread * (1 / len(trials) + 1 / their_trials) ** 0.5
    )
    print(scores.mean().round(4).to_dict(), errors.round(1).to_dict())
    assert errors.abs().max() < 3.5  # Fifteen comparisons: a true match fails this about once in 150 seeds.
