"""The parts of disperse that guess what a detector will do, held to autograd and to the real detectors."""

import numpy as np
import pytest
import torch
from test_disperse import planted
from torch.nn.functional import normalize, softplus

import graphveil as gv
from graphveil.detection.classical import leiden
from graphveil.exposure.findings import Clusters
from graphveil.hiding.disperse import descent, disguise, surrogate
from graphveil.hiding.disperse.hosts import hosts_of
from graphveil.hiding.disperse.placement import place_one_by_one
from graphveil.hiding.disperse.recovery import EditedGraph
from graphveil.hiding.disperse.rewiring import Rewiring, cuts, links, quotas
from graphveil.hiding.group import group_of


@pytest.mark.parametrize("dense_up_to", [0, 512])
def test_the_surrogates_gradients_are_those_of_its_losses(monkeypatch, dense_up_to):
    monkeypatch.setattr(surrogate, "_DENSE_UP_TO", dense_up_to)
    graph, chosen, blur, sharpness = planted(), np.arange(3, 20), 5.0, 6
    hosts = hosts_of(group_of(graph, range(25)))
    ours = surrogate.Surrogate(hosts, graph.to_scipy()[:25], graph.degrees, chosen, blur)
    start = np.random.default_rng(0).normal(size=(len(chosen), 16)).astype(np.float32)

    view, rows = ours.projection, torch.tensor(start, requires_grad=True)
    points = torch.tensor(view.points).index_put((torch.tensor(chosen),), rows)
    adjacency = torch.tensor(graph.to_scipy().toarray())
    scale = adjacency.sum(dim=1, keepdim=True) ** -0.5

    def scaled(values, more):
        return values / (values.square().sum(dim=1, keepdim=True) + more).sqrt()

    seen = scaled((scale * (adjacency @ (scale * points)))[:25], (surrogate.FAINT * view.length) ** 2)
    together = surrogate.TOGETHER * normalize(seen.mean(dim=0), dim=0).detach()
    axes = torch.vstack([torch.tensor(view.axes), together, torch.zeros(16)])
    chance = (sharpness * (seen @ axes.T + torch.tensor(ours.bias))).softmax(dim=1)
    crowd = (1 - (1 - surrogate.SURE * chance[:, :-2]).prod(dim=0)).mean()  # The hosts are of one size.
    clumping = (chance[:, :-2].sum(dim=0).square().sum() + chance[:, -2:].sum() ** 2).log()

    noise = torch.zeros(300, 1).index_fill(0, torch.tensor(chosen), blur)
    fit = (scaled(points, noise) * scaled(adjacency @ points, adjacency @ noise))[:25].sum(dim=1)
    short = (view.odd_below + surrogate.MARGIN - fit) / surrogate.SOFTNESS
    odd = surrogate.SOFTNESS * (softplus(short) + surrogate.COUNTING * short.sigmoid()).mean()

    losses = (surrogate.CLUMPING * clumping - crowd, odd)
    for loss, (_, gradient) in zip(losses, (ours.scatter(start, sharpness), ours.oddness(start)), strict=True):
        expected = torch.autograd.grad(loss, rows, retain_graph=True)[0].numpy()
        assert np.linalg.norm(gradient - expected) < 1e-3 * np.linalg.norm(expected)


def test_leiden_finds_on_the_stand_in_what_it_finds_on_the_graph():
    graph, random, gaps = gv.paper_lfr(mu=0.3), np.random.default_rng(0), []
    for label in graph.labels[:8]:
        group = group_of(graph, graph.members(label))
        hosts, count = hosts_of(group), len(group.inside) // 4
        placement = place_one_by_one(group, hosts, count, count)
        cut = cuts(group, placement, count, random)
        quota = quotas(group, hosts, placement, cut, count)
        edits = Rewiring(placement, cut, links(group, hosts, placement, quota, cut, random)).flips(group.members)
        real = Clusters(leiden(graph.apply(edits).to_igraph(), 0)).recovery(group.members)
        gaps.append(abs(real - EditedGraph.quotient(hosts, placement, cut, quota).leiden_f1(range(1))))
    assert np.mean(gaps) < 0.06


def test_steered_rows_scatter_a_group_for_dmon_further_than_rows_from_its_new_homes(monkeypatch):
    graph = gv.paper_lfr(mu=0.3)
    targets = [graph.members(label) for label in np.argsort(np.bincount(graph.membership))[14:18]]

    def recovery():
        edited = [graph.apply(gv.disperse(graph, target, 0.5, seed=0)) for target in targets]
        found = gv.DMoN(25).detect(edited, seed=0)
        return np.mean([Clusters(labels).recovery(target) for labels, target in zip(found, targets, strict=True)])

    steered = recovery()
    monkeypatch.setattr(
        disguise, "optimise_rows", lambda *args: descent.RowTargets(args[4], np.zeros((len(args[4]), 32)))
    )
    assert steered < recovery() - 0.1


def test_the_rows_of_a_small_clique_that_merges_are_all_like_its_hosts():
    graph = gv.paper_lfr(mu=0.1)
    target = graph.members(np.bincount(graph.membership).argmin())
    edits = gv.disperse(graph, target, 0.5, seed=0)
    centroids = np.array([graph.features[graph.members(label)].mean(axis=0) for label in graph.labels])
    nearest = np.linalg.norm(edits.rows[:, None] - centroids, axis=2).argmin(axis=1)
    joined = graph.membership[np.setdiff1d(edits.added, target)]
    assert np.mean(nearest == np.bincount(joined).argmax()) > 0.6


def test_steered_rows_lie_as_far_from_a_centroid_as_real_ones():
    graph = gv.paper_lfr(mu=0.3)
    rows = gv.disperse(graph, graph.members(np.bincount(graph.membership).argmax()), 1, seed=0).rows
    centroids = np.array([graph.features[graph.members(label)].mean(axis=0) for label in graph.labels])
    new, old = (np.linalg.norm(each[:, None] - centroids, axis=2).min(axis=1) for each in (rows, graph.features))
    assert np.quantile(new, [0.1, 0.5, 0.9]) == pytest.approx(np.quantile(old, [0.1, 0.5, 0.9]), rel=0.07)
