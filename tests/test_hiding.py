import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import graphveil as gv
from graphveil.hiding import METHODS
from graphveil.hiding.group import group_of

both = pytest.mark.parametrize("method", [gv.dice, gv.fcom_dice])


@st.composite
def cases(draw):
    """Any small graph, any target (not only a community), any count."""
    n = draw(st.integers(2, 9))
    node = st.integers(0, n - 1)
    communities = draw(st.lists(st.integers(0, 3), min_size=n, max_size=n))
    graph = gv.Graph(
        draw(st.lists(st.tuples(node, node), max_size=40)), np.random.default_rng(n).normal(size=(n, 2)), communities
    )
    count = draw(st.integers(0, 25) | st.just(10**6))
    return graph, draw(st.sets(node, min_size=1)), count, draw(st.sampled_from([0, 0.25, 0.5, 1]))


def open_pairs(graph, target, other_communities):
    linked, label = set(map(frozenset, graph.edges.tolist())), graph.communities
    pairs = itertools.product(target, set(range(graph.n_nodes)) - target)
    return {(u, v) for u, v in pairs if {u, v} not in linked and not (other_communities and label[u] == label[v])}


@both
@given(case=cases())
def test_methods_make_the_edits_that_are_asked_for_or_all_that_are_possible(method, case):
    graph, target, count, p = case
    edits = method(graph, target, n_edits=count, p=p, seed=0)
    inside = {tuple(edge) for edge in graph.edges.tolist() if set(edge) <= target}
    candidates = open_pairs(graph, target, method is gv.fcom_dice)
    assert set(map(tuple, edits.removed.tolist())) <= inside
    assert set(map(tuple, edits.added.tolist())) <= candidates
    assert len(edits.removed) == min(int(count * p), len(inside))
    assert len(edits.added) == min(count - int(count * p), len(candidates))
    assert (graph.apply(edits).to_scipy() != graph.to_scipy()).nnz == 2 * len(edits)


@given(case=cases())
def test_every_step_of_fcom_dice_is_one_that_algorithm_2_could_take(case):
    graph, target, count, p = case
    edits = gv.fcom_dice(graph, target, n_edits=count, p=p, seed=1)
    centroid = {label: graph.features[graph.members(label)].mean(axis=0) for label in graph.labels}
    features = graph.features.copy()
    for step in np.flatnonzero(edits.adds):
        u, v = edits.pairs[step]
        feasible = {
            graph.communities[w] for member, w in open_pairs(graph.apply(edits[:step]), target, True) if member == u
        }
        nearest = min(feasible, key=lambda label: np.sum((graph.features[u] - centroid[label]) ** 2))
        assert graph.communities[v] == nearest
        features[u] = centroid[nearest]
        np.testing.assert_allclose(graph.apply(edits[: step + 1]).features, features)


@both
def test_choices_are_uniform(method):
    # Both members have three non-neighbours, so the two algorithms agree that all six pairs are equally likely.
    graph = gv.Graph([[0, 1], [0, 3], [1, 5]], np.zeros((6, 1)), [0, 0, 1, 1, 1, 1])
    counts = Counter(tuple(method(graph, [0, 1], n_edits=2, p=0, seed=seed).added[1]) for seed in range(1500))
    assert len(counts) == 6
    assert chisquare(list(counts.values())).pvalue > 0.001


@both
def test_a_seed_fixes_the_edits_and_none_does_not(method):
    graph = gv.paper_lfr()
    first, again, other, fresh, fresher = (
        method(graph, graph.members(3), 0.5, seed=seed).pairs.tolist() for seed in (0, 0, 1, None, None)
    )
    assert first == again != other
    assert fresh != fresher


def test_budgets_round_to_even_or_down():
    group = group_of(gv.Graph([[0, leaf] for leaf in range(1, 101)]), range(101))
    assert [group.allowance(budget, None) for budget in (0.005, 0.015, 0.025, 0.29, 1)] == [0, 2, 2, 29, 100]
    assert [group.allowance(budget, None, "floor") for budget in (0.015, 0.29, 1)] == [1, 29, 100]


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 5}, "from 0 to 1, not 5; see n_edits"),
        ({"budget": float("nan")}, "from 0 to 1"),
        ({}, "either budget"),
        ({"budget": 0.5, "n_edits": 1}, "either budget"),
        ({"n_edits": 1.5}, "whole number"),
        ({"budget": 0.5, "p": 2}, "p, the share"),
        ({"budget": 0.5, "target": []}, "non-empty list"),
        ({"budget": 0.5, "target": 1}, "non-empty list"),
        ({"budget": 0.5, "target": [0, 6]}, "node 6, outside 0 to 5"),
        ({"budget": 0.5, "target": [0, 0, 0, 1, 1, 1]}, "looks like a mask"),
        ({"budget": 0.5, "target": [-1]}, "node -1"),
    ],
)
def test_bad_arguments_are_named(triangles, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        method(triangles, **{"target": [0, 1, 2]} | arguments)


def test_only_fcom_dice_needs_features_and_communities(triangles):
    assert len(gv.dice(gv.Graph(triangles.edges), [0, 1, 2], 1)) == 3
    with pytest.raises(ValueError, match="FCom-DICE needs node features"):
        gv.fcom_dice(triangles.with_features(None), [0, 1, 2], 1)
    with pytest.raises(ValueError, match="FCom-DICE needs communities"):
        gv.fcom_dice(triangles.with_communities(None), [0, 1, 2], 1)


def test_the_two_halves_of_fcom_dice_add_up_to_it():
    graph = gv.paper_lfr()
    whole, edges, features = (
        METHODS[name](graph, graph.members(3), 0.2, seed=0) for name in ("fcom_dice", "fcom_edges", "fcom_features")
    )
    assert len(edges.nodes) == len(features) == 0
    assert graph.apply(edges).apply(features).fingerprint == graph.apply(whole).fingerprint


def test_the_renumbering_control_moves_edges_away_from_their_features():
    graph = gv.Graph([[0, 3], [1, 2], [2, 3]], np.eye(4))
    renumbered = graph.apply(METHODS["renumbered"](graph, [0]))
    assert renumbered.edges.tolist() == [[0, 1], [1, 3], [2, 3]]
    assert (renumbered.features == graph.features).all()
