"""The short code on the methods page makes the library's edits, with the same probabilities."""

import random

import numpy as np
import pytest

import graphveil as gv
from book import algorithms

TARGET, OTHERS = [0, 1, 2, 3], [[4, 5], [6, 7, 8]]
EDGES = [[0, 1], [0, 2], [1, 2], [2, 3], [0, 4], [3, 6], [4, 5], [6, 7], [7, 8]]
FEATURES = [[0.0], [1.0], [9.0], [4.0], [1.0], [2.0], [7.0], [8.0], [9.0]]
GRAPH = gv.Graph(EDGES, features=FEATURES, communities=[0, 0, 0, 0, 1, 1, 2, 2, 2])
DRAWS = 600


def outcome(graph):
    return np.append(graph.to_scipy().toarray(), graph.features)


def listed(method, b, p):
    network, features = GRAPH.to_networkx(), np.array(FEATURES)
    if method == "dice":
        algorithms.dice(network, TARGET, b, p)
    else:
        algorithms.fcom_dice(network, features, TARGET, OTHERS, b, p)
    return outcome(gv.Graph(list(network.edges), features=features, n_nodes=GRAPH.n_nodes))


def library(method, b, p, seed):
    return outcome(GRAPH.apply(getattr(gv, method)(GRAPH, TARGET, n_edits=b, p=p, seed=seed)))


@pytest.mark.parametrize("method", ["dice", "fcom_dice"])
def test_each_edge_and_feature_row_has_the_same_mean(method):
    random.seed(0)
    short = np.array([listed(method, 9, 0.3) for _ in range(DRAWS)])
    fast = np.array([library(method, 9, 0.3, seed) for seed in range(DRAWS)])
    error = np.sqrt((short.var(axis=0) + fast.var(axis=0)) / DRAWS)
    assert (np.abs(short.mean(axis=0) - fast.mean(axis=0)) <= 4 * error).all()


@pytest.mark.parametrize("method", ["dice", "fcom_dice"])
def test_both_end_alike_when_the_edits_run_out(method):
    assert (listed(method, 100, 0.5) == library(method, 100, 0.5, seed=0)).all()
