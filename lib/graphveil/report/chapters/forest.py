"""Which descriptors predict how well a community can be hidden: a random forest, explained by SHAP."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import shap
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupShuffleSplit

from graphveil.measures.descriptors import DESCRIPTORS, descriptors
from graphveil.report.statistics import COMMUNITY, edited, resampling
from graphveil.studies.graphs import GRAPH, graph_of

Join = Literal["correct", "authors"]
Split = Literal["community", "row"]
MIN_COMMUNITIES, MAX_EXPLAINED = 5, 150


def cases(summary: pd.DataFrame, join: Join = "correct") -> pd.DataFrame:
    """The mean M1 and M2 for each community and feature setting, beside the community's descriptors.

    The ``authors`` join matches on label, μ and σ_c alone, and so also pairs an outcome with the community of the
    same label in graphs of another minimum size. ``matched`` marks the pairs that belong together.
    """
    outcomes = edited(summary).groupby([*GRAPH, "target"], dropna=False)[["m1", "m2"]].mean().reset_index()
    described = pd.concat(
        descriptors(graph_of(**name), printed=name["setup"] == "printed").reset_index().assign(**name)
        for name in outcomes[GRAPH].drop_duplicates().astype(object).replace({np.nan: None}).to_dict("records")
    ).astype(outcomes[GRAPH].dtypes)
    loose = [] if join == "correct" else ["min_community", "graph_seed"]
    keys = [name for name in [*GRAPH, "target"] if name not in loose]
    table = outcomes.merge(described, on=keys, suffixes=("", "_described"))
    return table.assign(matched=table["min_community"] == table["min_community_described"] if loose else True)


class Explanation(NamedTuple):
    """The first three are draws tables, which resample the test communities and hold the forest fixed.

    ``directions`` is positive for a descriptor whose higher values raise the prediction.
    """

    r2: pd.DataFrame
    shares: pd.DataFrame
    directions: pd.DataFrame
    features: pd.DataFrame
    shap_values: pd.DataFrame


def explain(table: pd.DataFrame, score: str, split: Split = "community") -> Explanation:
    """Fit scikit-learn's default forest to 80% of :func:`cases`, and explain it on up to 150 of the others."""
    community = table.groupby(COMMUNITY, dropna=False).ngroup().to_numpy()
    if (count := community.max(initial=-1) + 1) < MIN_COMMUNITIES:
        raise ValueError(f"the forest needs at least {MIN_COMMUNITIES} communities, not {count}; raise n_targets")
    groups = community if split == "community" else np.arange(len(table))
    train, test = next(GroupShuffleSplit(1, test_size=0.2, random_state=0).split(table, groups=groups))
    features, outcome = table[list(DESCRIPTORS)], table[score].to_numpy()
    forest = RandomForestRegressor(random_state=0, n_jobs=-1).fit(features.iloc[train], outcome[train])

    units = np.unique(community[test], return_inverse=True)[1]
    weights, truth = resampling(np.zeros(units.max() + 1))[units], outcome[test]
    spread = truth**2 @ weights - (truth @ weights) ** 2 / weights.sum(axis=0)
    r2 = 1 - (truth - forest.predict(features.iloc[test])) ** 2 @ weights / np.where(spread > 1e-15, spread, np.nan)

    shown = np.random.default_rng(0).permutation(len(test))[:MAX_EXPLAINED]
    sample = features.iloc[test[shown]].reset_index(drop=True)
    values = pd.DataFrame(shap.TreeExplainer(forest).shap_values(sample), columns=sample.columns)
    importance = values.abs().T @ weights[shown]
    shares = (importance / importance.sum()).rename_axis("descriptor")
    directions = ((values - values.mean()) * (sample.rank() - sample.rank().mean())).fillna(0).T @ weights[shown]
    return Explanation(pd.DataFrame([r2]), shares, directions, sample, values)
