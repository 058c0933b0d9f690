"""Fionda and Pirrò's methods against a search of every possible edit."""

import itertools

import networkx as nx
import pytest
from hypothesis import given
from test_hiding import cases

import graphveil as gv
from graphveil.hiding.disperse.hosts import structure_of


def safeness(network, target):
    inner, total = network.subgraph(target), 0
    for member in target:
        reached, inside, degree = len(nx.descendants(inner, member)), inner.degree[member], network.degree[member]
        total += (reached - inside) / max(len(target) - 1, 1) / 2 + (degree - inside) / max(degree, 1) / 2
    return total


def flipped(network, pair):
    changed = network.copy()
    (changed.remove_edge if changed.has_edge(*pair) else changed.add_edge)(*pair)
    return changed


def assert_greedy(graph, target, edits, count, value, allowed):
    network = nx.Graph(graph.to_networkx())

    def best():
        inside = list(network.subgraph(target).edges)
        outward = [pair for pair in itertools.product(target, set(network) - target) if not network.has_edge(*pair)]
        return max((value(flipped(network, pair)) for pair in inside + outward if allowed(network, pair)), default=-9)

    for pair in edits.pairs.tolist():
        assert allowed(network, pair)
        assert value(flipped(network, pair)) == pytest.approx(best())
        network = flipped(network, pair)
    assert len(edits) == count or best() <= value(network) + 1e-9


@given(case=cases())
def test_each_safeness_edit_is_the_best_that_keeps_the_members_connected(case):
    graph, target, count, _ = case

    def allowed(network, pair):
        return not set(pair) <= target or nx.has_path(flipped(network, pair).subgraph(target), *pair)

    edits = gv.safeness_deception(graph, target, n_edits=count, seed=0)
    assert_greedy(graph, target, edits, count, lambda network: safeness(network, target), allowed)


@given(case=cases())
def test_each_modularity_edit_lowers_it_most(case):
    graph, target, count, _ = case
    home = structure_of(graph)
    parts = list(nx.utils.groups(dict(enumerate(home))).values())

    def loss(network):
        return -nx.community.modularity(network, parts) if network.size() else 0

    edits = gv.modularity_deception(graph, target, n_edits=count, seed=0)
    assert_greedy(graph, target, edits, count, loss, lambda _, e: (home[e[0]] == home[e[1]]) == (set(e) <= target))


def test_deception_score(triangles):
    assert gv.deception_score(triangles, [0, 0, 0, 1, 1, 1], [0, 1, 2]) == 0
    # Two components among three members; recall 2/3; precisions 1/2 and 1/2.
    assert gv.deception_score(triangles, list("aababa"), [0, 1, 4]) == pytest.approx((1 / 6 + 1 / 4) / 2)
    with pytest.raises(ValueError, match="one label for each"):
        gv.deception_score(triangles, [0, 1], [0])
