import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from test_disperse import planted

import graphveil as gv
from graphveil.detection.classical import leiden
from graphveil.hiding.decoys import choose_decoys, sides_of
from graphveil.hiding.look_alikes import look_alikes

GROUP = np.arange(25)


def same(first, second):
    return np.array_equal(first.edges, second.edges) and np.array_equal(first.features, second.features)


def with_another_past(graph, nodes, seed):
    """The same remaining graph, in which the nodes had other edges, rows and communities."""
    random = np.random.default_rng(seed)
    kept = graph.edges[~np.isin(graph.edges, nodes).any(axis=1)]
    others = np.column_stack([random.choice(nodes, 500), random.integers(graph.n_nodes, size=500)])
    features = graph.features.copy()
    features[nodes] = random.integers(1000, size=features[nodes].shape)
    return gv.Graph([*kept, *others], features, random.permutation(graph.communities))


@pytest.mark.parametrize("method", [gv.redraw, gv.omit])
@pytest.mark.parametrize("decoys", [0, 3])
def test_the_output_does_not_depend_on_the_old_edges_and_rows(method, decoys):
    graph = planted()
    edits = method(graph, GROUP, decoys, seed=1)
    assert len(edits.nodes) == 25 * (1 + decoys)
    assert set(GROUP) <= set(edits.nodes)
    assert np.isin(edits.pairs, edits.nodes).any(axis=1).all()
    other = with_another_past(graph, edits.nodes, 0)
    assert same(graph.apply(edits), other.apply(method(other, GROUP, decoys, seed=1)))
    assert not same(graph.apply(edits), graph.apply(method(graph, GROUP, 1, seed=2)))


def test_the_output_does_not_depend_on_which_redrawn_nodes_are_members():
    graph = planted()
    edits = gv.redraw(graph, [7], seed=3)
    for decoy in edits.nodes:  # Even with the seed in hand, each of the four is as good a guess.
        assert same(graph.apply(edits), graph.apply(gv.redraw(graph, [decoy], seed=3)))


def test_every_set_of_decoys_is_equally_likely():
    counts = Counter(tuple(choose_decoys(7, np.array([0, 1]), 1, seed)) for seed in range(2000))
    assert set(counts) == {(0, 1, *decoys) for decoys in itertools.combinations(range(2, 7), 2)}
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@given(st.integers(0, 3), st.sets(st.integers(0, 79), min_size=1, max_size=5), st.integers(0, 1000))
def test_decoys_match_their_members_strata_and_are_not_taken(decoys, members, seed):
    members, strata = np.array(sorted(members)), np.arange(100) % 3
    chosen = choose_decoys(100, members, decoys, seed, strata, taken=range(80, 100))
    assert set(members) <= set(chosen) <= set(range(80))
    assert Counter(strata[chosen]) == Counter(strata[members].repeat(1 + decoys))


def test_a_two_mode_graph_keeps_its_sides():
    graph = gv.Graph.from_networkx(nx.bipartite.random_graph(60, 40, 0.15, seed=0))
    side = np.arange(100) >= 60
    assert np.array_equal(sides_of(graph), side)
    edits = gv.redraw(graph, range(5), seed=0)
    assert len(edits.added) > 50
    assert np.not_equal(*side[graph.apply(edits).edges.T]).all()
    assert (gv.omit(graph.with_features(np.ones((100, 1))), range(5), seed=0).nodes < 60).all()


def test_degrees_and_the_other_nodes_communities_are_kept():
    graph = gv.paper_lfr(mu=0.1)
    edits = gv.redraw(graph, graph.members(0), seed=0)
    after, untouched = graph.apply(edits), np.delete(np.arange(1000), edits.nodes)
    assert stats.ks_2samp(graph.degrees, after.degrees).pvalue > 0.01
    old, new = (leiden(each.to_igraph(), 0)[untouched] for each in (graph, after))
    assert gv.ecs(old, new) > 0.9


def test_a_look_alike_does_not_repeat_its_models_mix_of_communities():
    graph = gv.paper_lfr(mu=0.3).with_features(None)
    after = graph.apply(gv.redraw(graph, range(100), 0, seed=0))
    ties = after.to_scipy() @ np.eye(25)[leiden(after.to_igraph(), 0)]
    nearest = NearestNeighbors(n_neighbors=1).fit(np.sqrt(ties)).kneighbors()[0][:, 0]
    assert abs(roc_auc_score(np.arange(1000) < 100, nearest) - 0.5) < 0.1


@pytest.mark.parametrize("mu", [0.1, 0.3])
def test_look_alikes_have_the_degrees_and_triangles_of_other_nodes(mu):
    graph = gv.paper_lfr(mu=mu).with_features(None)
    after = graph.apply(gv.redraw(graph, range(150), 0, seed=0))
    is_redrawn = np.arange(1000) < 150
    for statistic in (after.degrees, after.to_igraph().transitivity_local_undirected(mode="zero")):
        assert abs(roc_auc_score(is_redrawn, statistic) - 0.5) < 0.1


def test_no_measurement_is_copied_even_at_the_end_of_its_range():
    graph = planted()
    graph = graph.with_features(np.random.default_rng(0).exponential(size=(300, 6)))
    rows = gv.redraw(graph, GROUP, seed=0).rewritten[1]
    assert not np.isin(rows, graph.features).any()
    assert (graph.features.min(axis=0) <= rows).all()


def test_new_rows_keep_the_kinds_of_their_columns():
    graph, random = planted(), np.random.default_rng(0)
    shares = random.dirichlet(np.ones(3), 300)
    features = np.hstack([np.eye(4)[random.integers(4, size=300)], random.integers(20, 70, (300, 1)), shares])
    rows = gv.redraw(graph.with_features(features), GROUP, seed=0).rows
    assert (rows[:, :4].sum(axis=1) == 1).all()
    assert np.isin(rows[:, 4], features[:, 4]).all()
    assert np.allclose(rows[:, 5:].sum(axis=1), 1)
    assert np.isin(rows[:, 5:], shares).mean() < 0.05


@pytest.mark.parametrize("graph", [gv.Graph([], n_nodes=9), gv.Graph([[0, 1]], np.zeros((9, 2)))])
def test_nothing_to_imitate_leaves_isolated_nodes(graph):
    assert not look_alikes(graph, np.array([0, 1]), 0).graph.n_edges


@pytest.mark.parametrize(
    ("target", "decoys", "message"),
    [([0, 1], 3, "at most 2 are possible"), ([0], -1, "decoys must"), ([0], 0.5, "decoys must"), ([0, 1], 2, "remain")],
)
def test_too_many_decoys_are_refused(triangles, target, decoys, message):
    with pytest.raises(ValueError, match=message):
        gv.redraw(triangles, target, decoys)
