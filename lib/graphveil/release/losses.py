"""What analysts lose: the usual results on the original, against those on the release."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from graphveil.detection.classical import leiden
from graphveil.graph import Graph
from graphveil.io.columns import Column
from graphveil.measures.scores import ecs
from graphveil.release.tables import Tables, changed_rows

MOST_CLASSES = 50
TOP_SHARE = 0.1


def losses(before: Tables, after: Tables, is_member: NDArray[np.bool_], is_edited: NDArray[np.bool_]) -> dict[str, Any]:
    """The tables have the same nodes. ``is_edited`` marks the members and any decoys."""
    old = before.structure
    new = after.structure
    edits = old.edits_to(new)
    ranks = [np.array(graph.to_igraph().pagerank()).round(12) for graph in (old, new)]
    top = [np.argsort(-each, kind="stable")[: max(int(TOP_SHARE * old.n_nodes), 1)] for each in ranks]
    untouched = ~is_edited
    other_seed = leiden(old.to_igraph(), 1)

    shifts = {name: _shift(before.node_columns[name], column) for name, column in after.node_columns.items()}
    moved = max(shifts, key=shifts.__getitem__, default=None)
    nodes = np.arange(old.n_nodes)
    return {
        "mean_degree": [float(graph.degrees.mean()) for graph in (old, new)],
        "greatest_degree": [int(graph.degrees.max()) for graph in (old, new)],
        "degree_ranks": _rank_correlation(old.degrees, new.degrees),
        "pagerank_ranks": _rank_correlation(*ranks),
        "pagerank_top": float(np.isin(top[0], top[1]).mean()),
        "communities": [ecs(before.clusters[untouched], each[untouched]) for each in (other_seed, after.clusters)],
        "attribute_shift": None if moved is None else {"column": moved, "distance": shifts[moved]},
        "classifier": _classifier(before, after),
        "outsiders": int((~is_member).sum()),
        "outsiders_with_changed_rows": int((changed_rows(before, after) & ~is_member).sum()),
        "outsiders_with_false_edges": int((np.isin(nodes, edits.added) & ~is_member).sum()),
        "outsiders_with_lost_edges": int((np.isin(nodes, edits.removed) & ~is_member).sum()),
    }


def _rank_correlation(old: NDArray, new: NDArray) -> float | None:
    with warnings.catch_warnings(action="ignore"):  # About a constant input.
        correlation = float(stats.spearmanr(old, new).statistic)
    return None if np.isnan(correlation) else correlation


def _shift(old: Column, new: Column) -> float:
    """The distance between two distributions: Kolmogorov–Smirnov for numbers, total variation for categories."""
    if old.numbers is None or new.numbers is None:
        gaps = pd.Series(old.counts, old.values).sub(pd.Series(new.counts, new.values), fill_value=0)
        return float(gaps.abs().sum() / 2 / len(old.codes))
    _, place = np.unique(np.append(old.numbers, new.numbers), return_inverse=True)
    gap = np.bincount(place, np.append(old.counts, -new.counts)).cumsum()
    return float(np.abs(gap).max() / len(old.codes))


def _classifier(before: Tables, after: Tables) -> dict[str, Any]:
    """Label propagation, given half of the labels as published, and scored on the true labels of the rest.

    It predicts the first column of categories, or without one, the original's communities.
    """
    columns = {name: before.node_columns[name] for name in before.features(after.nodes.columns)}
    categories = (name for name, column in columns.items() if column.numbers is None and column.width <= MOST_CLASSES)
    name = next(categories, None)
    if name is None:
        by_size = np.argsort(-np.bincount(before.clusters), kind="stable").argsort()
        truth = published = np.minimum(by_size[before.clusters], MOST_CLASSES)
    else:
        truth = columns[name].codes
        published = pd.Index(columns[name].values).get_indexer(after.nodes[name])
    is_given = np.random.default_rng(0).permutation(len(truth)) % 2 == 0
    guesses = [
        _propagated(before.structure, np.where(is_given, truth, -1)),
        _propagated(after.structure, np.where(is_given, published, -1)),
    ]
    return {"column": name, "accuracy": [float((guess == truth)[~is_given].mean()) for guess in guesses]}


def _propagated(graph: Graph, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """The commonest label within two steps of a random walk. An unknown label is −1."""
    known = labels[:, None] == np.arange(max(labels.max(), 0) + 1)
    walk = sparse.diags_array(1 / np.maximum(graph.degrees, 1), dtype=np.float32) @ graph.to_scipy()
    one_step = walk @ known.astype(np.float32)
    return (one_step + walk @ one_step).argmax(axis=1)
