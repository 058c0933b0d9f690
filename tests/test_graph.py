import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import graphveil as gv
from graphveil.graph import checked_nodes

edge_lists = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=30)


@given(edge_lists)
def test_any_edge_list_becomes_simple_and_symmetric(edges):
    graph = gv.Graph(edges, n_nodes=8)
    assert graph.edges.tolist() == sorted(map(list, {tuple(sorted(edge)) for edge in edges if edge[0] != edge[1]}))
    matrix = graph.to_scipy().toarray()
    assert (matrix == matrix.T).all()
    assert matrix.sum(axis=1).tolist() == graph.degrees.tolist()


@given(edge_lists, edge_lists, st.integers(0, 7))
def test_edits_to_leads_from_one_graph_to_another(first, second, node):
    start, end = gv.Graph(first, np.zeros((8, 2))), gv.Graph(second, np.eye(8)[:, [node, node]])
    assert start.apply(start.edits_to(end)).fingerprint == end.fingerprint


def test_a_graph_cannot_be_changed_nor_changes_with_its_input():
    features = np.zeros((2, 1))
    graph = gv.Graph([[0, 1]], features)
    features[0] = 1
    assert not graph.features.any()
    for copy in (graph, pickle.loads(pickle.dumps(graph))):
        with pytest.raises(ValueError, match="read-only"):
            copy.edges[0, 0] = 1
        with pytest.raises(AttributeError, match="immutable"):
            copy.features = None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": [[0, 1, 2], [1, 2, 0]]}, r"shape \(m, 2\)"),
        ({"edges": [[0, -1]]}, "whole numbers"),
        ({"edges": [[0, 1.5]]}, "whole numbers"),
        ({"edges": [["a", "b"]]}, "whole numbers"),
        ({"edges": [[0, 10**12]]}, "whole numbers"),
        ({"edges": []}, "from 1 to"),
        ({"edges": [[0, 2]], "features": [[1], [2]]}, "node 2, but the graph has only 2"),
        ({"edges": [[0, 1]], "features": [[1], [np.nan]]}, "node 1 are missing"),
        ({"edges": [[0, 1]], "features": [1, 2]}, r"shape \(n, d\)"),
        ({"edges": [[0, 1]], "communities": [0, None]}, "node 1 has no community"),
        ({"edges": [[0, 1]], "communities": [0, np.nan]}, "node 1 has no community"),
        ({"edges": [[0, 1]], "features": [[1], [2]], "communities": [0, 0, 1]}, "features 2, communities 3"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gv.Graph(**arguments)


def test_labels_may_be_text_or_have_gaps():
    assert gv.Graph([[0, 1]], communities=["b", "a", "b"]).members("b").tolist() == [0, 2]
    graph = gv.Graph([[0, 1]], [[1.0], [2.0], [5.0]], communities=[70, -3, 70])
    assert graph.centroids.tolist() == [[2.0], [3.0]]
    with pytest.raises(ValueError, match="no community 0; the labels are -3, 70"):
        graph.members(0)


def test_conversions_keep_nodes_features_and_labels_in_step(triangles):
    graph = gv.Graph(triangles.edges, np.arange(14).reshape(7, 2), [0, 0, 0, 1, 1, 1, 2])  # Node 6 is isolated.
    shuffled = nx.Graph()
    shuffled.add_nodes_from(reversed(list(graph.to_networkx().nodes(data=True))))
    shuffled.add_edges_from(graph.edges[::-1].tolist())
    for copy in (
        gv.Graph.from_networkx(shuffled),
        gv.Graph.from_pyg(graph.to_pyg()),
        gv.Graph.from_scipy(sparse.triu(graph.to_scipy()), sparse.csr_array(graph.features), graph.communities),
    ):
        assert copy.fingerprint == graph.fingerprint
        assert copy.communities.tolist() == graph.communities.tolist()


def test_networkx_names_and_missing_attributes():
    named = nx.MultiDiGraph([("z", "a"), ("a", "z"), ("a", "m")])
    assert gv.Graph.from_networkx(named).edges.tolist() == [[0, 1], [1, 2]]
    with pytest.raises(ValueError, match="3 of 3 nodes lack the attribute 'club'"):
        gv.Graph.from_networkx(named, communities="club")


def test_edits_made_for_another_graph_are_refused(triangles):
    edits = gv.dice(triangles, [0, 1, 2], 1, seed=0)
    with pytest.raises(ValueError, match="do not fit"):
        triangles.apply(edits).apply(edits)
    with pytest.raises(ValueError, match="outside 0 to 1"):
        gv.Graph([[0, 1]]).apply(edits)
    with pytest.raises(TypeError, match="prefix"):
        edits[1:]


def test_ids_cannot_be_mistaken_for_indices(triangles):
    graph = triangles.with_ids(pd.Index([1, 2, 3, 4, 5, 6]))
    for target in ([1, 2], {1, 2}, np.array([1, 2]), pd.Series([1, 2]), range(1, 3), [5, 6]):
        with pytest.raises(ValueError, match=r"ids or indices.*graph\.nodes"):
            gv.dice(graph, target, budget=1)
    by_id = pd.Series([False] * 4 + [True] * 2, index=[6, 5, 4, 3, 2, 1])
    for target in (graph.nodes([2, 1]), graph.at([0, 1]), ["1", "2"], graph.members(0)[:2], np.arange(6) < 2, by_id):
        assert checked_nodes(target, graph).tolist() == [0, 1]
    assert checked_nodes([0, 1], triangles.with_ids(pd.RangeIndex(6))).tolist() == [0, 1]
    edited = pickle.loads(pickle.dumps(graph.apply(gv.dice(graph, graph.members(0), budget=1)).with_features(None)))
    assert edited.nodes([6.0]).tolist() == [5]
    with pytest.raises(ValueError, match="no node has the id '0'"):
        graph.nodes([0, 1])
