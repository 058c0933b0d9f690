import numpy as np
import pytest
from hypothesis import given, settings
from scipy.special import softmax
from test_hiding import cases

import graphveil as gv
from graphveil.detection.classical import infomap, leiden
from graphveil.exposure import traces
from graphveil.exposure.findings import Clusters
from graphveil.hiding.disperse.hosts import structure_of


def planted(features=None):
    """Twelve communities of 25, a few of whose edges leave."""
    random, home = np.random.default_rng(0), np.arange(300) // 25
    linked = random.random((300, 300)) < np.where(home[:, None] == home, 0.3, 0.004)
    rows = random.normal(size=(12, 16))[home] + random.normal(size=(300, 16))
    return gv.Graph(np.argwhere(linked), rows if features is None else features(rows, random), home)


@settings(max_examples=30)
@given(case=cases())
def test_any_graph_gets_valid_edits_within_both_budgets(case):
    graph, target, count, p = case
    if len(target) == graph.n_nodes:
        with pytest.raises(ValueError, match="nobody to hide among"):
            gv.disperse(graph, target, n_edits=count)
        return
    for each, share in ((graph, p), (gv.Graph(graph.edges, n_nodes=graph.n_nodes), None)):
        edits = gv.disperse(each, target, n_edits=count, feature_rows=2, p=share, seed=0)
        assert (each.apply(edits).to_scipy() != each.to_scipy()).nnz == 2 * len(edits) <= 2 * count
        assert all(set(pair) <= target for pair in edits.removed.tolist())
        assert all(len(set(pair) & target) == 1 for pair in edits.added.tolist())
        assert len(edits.nodes) <= 2
        assert set(edits.nodes.tolist()) <= target


@pytest.mark.parametrize(("p", "removed"), [(0, 0), (0.25, 15), (1, 60)])
def test_p_sets_the_mix(p, removed):
    edits = gv.disperse(planted(), range(25), n_edits=60, p=p, seed=0)
    assert (len(edits.removed), len(edits.added)) == (removed, 60 - removed)


@pytest.mark.parametrize("budget", [0, 0.02, 0.1, 0.5, 1])
def test_by_default_it_rewrites_no_more_rows_than_fcom_dice(budget):
    graph = planted()
    for seed in range(2):
        ours, theirs = (method(graph, range(25), budget, seed=seed) for method in (gv.disperse, gv.fcom_dice))
        assert len(ours) == len(theirs)
        assert (budget > 0) <= len(ours.rewritten[0]) <= len(theirs.rewritten[0])


def test_a_seed_fixes_the_edits_and_a_prefix_replays():
    graph = planted()
    first, again, other = (gv.disperse(graph, range(25), 0.5, seed=seed) for seed in (0, 0, 1))
    assert graph.apply(first).fingerprint == graph.apply(again).fingerprint != graph.apply(other).fingerprint
    part = first[: len(first) // 2]
    assert 0 < len(graph.edits_to(graph.apply(part)).nodes) < len(first.nodes)


@pytest.mark.parametrize("bare", [False, True])
def test_it_hides_a_community_from_leiden_and_infomap_where_dice_does_not(bare):
    graph = planted()
    given = gv.Graph(graph.edges) if bare else graph

    def recovery(method, label):
        target = graph.members(label)
        edited = given.apply(method(given, target, 1, seed=0)).to_igraph()
        return max(Clusters(detect(edited, 7)).recovery(target) for detect in (leiden, infomap))

    ours, theirs = (np.mean([recovery(method, label) for label in range(3)]) for method in (gv.disperse, gv.dice))
    assert ours < 0.5 < 0.7 < theirs


def test_on_a_graph_too_large_to_try_candidates_on_it_still_beats_infomap_and_wide_spreads_further():
    graph = gv.paper_lfr(mu=0.1)
    target = graph.members(np.argsort(np.bincount(graph.membership))[12])
    safe, wide = (graph.apply(gv.disperse(graph, target, 1, wide=wide, seed=0)).to_igraph() for wide in (False, True))
    assert Clusters(infomap(safe, 7)).recovery(target) < 0.5
    assert gv.m2(leiden(wide, 7), target) > gv.m2(leiden(safe, 7), target)


def test_labels_that_the_edges_do_not_follow_are_replaced():
    graph = planted()
    assert (structure_of(graph) == graph.communities).all()
    assert gv.ecs(graph.communities, structure_of(graph.with_communities(np.arange(300) % 3))) > 0.95


def one_hot(rows, _):
    return np.hstack([np.eye(4)[rows[:, :4].argmax(axis=1)], rows[:, 4:6], np.eye(3)[rows[:, 6:9].argmax(axis=1)]])


def wide_words(rows, random):
    return random.random((300, 400)) < 0.02 * (1 + 4 * (np.tile(rows, 25) > 1))


KINDS = {
    "gaussian": (None, lambda new, old: not np.isin(new, old).any()),
    "binary": (wide_words, lambda new, old: np.isin(new, (0, 1)).all() and 0.6 < new.mean() / old.mean() < 1.5),
    "counts": (lambda x, random: random.poisson(np.exp(x / 2)), lambda new, old: np.isin(new, old).all()),
    "weights": (
        lambda x, random: wide_words(x, random) * random.random((300, 400)),
        lambda new, old: new.min() == 0 and 0.6 < (new > 0).mean() / (old > 0).mean() < 1.5,
    ),
    "categories": (one_hot, lambda new, _: (new[:, :4].sum(axis=1) == 1).all() and (new[:, 6:].sum(axis=1) == 1).all()),
    "unit": (
        lambda x, _: x / np.linalg.norm(x, axis=1, keepdims=True),
        lambda new, _: np.allclose(np.linalg.norm(new, axis=1), 1),
    ),
    "timestamps": (
        lambda x, random: np.column_stack([x, x[:, 0] > 0, 1.7e9 + random.integers(3600, size=300)]),
        lambda new, _: not (new[:, -2:] % 1).any(),
    ),
    "shares beside a count": (
        lambda x, random: np.column_stack([softmax(x, axis=1), random.integers(9, size=300)]),
        lambda new, _: np.allclose(new[:, :-1].sum(axis=1), 1) and not (new[:, -1] % 1).any(),
    ),
    "a flag before categories": (
        lambda x, random: np.column_stack([(x[:, :4].argmax(axis=1) == 2) & (x[:, 9] > 0), one_hot(x, random)]),
        lambda new, _: (new[:, 1:5].sum(axis=1) == 1).all(),
    ),
    "votes": (
        lambda x, random: random.multinomial(12, softmax(x[:, :8] / 4, axis=1)),
        lambda new, _: (new.sum(axis=1) == 12).all(),
    ),
    "correlated": (
        lambda x, random: np.column_stack([x, 1000 * x[:, 0] + random.normal(size=300)]),
        lambda new, _: np.corrcoef(new[:, 0], new[:, -1])[0, 1] > 0.98,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_new_rows_look_like_real_ones_and_copy_none(kind):
    make, looks_right = KINDS[kind]
    graph = planted(make)
    edits = gv.disperse(graph, range(25), 1, p=0.5, feature_rows=25, wide=True, seed=0)
    assert len(edits.nodes) == 25
    assert looks_right(edits.rows, graph.features)
    assert (
        len(np.unique(np.vstack([graph.features, edits.rows]), axis=0)) == len(np.unique(graph.features, axis=0)) + 25
    )


def test_a_host_of_identical_rows_is_copied_only_where_copies_are_common():
    def rewritten(alike):
        graph = planted(lambda x, _: np.where(np.arange(300)[:, None] >= 300 - alike, 1.0, x))
        return graph.apply(gv.disperse(graph, range(25), 1, feature_rows=25, wide=True, seed=0)).features

    assert traces.duplicates(rewritten(275)).recovery(np.arange(25)) > 0
    assert traces.duplicates(rewritten(10)).recovery(np.arange(25)) == 0


def test_new_edges_close_more_triangles_than_dices():
    graph = planted()

    def closing(method):
        edits = method(graph, range(25), 0.5, p=0.5, seed=0)
        adjacency = graph.apply(edits).to_scipy()
        return np.mean((adjacency @ adjacency)[edits.added[:, 0], edits.added[:, 1]] > 0)

    assert closing(gv.disperse) > 0.9 > 0.6 > closing(gv.dice)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"feature_rows": -1}, "feature_rows must"), ({"feature_rows": 0.5}, "feature_rows must"), ({"p": 2}, "p, the")],
)
def test_bad_arguments_are_named(triangles, arguments, message):
    with pytest.raises(ValueError, match=message):
        gv.disperse(triangles, [0, 1, 2], 1, **arguments)


def test_a_pair_in_a_complete_graph_loses_its_edge():
    complete = gv.Graph(np.column_stack(np.triu_indices(5, 1)))
    assert gv.disperse(complete, [0, 1], 1, seed=0).removed.tolist() == [[0, 1]]
