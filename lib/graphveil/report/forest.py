"""Which descriptors predict how well a community can be hidden: a random forest, explained by SHAP.

Two chapters use these forests, so what is slow is kept in the store, under ``forests``.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import joblib
import numpy as np
import pandas as pd
import sklearn
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupShuffleSplit

from graphveil.measures.descriptors import DESCRIPTORS, descriptors
from graphveil.paths import store_folder
from graphveil.report.statistics import COMMUNITY, LEAST_FREEDOM, edited, resampling
from graphveil.sources import source_hash
from graphveil.studies.graphs import GRAPH, graph_of

Join = Literal["correct", "authors"]
Split = Literal["community", "row"]
MIN_COMMUNITIES = 5  # So that a fifth of them can be held out.
MAX_EXPLAINED = 150  # Cases, since SHAP's time grows with their number and with the forest.
_PARALLEL_FROM = 1000  # Cases to train on. A smaller forest is explained before other processes have started.


def cases(summary: pd.DataFrame, join: Join = "correct") -> pd.DataFrame:
    """The mean M1 and M2 for each community and feature setting, beside the community's descriptors.

    The ``authors`` join matches on label, μ and σ_c alone, and so also pairs an outcome with the community of the
    same label in graphs of another minimum size. ``matched`` marks the pairs that belong together.
    """
    outcomes = edited(summary).groupby([*GRAPH, "target"], dropna=False)[["m1", "m2"]].mean().reset_index()
    graphs = outcomes[GRAPH].drop_duplicates().astype(object).replace({np.nan: None}).to_dict("records")
    described = _stored(_describe, graphs).astype(outcomes[GRAPH].dtypes)
    if join == "correct":
        return outcomes.merge(described, on=[*GRAPH, "target"]).assign(matched=True)
    keys = [column for column in [*GRAPH, "target"] if column not in ("min_community", "graph_seed")]
    table = outcomes.merge(described, on=keys, suffixes=("", "_described"))
    return table.assign(matched=table["min_community"] == table["min_community_described"])


class Explanation(NamedTuple):
    """The first three are draws tables, which resample the test communities and hold the forest fixed."""

    r2: pd.DataFrame
    shares: pd.DataFrame  # Of the mean absolute SHAP value, for each descriptor.
    directions: pd.DataFrame  # Positive for a descriptor whose higher values raise the prediction.
    features: pd.DataFrame  # The descriptors of the cases that were explained,
    shap_values: pd.DataFrame  # and what each adds to their predictions.


def explain(table: pd.DataFrame, score: str, split: Split = "community") -> Explanation:
    """Fit scikit-learn's default forest to 80% of :func:`cases`, and explain it on up to 150 of the others."""
    community = table.groupby(COMMUNITY, dropna=False).ngroup().to_numpy()
    if (count := community.max(initial=-1) + 1) < MIN_COMMUNITIES:
        raise ValueError(f"the forest needs at least {MIN_COMMUNITIES} communities, not {count}; raise n_targets")
    groups = community if split == "community" else np.arange(len(table))
    train, test = next(GroupShuffleSplit(1, test_size=0.2, random_state=0).split(table, groups=groups))
    explained = np.random.default_rng(0).permutation(len(test))[:MAX_EXPLAINED]
    features = table[list(DESCRIPTORS)]
    outcome = table[score].to_numpy()
    rows = features.to_numpy(float)
    predicted, contributions = _stored(_fit, rows[train], outcome[train], rows[test], explained)

    test_community = np.unique(community[test], return_inverse=True)[1]
    weights = resampling(np.zeros(test_community.max() + 1))[test_community]
    truth = outcome[test]
    residual_squares = (truth - predicted) ** 2 @ weights
    total_squares = truth**2 @ weights - (truth @ weights) ** 2 / weights.sum(axis=0)
    r2 = 1 - residual_squares / np.where(total_squares > 1e-15, total_squares, np.nan)

    sample = features.iloc[test[explained]].reset_index(drop=True)
    values = pd.DataFrame(contributions, columns=sample.columns)
    importance = values.abs().T @ weights[explained]
    shares = (importance / importance.sum(skipna=False)).rename_axis("descriptor")
    ranks = sample.rank()
    covariation = ((values - values.mean()) * (ranks - ranks.mean())).fillna(0)
    directions = covariation.T @ weights[explained]
    if test_community.max() < LEAST_FREEDOM:
        r2[1:] = shares.iloc[:, 1:] = directions.iloc[:, 1:] = np.nan
    return Explanation(pd.DataFrame([r2]), shares, directions, sample, values)


def _describe(graphs: list[dict[str, Any]]) -> pd.DataFrame:
    tables = [descriptors(graph_of(**graph), printed=graph["setup"] == "printed") for graph in graphs]
    return pd.concat(table.reset_index().assign(**graph) for table, graph in zip(tables, graphs, strict=True))


def _fit(train: np.ndarray, outcome: np.ndarray, test: np.ndarray, explained: np.ndarray) -> tuple[np.ndarray, ...]:
    """The predictions for the test rows, and the SHAP values of some of them."""
    import shap

    forest = RandomForestRegressor(random_state=0, n_jobs=-1).fit(train, outcome)
    explainer = shap.TreeExplainer(forest)
    workers = min(joblib.cpu_count(), len(explained)) if len(train) >= _PARALLEL_FROM else 1
    shares_of_work = np.array_split(test[explained], workers)
    values = joblib.Parallel(workers)(joblib.delayed(explainer.shap_values)(rows) for rows in shares_of_work)
    return forest.predict(test), np.vstack(values)


def _stored(function: Callable[..., Any], *arguments: Any) -> Any:
    """A function's result, computed only once for the same arguments and code."""
    code = f"{function.__name__}-{source_hash(function, sklearn.__version__)}"
    return joblib.Memory(store_folder() / "forests" / code, verbose=0).cache(function)(*arguments)
