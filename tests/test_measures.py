import networkx as nx
import numpy as np
import pytest
from clusim.clustering import Clustering
from clusim.sim import element_sim
from hypothesis import given
from hypothesis import strategies as st

import graphveil as gv

partitions = st.lists(st.sampled_from([0, 1, 2, 7, 40]), min_size=9, max_size=9)


@given(partitions, partitions, st.sets(st.integers(0, 8), min_size=1))
def test_m1_and_m2_follow_equations_3_and_4(labels, other, target):
    clusters = [{node for node in range(9) if labels[node] == label} for label in set(labels)]
    hit = [cluster for cluster in clusters if cluster & target]
    m1 = (len(hit) - 1) / (max(len(clusters) - 1, 1) * max(len(cluster & target) for cluster in hit))
    m2 = sum(len(cluster - target) for cluster in hit) / max(9 - len(target), 1)
    for score, expected in ((gv.m1, m1), (gv.m2, m2)):
        assert score(labels, target) == score([f"c{label}" for label in labels], target) == pytest.approx(expected)
        assert score([other, labels], target)[1] == pytest.approx(expected)


@given(partitions, partitions)
def test_ecs_equals_clusims(first, second):
    expected = element_sim(*(Clustering().from_membership_list(labels) for labels in (first, second)))
    assert gv.ecs(first, second) == pytest.approx(expected)
    assert gv.ecs(first, [first, second]) == pytest.approx([1, expected])


def test_ecs_needs_no_table_of_all_cluster_pairs():
    assert gv.ecs(np.arange(100_000), np.arange(100_000) // 2) == 0.5


def test_mismatched_labels_are_refused(triangles):
    with pytest.raises(ValueError, match=r"same nodes.*\(5,\) and \(6,\)"):
        gv.ecs([0] * 5, [0] * 6)
    with pytest.raises(ValueError, match="each of the 6 nodes, not 5"):
        gv.modularity(triangles, [0] * 5)
    with pytest.raises(ValueError, match="node 5, outside 0 to 4"):
        gv.m2([0] * 5, [5])
    with pytest.raises(ValueError, match="without edges"):
        gv.modularity(gv.Graph([], communities=[0, 1]))


def test_modularity(triangles):
    assert gv.modularity(triangles) == pytest.approx(5 / 14)
    assert gv.modularity(triangles, ["x"] * 6) == 0


@pytest.mark.parametrize(
    ("min_community", "row"),
    [
        (10, "15 97 3 4.3983 0.04167 0.00000 0.18368 0.013146 0.001562 0.19583"),
        (30, "100 3089 46 1.5792 0.82353 0.03860 0.44737 0.062302 0.004948 0.31859"),
        (60, "89 1528 25 1.3949 0.63636 0.00000 0.28947 0.034653 0.002262 0.28034"),
    ],
)
def test_descriptors_equal_the_authors_to_the_last_digit(min_community, row):
    names = ["size", "intra_edges", "inter_edges", "centroid_distance"]
    names += [f"{level}_{name}" for level in ("community", "mean") for name in ("degree", "betweenness", "closeness")]
    ours = gv.descriptors(gv.paper_lfr(0.01, min_community, 0.01)).loc[0, names]
    assert " ".join(f"{x:.{len(t.partition('.')[2])}f}" for x, t in zip(ours, row.split(), strict=True)) == row


def test_descriptors_of_a_disconnected_graph_follow_networkx(triangles):
    graph = gv.Graph([*triangles.edges, [6, 7]], communities=list("aaabbbccd"))
    table, plain = gv.descriptors(graph), graph.to_networkx()
    for name, values in (
        ("closeness", nx.closeness_centrality(plain)),
        ("betweenness", nx.betweenness_centrality(plain)),
    ):
        expected = [np.mean([values[node] for node in graph.members(label)]) for label in "abcd"]
        assert table[f"mean_{name}"].tolist() == pytest.approx(expected)
    assert table["edge_ratio"].tolist() == pytest.approx([1 / 3, 1 / 3, 0, np.nan], nan_ok=True)
    assert table["community_degree"].tolist() == pytest.approx([1 / 3, 1 / 3, 0, 0])
    assert gv.descriptors(graph, printed=True)["community_degree"].tolist() == [1, 1, 0, 0]
