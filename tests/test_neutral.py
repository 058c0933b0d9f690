import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphveil as gv
from graphveil.datasets.networks import CITATIONS, downloaded
from graphveil.stealth import neutral
from graphveil.stealth.candidates import grouped_pairs
from graphveil.stealth.frozen import FullPass, LocalGCN
from graphveil.stealth.neutral import RanOut


@pytest.fixture(scope="module")
def victim(task):
    return gv.Victim(task, epochs=8)  # Still unsure of itself, so that edges often change its mind.


@given(st.lists(st.integers(-1, 2), min_size=1, max_size=30), st.none() | st.integers(0, 3), st.integers(0, 99))
def test_candidates_are_each_allowed_pair_once(groups, gap, seed):
    n, random = len(groups), np.random.default_rng(seed)
    graph = gv.Graph(random.integers(n, size=(n, 2)), n_nodes=n)
    expected = [
        (u, v)
        for u, v in itertools.combinations(range(n), 2)
        if groups[u] == groups[v] >= 0 and [u, v] not in graph.edges.tolist()
        if gap is None or abs(graph.degrees[u] - graph.degrees[v]) <= gap
    ]
    assert sorted(grouped_pairs(graph, np.array(groups), random, gap)) == expected


def test_candidates_are_uniform_and_never_listed(triangles):
    random = np.random.default_rng(0)
    seconds = Counter(list(grouped_pairs(triangles, np.zeros(6), random))[1] for _ in range(1600))
    assert len(seconds) == 8
    assert all(150 < count < 250 for count in seconds.values())
    huge = grouped_pairs(gv.Graph([], n_nodes=10**6), np.zeros(10**6), random)
    assert len(set(itertools.islice(huge, 1000))) == 1000


def test_local_updates_match_a_full_pass_through_additions_and_removals(task, victim):
    local, full, random = LocalGCN(victim), FullPass(victim), np.random.default_rng(0)
    pairs = [*task.graph.edges[:120].tolist(), *(random.choice(25, 2, replace=False).tolist() for _ in range(200))]
    gains = []
    for pick in random.permutation(len(pairs)):
        gains.append(local.flip(*pairs[pick]))
        assert gains[-1] == full.flip(*pairs[pick])
        assert (local.predictions == full.predictions).all()
    assert min(gains) < 0 < max(gains)
    with pytest.raises(ValueError, match="distinct nodes from 0 to 149"):
        local.flip(3, 150)


@pytest.mark.parametrize("n", [50, 5000])
def test_a_flip_recomputes_two_steps_around_its_ends_whatever_the_size(n):
    path = gv.Graph(np.column_stack([range(n - 1), range(1, n)]), np.ones((n, 1)), np.arange(n) % 2)
    local = LocalGCN(gv.Victim(gv.Task.split(path), epochs=1))
    local.flip(10, 30)
    assert local.recomputed == 10


def test_local_and_full_searches_decide_alike_as_the_graph_outgrows_its_storage(monkeypatch):
    graph = gv.Graph([[0, 1]], np.random.default_rng(0).normal(size=(20, 4)), np.arange(20) % 2)
    victim = gv.Victim(gv.Task.split(graph), epochs=5)
    local = gv.neutral_edges(victim, 60)
    monkeypatch.setattr(neutral, "track", FullPass)
    assert gv.neutral_edges(victim, 60).edits.pairs.tolist() == local.edits.pairs.tolist()
    assert local.misses


@pytest.mark.parametrize("heuristic", neutral.HEURISTICS)
def test_greedy_keeps_accuracy_and_follows_its_heuristic(task, victim, heuristic):
    search, graph = gv.neutral_edges(victim, 12, heuristic, degree_gap=0), task.graph
    assert (len(search.edits.added), search.exhausted) == (12, False)
    assert search.attempts == search.attempts_until[-1] == 12 + search.misses
    assert {victim.accuracy(graph.apply(search.edits[:made])) for made in range(13)} == {victim.accuracy()}
    u, v = search.edits.pairs.T
    agree = (task.classes[u] == task.classes[v]) & (victim.predict() == task.classes)[[u, v]].all(axis=0)
    assert agree.all() == (heuristic in ("classification", "degree"))
    assert (graph.degrees[u] == graph.degrees[v]).all() == (heuristic == "degree")
    if heuristic == "metattack":
        pool = gv.metattack(graph, task.classes, task.train, 24).added.tolist()
        assert [pair in pool for pair in search.edits.pairs.tolist()] == (search.attempts_until <= len(pool)).tolist()


def test_running_out_of_candidates_is_reported(task, victim):
    unlinked = [(0, v) for v in range(1, 150) if [0, v] not in task.graph.edges.tolist()][:2]
    pool = [*task.graph.edges[:3], (5, 5), *unlinked, unlinked[0][::-1]]
    with pytest.warns(RanOut, match="'metattack' ran out of candidates: it tried all 2, and kept [012] of 1,000,000"):
        assert gv.neutral_edges(victim, 10**6, "metattack", pool=pool).exhausted


@pytest.mark.parametrize(("density", "added"), [(0.7, []), (0.6, [[0, 2]]), (0.5, [[0, 2], [3, 5], [3, 6], [4, 6]])])
def test_class_density_fills_the_components_that_are_dense_enough(density, added):
    path = gv.Graph([[i, i + 1] for i in range(8)], communities=[0, 0, 0, 1, 1, 1, 1, 1, 0])
    with pytest.warns(RanOut, match="Classification density"):
        search = gv.class_density(gv.Task(path, [7], [8], range(7)), 100, density)
    assert (sorted(search.edits.added.tolist()), search.misses) == (added, 0)


@pytest.mark.skipif("cora" not in downloaded(CITATIONS), reason="needs Cora")
@pytest.mark.filterwarnings("ignore:.*ran out")
def test_class_density_finds_the_authors_candidates_on_cora():
    cora = gv.Task.load("cora")
    assert [gv.class_density(cora, 10**6, density).attempts for density in (0.05, 0.1, 0.2)] == [2076, 816, 338]


@pytest.mark.parametrize(("covert", "neutral_count"), [(0, 0), (0.6, 6), (1, 10)])
def test_a_primed_attack_is_neutral_edges_and_then_a_fresh_metattack(task, victim, covert, neutral_count):
    edits, search = gv.primed_metattack(victim, 10, covert)
    primed = task.graph.apply(edits[:neutral_count])
    assert (len(edits), len(search.edits), victim.accuracy(primed)) == (10, neutral_count, victim.accuracy())
    fresh = gv.metattack(primed, task.classes, task.train, 10 - neutral_count, keep=search.edits.pairs)
    assert edits.pairs[neutral_count:].tolist() == fresh.pairs.tolist()


def test_the_open_attack_gets_what_the_covert_phase_cannot_spend(victim):
    with pytest.warns(RanOut):
        assert len(gv.primed_metattack(victim, 3, 1, pool=[]).edits) == 3


@pytest.mark.parametrize("unit", [1, 1000])
def test_the_guaranteed_bound_holds_and_the_posters_needs_small_features(task, unit):
    task = gv.Task.split(task.graph.with_features(unit * task.graph.features))
    victim = gv.Victim(task, epochs=5)
    edited = task.graph.apply(gv.neutral_edges(victim, 5).edits)
    change = gv.embedding_change(victim, edited)
    assert 0 < change.measured < change.guaranteed
    assert (change.measured < change.poster) == (unit == 1)

    def normalised(graph):
        scale = (graph.degrees + 1) ** -0.5
        return scale[:, None] * (graph.to_scipy().toarray() + np.eye(150)) * scale

    layers = [layer.lin.weight.detach() for layer in (victim.classifier.first, victim.classifier.second)]
    norms = [np.linalg.norm(matrix, 2) for matrix in (normalised(edited) - normalised(task.graph), *layers)]
    assert change.poster == pytest.approx((32 * 2) ** 0.5 * np.prod(norms), rel=1e-4)
    assert gv.embedding_change(victim, task.graph) == (0, 0, 0)


def test_bad_input_is_explained(task, victim):
    for call, message in {
        lambda: gv.neutral_edges(victim, 1, "homophily"): "choose from none, classification",
        lambda: gv.neutral_edges(victim, 1, pool=[[0, 1]]): "a pool is for",
        lambda: gv.neutral_edges(victim, 0.3): "whole number",
        lambda: gv.class_density(task, 1, 5): "from 0 to 1",
        lambda: gv.primed_metattack(victim, 10, 50): "from 0 to 1",
        lambda: gv.embedding_change(gv.Victim(task, "gat", epochs=1), task.graph): "for a gcn",
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
