import itertools

import numpy as np
import pytest
from test_disperse import planted

import graphveil as gv
from graphveil.exposure import adversaries, traces
from graphveil.exposure.adversaries import _collapsed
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
    clusterers = result.table.query("kind != 'trace'")
    assert len(clusterers) == 6 + (graph.features is not None)
    assert (clusterers["before"] == 1).all()
    assert (clusterers["chance"] < 0.5).all()
    assert result.table["after"].equals(result.table["before"])
    assert result.cost[:5] == (0, 0, 0, 0, 0)
    assert result.cost.ecs_outside == 1


def test_it_catches_fcom_dice_and_finds_less_of_disperse():
    graph = planted()
    theirs, ours = (
        gv.audit(graph, GROUP, method(graph, GROUP, 1, seed=0), **QUICK) for method in (gv.fcom_dice, gv.disperse)
    )
    assert theirs.before == ours.before == 1
    assert theirs.table.loc["duplicates", "after"] > 0.8
    assert ours.table.query("kind != 'trace'")["after"].max() < 0.35
    assert ours.chance < ours.after < theirs.after - 0.2
    assert ours.table.loc[ours.strongest, "after"] == ours.after


def test_an_edited_graph_stands_for_its_edits_and_the_cost_is_counted():
    graph = cliques()
    edits = gv.Edits(np.array([[0, 1], [0, 2], [1, 25]]), np.array([False, False, True]))
    edited = graph.apply(edits).with_features(np.vstack([graph.features[:39], np.ones(4)]))
    direct, replayed = (gv.audit(graph, range(10), each, **QUICK) for each in (edited, graph.edits_to(edited)))
    assert direct.table.equals(replayed.table)
    assert direct.cost[:5] == pytest.approx((2, 1, 1, 3 / 10, 2 / 40))
    assert direct.cost.modularity_after == pytest.approx(gv.modularity(edited))


def test_a_detector_that_the_edit_breaks_keeps_its_earlier_score():
    graph = cliques()
    result = gv.audit(graph, range(10), gv.Graph(list(itertools.combinations(range(40), 2)), graph.features), **QUICK)
    assert result.table.loc[["leiden", "infomap"], "failed"].all()
    assert (result.table.loc[["leiden", "infomap"], "after"] == 1).all()
    assert not result.table.loc["kmeans", "failed"]


def test_a_graph_without_edges_has_a_finite_exposure():
    result = gv.audit(gv.Graph([], n_nodes=8), [0, 1], **QUICK)
    assert result.table.loc[list(adversaries.GNNS), "failed"].all()
    assert 0 < result.after < 1


def test_the_ranking_agrees_with_single_audits_and_detects_once(monkeypatch):
    graph = planted()
    graph = graph.apply(gv.disperse(graph, GROUP, 1, seed=0))
    ranking = gv.rank_exposure(graph, **QUICK)
    assert ranking.index[-1] == 0
    monkeypatch.delattr(adversaries, "cluster")
    assert gv.audit(graph, GROUP, **QUICK).before == ranking.loc[0, "exposure"]


def test_each_check_finds_its_own_trace_and_not_a_clean_group():
    graph, random = planted(), np.random.default_rng(1)
    x, home, others = graph.features, graph.communities, random.integers(25, 300, (25, 12))
    strays = gv.Graph([*graph.edges, *((u, v) for u in GROUP for v in others[u])])
    tight, bridges = np.argwhere(home[:, None] == home), [(u, u + step) for u in GROUP for step in (25, 50, 75)]

    def with_rows(rows, base=x):
        return np.vstack([rows, base[25:]])

    checks = [
        (traces.duplicates, x, with_rows(x[GROUP // 5])),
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
        ({"edits": gv.Graph([[0, 1]])}, "same nodes"),
    ],
)
def test_bad_arguments_are_named(triangles, arguments, message):
    with pytest.raises(ValueError, match=message):
        gv.audit(triangles, **{"target": [0, 1, 2]} | arguments)


def test_a_defender_who_knows_only_its_neighbours_links_only_to_them():
    graph = planted()
    edits = limits.conceal(graph, GROUP + 50, "disperse", "neighbourhood", 0.5, 0)
    assert len(graph.edits_to(graph.apply(edits)).added) > 0
    assert np.isin(edits.added, graph.to_scipy()[GROUP + 50].indices).all()
    assert np.isin(edits.nodes, GROUP + 50).all()


@pytest.mark.parametrize("wrong", [{"methods": "dize"}, {"variants": "none"}, {"networks": "x"}, {"mu": 2}])
def test_the_study_names_a_bad_parameter(tmp_path, wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} cannot be"):
        start_run({"study": "exposure"} | wrong, tmp_path)


def test_finding_only_a_small_group_is_not_a_collapse():
    assert not _collapsed(np.repeat([0, 1], [1000, 10]))
    assert _collapsed(np.repeat([0, 1, 2], [1000, 2, 1]))
