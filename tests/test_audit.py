import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from test_disperse import planted

import graphveil as gv
from graphveil.detection import DETECTORS
from graphveil.exposure import audit as auditing
from graphveil.exposure import blind, observed, traces
from graphveil.exposure.blind import is_collapsed
from graphveil.exposure.briefing import recipe_of, suspected_methods
from graphveil.exposure.findings import Suspects, ranking
from graphveil.exposure.folds import FOLDS, Folds
from graphveil.exposure.scoring import interval
from graphveil.exposure.simulation import Trial
from graphveil.hiding import METHODS
from graphveil.measures.wedges import wedges
from graphveil.studies import limits
from graphveil.studies.registry import start_run

QUICK = {"repeats": 1, "restarts": 1}
GROUP = np.arange(25)


def cliques(scale=1):
    """Four bridged cliques of ten, with features that separate them."""
    home = np.arange(40) // 10
    edges = [pair for pair in itertools.combinations(range(40), 2) if home[pair[0]] == home[pair[1]]]
    features = 3 * np.eye(4)[home] + np.random.default_rng(0).normal(0, 0.3, (40, 4))
    return gv.Graph([*edges, (9, 10), (19, 20), (29, 30), (39, 0)], scale * features, home)


@pytest.mark.parametrize("graph", [cliques(), cliques(1000), gv.Graph(cliques().edges)], ids=["1", "1000", "bare"])
def test_every_clusterer_recovers_bridged_cliques(graph):
    result = gv.audit(graph, range(10), repeats=2)
    clusterers = result.table.query("tier == 'blind' and kind != 'trace'").drop("leiden_finest")
    assert len(clusterers) == (10 if graph.features is None else 15)
    assert (clusterers["before"] == 1).all()
    assert (clusterers["chance"] < 0.5).all()
    assert result.table["after"].equals(result.table["before"])
    assert result.cost[:5] == (0, 0, 0, 0, 0)
    assert result.cost.ecs_outside == 1


def test_it_catches_fcom_dice_and_disperse_by_what_each_leaves():
    graph = planted()
    theirs, ours = (
        gv.audit(graph, GROUP, method(graph, GROUP, 1, seed=0), method=method, **QUICK)
        for method in (gv.fcom_dice, gv.disperse)
    )
    assert theirs.before == ours.before == 1
    assert theirs.table.loc["duplicates", "after"] > 0.8
    assert ours.table.loc[["leiden", "louvain", "infomap", "dmon", "mincut", "diffpool"], "after"].max() < 0.35
    assert ours.tiers.loc["method", "after"] > 0.8
    assert ours.table.loc[ours.strongest, "after"] == ours.after == ours.tiers["after"].max()
    assert (ours.tiers["low"] <= ours.tiers["after"]).all()
    assert ours.risk.index.tolist() == GROUP.tolist()
    assert ours.risk.max() == ours.after


def test_redrawn_members_are_hard_to_find_and_omitted_ones_reach_the_bound():
    graph = planted()
    redrawn = gv.audit(graph, GROUP, gv.redraw(graph, GROUP, 1, seed=0), method="redraw", **QUICK)
    omitted = gv.audit(graph, GROUP, gv.omit(graph, GROUP, 1, seed=0), method="omit", **QUICK)
    assert redrawn.after < 0.35
    assert omitted.tiers.loc["method", "after"] == pytest.approx(2 / 3)


def test_the_adversary_who_knows_the_method_finds_nodes_that_copy_others():
    def copy_others(graph, target, seed):
        adjacency, others = graph.to_scipy().tolil(), np.delete(np.arange(300), target)
        adjacency[target], adjacency[:, target] = 0, 0
        adjacency[target] = adjacency[np.random.default_rng(seed).choice(others, len(target), replace=False)]
        return graph.edits_to(gv.Graph.from_scipy(adjacency))

    graph, method = planted().with_features(None), gv.Method(copy_others, budgeted=False)
    result = gv.audit(graph, GROUP, method(graph, GROUP, seed=0), method=method, **QUICK)
    assert result.tiers.loc["method", "after"] > 0.4  # A copy cannot be told from its model.


def test_rows_that_are_pieced_together_have_no_word_of_their_own():
    graph = planted().with_features(np.random.default_rng(0).random((300, 3000)) < 0.01)
    seen = observed.Observed(graph.apply(gv.redraw(graph, GROUP, 0, seed=0)), 0)
    assert Suspects([ranking(-seen.statistics["cells new to the community"])]).recovery(GROUP) > 0.8


def test_known_members_lead_to_a_group_that_only_an_attribute_marks():
    graph, random = planted(), np.random.default_rng(0)
    group = random.choice(300, 40, replace=False)
    features = random.random((300, 200)) < 0.1
    features[:, 7] = np.isin(np.arange(300), group)
    result = gv.audit(graph.with_features(features), group, **QUICK)
    assert result.tiers.loc["blind", "after"] < 0.7 < 0.9 < result.tiers.loc["members", "after"]
    assert result.table.loc["pagerank_tenth", "after"] < 0.4
    assert result.tiers.loc["method"].isna().all()


def test_an_unrelated_column_does_not_blind_the_gnns():
    age = np.random.default_rng(0).integers(20, 70, (40, 1))
    table = gv.audit(cliques().with_features(age), range(10), **QUICK).table
    assert (table.loc[["dmon_edges", "mincut_edges", "diffpool_edges"], "after"] == 1).all()


@pytest.mark.parametrize(
    ("name", "options", "suspects", "told"),
    [
        ("dice", {"budget": 0.5}, ["dice", "fcom_dice", "disperse", "safeness", "modularity"], (0.5, 0, False)),
        ("redraw", {"decoys": 2}, ["redraw", "omit"], (None, 2, True)),
        ("omit", {"decoys": 0}, ["redraw", "omit"], (None, 0, True)),
    ],
)
def test_the_method_and_its_settings_are_read_off_the_edits(name, options, suspects, told):
    graph = planted()
    edits = METHODS[name](graph, GROUP, seed=0, **options)
    assert [method.name for method in suspected_methods(graph, GROUP, edits)] == suspects
    recipe = recipe_of(graph, GROUP, edits, METHODS[name], None, None)
    assert (recipe.decoys, recipe.changes_rows) == told[1:]
    assert told[0] is None or recipe.budget == pytest.approx(told[0], abs=0.01)


def test_a_method_that_cannot_be_imitated_is_a_blind_spot():
    def secret(graph, target, budget, seed):
        raise ValueError("not for this group")

    graph = cliques()
    result = gv.audit(graph, range(10), gv.dice(graph, range(10), 1, seed=0), method=secret, **QUICK)
    assert "trained_on_secret" in result.failed
    assert result.blind_spots == ["method"]


def test_a_new_detector_gets_its_row_on_a_graph_already_audited(monkeypatch):
    def tens(graph, k, seed):
        assert graph.communities is None
        return np.arange(graph.n_nodes) // 10

    graph = cliques()
    assert "tens" not in gv.audit(graph, range(10), **QUICK).table.index
    assert gv.audit(graph, range(10), detectors=[tens], **QUICK).table.loc["tens", "after"] == 1
    monkeypatch.setitem(DETECTORS, "registered", gv.Detector(tens, kind="edges"))
    assert gv.audit(graph, range(5), **QUICK).table.loc["registered", "after"] == pytest.approx(2 / 3)


def test_in_a_large_graph_the_detectors_find_the_group_in_its_vicinity(monkeypatch):
    monkeypatch.setattr(observed, "LARGE_FROM", 100)
    monkeypatch.setattr(auditing, "VICINITY", 120)
    monkeypatch.setattr(auditing, "VICINITY_PER_MEMBER", 1)
    result = gv.audit(planted(), GROUP + 50, **QUICK)
    assert result.table.query("tier == 'blind'").filter(regex="^(?!whole)", axis=0)["after"].max() == 1
    assert result.table.loc["leiden", "after"] < result.table.loc["whole_leiden", "after"] == 1


def test_no_node_is_scored_by_a_model_that_saw_it():
    class Memory(BaseEstimator):
        def fit(self, rows, labels):
            self.seen_ = rows[:, 0]
            return self

        def decision_function(self, rows):
            return np.isin(rows[:, 0], self.seen_)

    nodes = np.arange(40)
    folds = Folds([Trial(None, nodes, nodes < 10), Trial(None, nodes, nodes >= 30)], nodes % FOLDS)
    fits = folds.fit(Memory(), [[nodes], [nodes]])
    assert all(len(fit.seen_) == 60 for fit in fits)
    assert not folds.log_odds(fits, [nodes]).any()

    trusting_less = folds.without(np.array([1, 21])).fit(Memory(), [[nodes], [nodes]])[0]
    assert [np.count_nonzero(trusting_less.seen_ == node) for node in (1, 21, 22)] == [1, 0, 2]


@pytest.mark.parametrize("method", ["dice", "disperse", "redraw", "omit"])
@pytest.mark.parametrize("n", [4, 7])
def test_a_tiny_graph_is_audited(method, n):
    graph = gv.Graph.from_networkx(nx.wheel_graph(n)).with_features(np.arange(2.0 * n).reshape(n, 2))
    assert 0 < gv.audit(graph, [1, 2], method=method, decoys=0, **QUICK).after <= 1


@pytest.mark.parametrize(("edges", "features"), [([], np.eye(20, 40)), ([(0, 1), (1, 2)], np.zeros((20, 40)))])
def test_the_informed_adversary_copes_without_edges_or_filled_cells(edges, features):
    assert 0 < gv.audit(gv.Graph(edges, features), [1, 2], method="redraw", decoys=0, **QUICK).after <= 1


@given(st.floats(0, 1), st.integers(1, 10_000), st.floats(0, 0.5))
def test_an_interval_holds_its_estimate_and_stays_in_range(f1, size, error):
    low, high = interval(f1, size, error)
    assert 0 <= low <= f1 <= high <= 1
    assert low < high


def test_wedges_agree_with_matrix_products():
    graph = gv.Graph.from_networkx(nx.gnp_random_graph(40, 0.2, seed=0))
    found, adjacency = wedges(graph), graph.to_scipy().toarray()
    paths = adjacency @ adjacency * (1 - np.eye(40))
    assert np.array_equal(found.common, paths[found.ends])
    detours = paths @ adjacency - (graph.degrees - 1)  # Without the paths that run along the edge itself.
    assert np.array_equal(found.squares, detours[found.ends])
    similarity = paths * (1 - adjacency) / np.sqrt(np.outer(graph.degrees, graph.degrees))
    assert np.allclose(np.sort(found.similarity), np.sort(similarity)[:, -3:])


def test_an_edited_graph_stands_for_its_edits_and_the_cost_is_counted():
    graph = cliques()
    edits = gv.Edits(np.array([[0, 1], [0, 2], [1, 25]]), np.array([False, False, True]))
    edited = graph.apply(edits).with_features(np.vstack([graph.features[:39], np.ones(4)]))
    direct, replayed = (
        gv.audit(graph, range(10), each, method="dice", **QUICK) for each in (edited, graph.edits_to(edited))
    )
    assert direct.table.equals(replayed.table)
    assert direct.cost[:5] == pytest.approx((2, 1, 1, 3 / 10, 2 / 40))
    assert direct.cost.modularity_after == pytest.approx(gv.modularity(edited))


def test_a_detector_that_the_edit_breaks_keeps_its_earlier_score():
    graph = cliques()
    complete = gv.Graph(list(itertools.combinations(range(40), 2)), graph.features)
    result = gv.audit(graph, range(10), complete, method="dice", **QUICK)
    assert result.table.loc[["leiden", "infomap"], "failed"].all()
    assert (result.table.loc[["leiden", "infomap"], "after"] == 1).all()
    assert not result.table.loc["kmeans", "failed"]


def test_a_graph_without_edges_has_a_finite_exposure():
    result = gv.audit(gv.Graph([], n_nodes=40), range(8), **QUICK)
    assert "gnn" in result.blind_spots
    assert 0 < result.after < 1


def test_the_ranking_agrees_with_single_audits_and_detects_once(monkeypatch):
    graph = planted()
    graph = graph.apply(gv.disperse(graph, GROUP, 1, seed=0))
    ranked = gv.rank_exposure(graph, **QUICK)
    assert ranked.index[-1] == 0
    monkeypatch.delattr(blind, "positions")
    assert gv.audit(graph, GROUP, **QUICK).tiers.loc["blind", "before"] == ranked.loc[0, "exposure"]


def test_each_check_finds_its_own_trace_and_not_a_clean_group():
    graph, random = planted(), np.random.default_rng(1)
    x, home, others = graph.features, graph.communities, random.integers(25, 300, (25, 12))
    strays = gv.Graph([*graph.edges, *((u, v) for u in GROUP for v in others[u])])
    tight, bridges = np.argwhere(home[:, None] == home), [(u, u + step) for u in GROUP for step in (25, 50, 75)]

    def with_rows(rows, base=x):
        return np.vstack([rows, base[25:]])

    checks = [
        (traces.duplicates, x, with_rows(x[GROUP // 5])),
        (traces.duplicates, np.hstack([x, (9 * x).round()]), np.hstack([x, with_rows(x[GROUP // 5]).dot(9).round()])),
        (lambda rows: traces.near_duplicates(rows, home), x, with_rows(x[GROUP // 5] + x[GROUP] / 100)),
        (lambda rows: traces.near_centroids(rows, [home]), x, with_rows(x[GROUP] / 5)),
        (traces.odd_values, x.round(), with_rows(x[GROUP], x.round())),
        (traces.odd_values, abs(x), with_rows(x[GROUP] - 1, abs(x))),
        (lambda rows: traces.mismatch(graph, rows), x, with_rows(2 * x[others[:, 0]])),
        (traces.odd_degrees, graph, strays),
        (traces.open_edges, gv.Graph(tight), gv.Graph([*tight, *bridges])),
    ]
    for index, (check, clean, edited) in enumerate(checks):
        assert check(clean).recovery(GROUP) < 0.3 < 0.7 < check(edited).recovery(GROUP), index


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": range(6)}, "whole graph"),
        ({"repeats": 0}, "repeats must"),
        ({"seed": -1}, "seed must"),
        ({"edits": 0.5}, "edits must"),
        ({"method": "dize"}, "no method 'dize'"),
        ({"method": "redraw", "decoys": -1}, "decoys must"),
        ({"edits": gv.Graph([[0, 1]])}, "same nodes"),
    ],
)
def test_bad_arguments_are_named(triangles, arguments, message):
    with pytest.raises(ValueError, match=message):
        gv.audit(triangles, **{"target": [0, 1, 2]} | arguments)


def test_a_defender_who_knows_only_its_neighbours_links_only_to_them():
    graph = planted()
    edits = limits.disperse_without("neighbourhood", graph, GROUP + 50, 0.5, 0)
    assert len(graph.edits_to(graph.apply(edits)).added) > 0
    assert np.isin(edits.added, graph.to_scipy()[GROUP + 50].indices).all()
    assert np.isin(edits.nodes, GROUP + 50).all()


@pytest.mark.parametrize("wrong", [{"methods": "dize"}, {"variants": "none"}, {"networks": "x"}, {"mu": 2}])
def test_the_study_names_a_bad_parameter(tmp_path, wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} cannot be"):
        start_run({"study": "exposure"} | wrong, tmp_path)


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_ties_do_not_favour_a_group_drawn_with_a_common_seed(seed):
    group = np.random.default_rng(seed).permutation(1000)[:20]
    assert Suspects([ranking(np.zeros(1000))]).recovery(group) < 0.2


def test_finding_only_a_small_group_is_not_a_collapse():
    assert not is_collapsed(np.repeat([0, 1], [1000, 10]))
    assert is_collapsed(np.repeat([0, 1, 2], [1000, 2, 1]))
