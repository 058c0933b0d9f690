"""DMoN and consensus Louvain as a user meets them."""

import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch

import graphveil as gv
from graphveil.datasets.networks import as_provided
from graphveil.detection import consensus
from graphveil.detection.engine.scaling import rescaled


@pytest.fixture(scope="module")
def cliques():
    labels = np.arange(40) // 10
    return gv.Graph(list(nx.ring_of_cliques(4, 10).edges), np.eye(4)[labels], labels)


@pytest.mark.parametrize("preset", ["published", "printed", "real"])
def test_each_model_recovers_four_cliques(cliques, device, preset):
    assert gv.ecs(cliques.communities, gv.DMoN.preset(preset, 4, device=device).detect(cliques)) == 1


@pytest.mark.parametrize(
    "in_other_units",
    [
        lambda x: 1000 * x,
        lambda x: 1e200 * x,
        lambda x: x / 100,
        lambda x: x + 2000,
        lambda x: np.column_stack([x, 50_000 + 1000 * (np.arange(40) >= 30)]),
    ],
)
def test_the_features_units_do_not_hide_clear_cliques(cliques, in_other_units):
    graph = cliques.with_features(in_other_units(cliques.features))
    for kind in (gv.DMoN, gv.MinCutPool, gv.DiffPool):
        assert (gv.ecs(cliques.communities, kind(4).detect([graph] * 4, range(4))) == 1).all()


def test_edits_in_large_units_are_rescaled_with_their_graph(cliques):
    large = cliques.with_features(1000 * cliques.features)
    edits = [gv.fcom_dice(graph, range(10), 1, seed=0) for graph in (cliques, large)]
    graph, (scaled,) = rescaled(large, edits[1:])
    assert len(scaled.nodes)
    assert graph.apply(scaled).features == pytest.approx(cliques.apply(edits[0]).features)


@pytest.mark.parametrize("variance", [0.0001, 0.01, 5, 25])  # The printed setup squares the grid's σc.
@pytest.mark.parametrize("min_community", [10, 30, 60])
def test_the_papers_lfr_features_are_used_as_they_are(min_community, variance):
    graph = gv.paper_lfr(0.3, min_community, variance)
    assert rescaled(graph)[0] is graph


@pytest.mark.data
@pytest.mark.parametrize("name", ["wiki", "facebook"])
def test_the_real_networks_features_are_used_as_they_are(name):
    graph = as_provided(name)
    assert rescaled(graph)[0] is graph


def test_labels_depend_on_the_graph_and_seed_alone():
    graph, model = gv.paper_lfr(), gv.DMoN(25, steps=20, device="cpu")
    hidden = graph.apply(gv.fcom_dice(graph, graph.members(3), 1, seed=0))
    labels = model.detect([graph, hidden, graph.apply(gv.dice(graph, [0], n_edits=0))])
    assert (labels[0] == labels[2]).all()
    assert (labels[1] == model.detect([hidden])[0]).all()
    assert (labels[0] != model.detect(graph, seed=1)).any()
    paired = model.detect([graph, hidden, graph], seed=[5, 5, 6])
    assert gv.ecs(paired[0], paired[1]) > gv.ecs(paired[0], paired[2])
    assert (paired[0] == paired[1]).mean() > 0.5 > (paired[0] == paired[2]).mean()


def test_renumbering_nodes_changes_nothing_but_chance():
    graph, order = gv.paper_lfr(0.1), np.random.default_rng(0).permutation(1000)
    shuffled = gv.Graph(order.argsort()[graph.edges], graph.features[order], graph.communities[order])
    before, after = (gv.ecs(each.communities, gv.DMoN(25).detect([each] * 8, range(8))) for each in (graph, shuffled))
    assert before.mean() == pytest.approx(after.mean(), abs=0.06)
    assert after.mean() > 0.7


def test_isolated_nodes_zero_rows_and_mixed_sizes(cliques, triangles, device):
    lonely = cliques.apply(gv.dice(cliques, range(10), 1, p=1)).with_features(
        cliques.features * (np.arange(40) > 4)[:, None]
    )
    labels = gv.DMoN(4, device=device).detect([lonely, triangles])
    assert [row.shape for row in labels] == [(40,), (6,)]
    assert gv.ecs(cliques.communities[10:], labels[0][10:]) == 1


def test_training_leaves_torchs_settings_alone(cliques, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)  # Training uses one, and so does `make test`.
    before = torch.get_num_threads(), torch.backends.cuda.matmul.fp32_precision, torch.get_rng_state().tolist()
    gv.DMoN(4, steps=2).detect([cliques] * 4)
    assert before == (
        torch.get_num_threads(),
        torch.backends.cuda.matmul.fp32_precision,
        torch.get_rng_state().tolist(),
    )


def test_what_cannot_be_trained_is_refused(cliques):
    model = gv.DMoN(4, steps=2)
    with pytest.raises(ValueError, match="at least one edge"):
        model.detect([cliques, gv.Graph([], cliques.features)])
    with pytest.raises(ValueError, match="needs node features"):
        model.detect(cliques.with_features(None))
    with pytest.raises(ValueError, match="one for each graph"):
        model.detect([cliques], seed=[1, 2])
    with pytest.raises(ValueError, match="k cannot be 0"):
        gv.DMoN(0)
    with pytest.raises(MemoryError, match="needs about"):
        gv.DMoN(10**7).detect(cliques)


def test_consensus_on_2000_cliques_holds_no_square_matrix():
    inside = np.column_stack(np.triu_indices(20, 1)) + 20 * np.arange(2000)[:, None, None]
    graph = gv.Graph(inside.reshape(-1, 2))
    tracemalloc.start()
    labels = gv.consensus_louvain(graph, runs=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert gv.ecs(np.arange(40_000) // 20, labels) == 1
    assert peak < 200e6


def test_merging_inseparable_nodes_keeps_the_agreement_graphs_modularity():
    votes, sizes = np.array([[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 1], [1, 2, 2, 2]]), np.array([3, 1, 4, 2])
    nodes = votes.repeat(sizes, axis=0)
    share = (nodes[:, None] == nodes).mean(axis=2) - np.eye(10)
    full = nx.from_numpy_array(share * (share >= 0.3))
    merged = consensus._agreement(votes, sizes, np.empty((0, 2), int), 0.3)
    assert merged.modularity([0, 0, 1, 1], "weight") == pytest.approx(
        nx.community.modularity(full, [range(4), range(4, 10)])
    )


@pytest.mark.parametrize("limit", [consensus.MAX_PAIRS, 0])
def test_consensus_beats_single_runs_on_a_noisy_graph(monkeypatch, limit):
    monkeypatch.setattr(consensus, "MAX_PAIRS", limit)
    graph = gv.lfr(mu=0.6, average_degree=14, min_community=40, seed=2)
    single = np.mean([gv.ecs(graph.communities, gv.consensus_louvain(graph, runs=1, seed=seed)) for seed in range(5)])
    labels = gv.consensus_louvain(graph, runs=20)
    assert single < gv.ecs(graph.communities, labels)
    assert (np.diff(np.bincount(labels)) <= 0).all()
