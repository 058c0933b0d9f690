import numpy as np
import pytest
import torch
from scipy import sparse

import graphveil as gv
from graphveil.paths import data_folder
from graphveil.stealth.architectures import ARCHITECTURES
from graphveil.stealth.matrices import feature_matrix
from graphveil.stealth.saint import subgraphs


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_victim_learns_and_is_the_plain_pyg_model(task, architecture):
    victim = gv.Victim(task, architecture, epochs=40)
    assert victim.accuracy() > 0.8
    data, network, design = task.graph.to_pyg(), victim.classifier, ARCHITECTURES[architecture]
    wires = design.wire(task.graph, victim.features)
    plain = network.second(network.first(data.x, *wires).relu(), *wires)
    np.testing.assert_allclose(victim.logits(), plain.detach(), atol=1e-4)

    (expected,) = torch.autograd.grad(plain.square().sum(), weight := network.first.get_parameter(network.maps[0]))
    (found,) = torch.autograd.grad(network(sparse.csr_array(victim.features), wires).square().sum(), weight)
    np.testing.assert_allclose(found, expected, atol=1e-4 * float(expected.abs().max()))


def test_the_gcn_normalises_as_pyg_does(task):
    from torch_geometric.nn import GCNConv

    layer, data = GCNConv(32, 16), task.graph.to_pyg()
    expected, layer.normalize = layer(data.x, data.edge_index), False
    torch.testing.assert_close(layer(data.x, *ARCHITECTURES["gcn"].wire(task.graph, None)), expected)


@pytest.mark.parametrize("unit", [1, 2.5])
def test_jaccard_drops_the_edges_between_unlike_nodes(triangles, unit):
    graph = triangles.with_features(np.pad(unit * triangles.features, ((0, 0), (0, 20))))
    edges = ARCHITECTURES["gcn_jaccard"].wire(graph, feature_matrix(graph))[0]
    assert graph.edits_to(gv.Graph(edges.T, graph.features)).removed.tolist() == [[2, 3]]


def test_saints_subgraphs_are_induced_partial_and_unbiased(task):
    graph, values = task.graph, np.random.default_rng(0).random(150)
    linked, means, losses, seen = graph.to_scipy().toarray(), np.zeros(150), np.zeros(150), np.zeros(150)
    for nodes, (sources, targets), edge_weights, node_weights in subgraphs(graph, 300, np.random.default_rng(0)):
        assert 30 < len(nodes) < 110
        assert linked[nodes[sources], nodes[targets]].sum() == len(sources) == linked[nodes][:, nodes].sum()
        np.add.at(means, nodes[targets], edge_weights * values[nodes[sources]])
        losses[nodes] += node_weights / 300
        seen[nodes] += 1
    np.testing.assert_allclose(means / seen, linked @ values / graph.degrees)
    np.testing.assert_allclose(losses, 1)


def test_a_seed_fixes_a_victim_and_leaves_pytorchs_own_generator_alone(task):
    state = torch.get_rng_state()
    first, again, other = (gv.Victim(task, "graphsaint", seed, epochs=3).logits() for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert (torch.get_rng_state() == state).all()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_no_edges_and_blank_features_give_finite_outputs(architecture):
    task = gv.Task(gv.Graph([], np.zeros((4, 2)), ["a", "b", "a", "b"]), [0, 1], [2], [3])
    assert np.isfinite(gv.Victim(task, architecture, epochs=2).logits()).all()


def test_bad_input_is_explained(task, triangles):
    with pytest.raises(ValueError, match="node 1 is in more than one"):
        gv.Task(triangles, [0, 1], [1], [2])
    with pytest.raises(ValueError, match="needs each node's class"):
        gv.Task.split(triangles.with_communities(None))
    with pytest.raises(ValueError, match="choose from gcn, gat"):
        gv.Victim(task, "gin")
    with pytest.raises(ValueError, match="trained on"):
        gv.Victim(task, epochs=1).predict(triangles)


@pytest.mark.skipif(not (data_folder() / "deeprobust").is_dir(), reason="needs Pro-GNN's graphs in the data folder")
@pytest.mark.parametrize(("name", "rate"), [("cora", 0), ("cora", 0.25), ("citeseer", 0.1)])
def test_the_gcn_matches_prognn_on_its_graphs(name, rate):
    from benchmarks.prognn import PUBLISHED, reference_task

    assert 100 * gv.Victim(reference_task(name, rate)).accuracy() == pytest.approx(PUBLISHED[name][rate], abs=3)
