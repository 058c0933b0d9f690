import tracemalloc

import numpy as np
import pytest
import torch
from scipy import sparse

import graphveil as gv
from graphveil.stealth import metagradient
from graphveil.stealth.metagradient import Surrogate, initial_weights


def attack(task, n_edits, **options):
    return gv.metattack(task.graph, task.classes, task.train, n_edits, **options)


def autograd(graph, features, train, known, targets, weights):
    """Meta-Self as it is defined: dense matrices, with the whole of training on the tape."""
    changes = torch.zeros(graph.n_nodes, graph.n_nodes, dtype=torch.float64, requires_grad=True)
    linked = torch.tensor(graph.to_scipy().toarray()) + changes + changes.T + torch.eye(graph.n_nodes)
    scale = linked.sum(1) ** -0.5
    adjacency = scale[:, None] * linked * scale
    smoothed = adjacency @ adjacency @ torch.tensor(features)
    weights, speeds = [torch.tensor(w, dtype=torch.float64, requires_grad=True) for w in weights], [0, 0]

    def loss(nodes, classes):
        return torch.nn.functional.cross_entropy((smoothed @ weights[0] @ weights[1])[nodes], torch.tensor(classes))

    for _ in range(100):
        gradients = torch.autograd.grad(loss(train, known), weights, create_graph=True)
        speeds = [0.9 * speed + gradient for speed, gradient in zip(speeds, gradients, strict=True)]
        weights = [weight - 0.1 * speed for weight, speed in zip(weights, speeds, strict=True)]
    others = np.setdiff1d(np.arange(graph.n_nodes), train)
    return torch.autograd.grad(loss(others, targets[others]), changes)[0].numpy()


@pytest.mark.parametrize(("width", "form"), [(30, sparse.csr_array), (30, np.array), (3, np.array)])
def test_the_meta_gradient_is_autograds(width, form):
    random = np.random.default_rng(0)
    graph = gv.Graph(random.integers(38, size=(70, 2)), n_nodes=40)  # Two nodes are isolated.
    features, classes = (random.random((40, width)) < 0.3) * 1.0, random.integers(3, size=40)
    train, weights = np.array([1, 4, 5, 9, 17, 20, 33, 39]), initial_weights(width, 3, random)
    surrogate = Surrogate(graph, form(features), train, classes[train], [w.astype(float) for w in weights])
    assert (surrogate.kernel is None) == (width == 3)
    gradient, expected = surrogate.gradient(classes), autograd(graph, features, train, classes[train], classes, weights)
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(gradient.block(0, 40), expected, atol=1e-9)
    np.testing.assert_allclose(gradient.block(7, 20), expected[7:20, 7:], atol=1e-9)


def test_each_flip_is_the_best_allowed_one_by_autograd(task):
    features = (task.graph.features > 1) * 1.0
    graph, train, random = task.graph.with_features(features), task.train, np.random.default_rng(5)
    edits, k = gv.metattack(graph, task.classes, train, 3, seed=5), len(graph.labels)
    voters = [Surrogate(graph, features, train, task.classes[train], initial_weights(32, k, random)) for _ in range(10)]
    predicted = sum(voter.logits for voter in voters).argmax(axis=1)
    for made, (u, v) in enumerate(edits.pairs):
        now = graph.apply(edits[:made])
        linked = now.to_scipy().toarray()
        gains = (1 - 2 * linked) * autograd(
            now, features, train, task.classes[train], predicted, initial_weights(32, k, random)
        )
        gains[*edits.pairs[:made].T] = gains[(linked == 1) & (np.minimum.outer(now.degrees, now.degrees) == 1)] = 0
        assert np.triu(gains, 1).argmax() == u * graph.n_nodes + v


def test_it_harms_a_retrained_gcn_far_more_than_random_edges(task):
    edits, random = attack(task, 60), np.random.default_rng(0).integers(150, size=(60, 2))
    noisy = gv.Graph(np.vstack([task.graph.edges, random]), task.graph.features, task.graph.communities)
    attacked, control = (gv.Victim(task.apply(e), epochs=60).accuracy() for e in (edits, task.graph.edits_to(noisy)))
    assert attacked < control - 0.05


def test_only_the_seed_and_the_training_labels_matter(task):
    edits, graph = attack(task, 4), task.graph
    names = np.full(150, "unknown")
    names[task.train] = np.array(list("abcdef"))[task.classes[task.train]]
    same = gv.metattack(graph.with_features(1024 * graph.features), names, np.isin(range(150), task.train), n_edits=3)
    assert same.pairs.tolist() == edits[:3].pairs.tolist()
    assert attack(task, 4, seed=1).pairs.tolist() != edits.pairs.tolist()
    assert not {*map(tuple, attack(task, 2, keep=edits.pairs[:, ::-1]).pairs)} & {*map(tuple, edits.pairs)}
    assert len(attack(task, 0)) == 0


@pytest.mark.parametrize("featured", [True, False])
def test_a_budget_past_all_pairs_ends_with_no_node_isolated(triangles, featured):
    graph = triangles if featured else triangles.with_features(None)
    with pytest.warns(UserWarning, match="ran out of pairs after 1[45] of 1,000,000"):
        edits = gv.metattack(graph, graph.communities, [0, 5], 10**6)
    assert all(graph.apply(edits[:made]).degrees.min() > 0 for made in range(len(edits) + 1))
    assert len(edits.removed) >= 6


def test_memory_is_flat_and_holds_no_square_matrix(monkeypatch):
    monkeypatch.setattr(metagradient, "STEPS", 5)
    graph, peaks = gv.lfr(3000, average_degree=5, max_community=600, min_community=400), []
    for n_edits in (1, 2, 12):
        tracemalloc.start()
        gv.metattack(graph, graph.communities, range(0, 3000, 100), n_edits)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.05 * peaks[1] < 3000**2


def test_a_graph_too_large_is_refused_with_an_estimate():
    n = 2_000_000
    with pytest.raises(MemoryError, match=r"needs about \d+\.\d GB"):
        gv.metattack(gv.Graph([[0, 1]], n_nodes=n), np.arange(n) % 2, range(n // 10), 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_edits": 0.05}, "whole number"),
        ({"classes": [0, 1]}, "one label for each of the 6 nodes"),
        ({"classes": [0, 0, 0, 1, 1, np.nan]}, "has no class"),
        ({"train_nodes": [0, 6]}, "train_nodes must be .* from 0 to 5"),
        ({"train_nodes": [0, 1]}, "two classes"),
        ({"train_nodes": range(6)}, "unlabelled"),
    ],
)
def test_bad_input_is_explained(triangles, change, message):
    with pytest.raises(ValueError, match=message):
        gv.metattack(triangles, **{"classes": triangles.communities, "train_nodes": [0, 5], "n_edits": 1} | change)


def test_shifting_the_features_does_not_blunt_the_attack():
    graph = gv.lfr(n=200, mu=0.2, average_degree=5, min_community=50, max_community=80)
    plain, shifted = (
        gv.metattack(each, graph.communities, np.arange(40), n_edits=3, seed=0).pairs.tolist()
        for each in (graph.with_features(graph.features + shift) for shift in (-graph.features.mean(axis=0), 10))
    )
    assert plain == shifted
