"""Data as stewards have it, which could protect the wrong people or give the right ones away."""

import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from saved import GROUP, network, tables
from scipy import sparse
from stubs import stub_audit

import graphveil as gv
from graphveil.io import columns
from graphveil.io.audit_inputs import audit_inputs
from graphveil.release import inspection

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FEW = [0, 10, 25, 45]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    stub_audit(monkeypatch)


def test_a_mask_whose_order_is_in_doubt_is_refused():
    graph = network()
    with pytest.raises(ValueError, match="list the members by id"):
        gv.conceal(graph, [node in FEW for node in graph])
    assert gv.conceal(graph, graph.subgraph(FEW).nodes).findings["members"] == list(map(str, FEW))

    edges, nodes = tables()
    nodes = nodes.sort_values("age")
    with pytest.raises(ValueError, match="ids or row numbers"):
        gv.dice(gv.read(edges, nodes), nodes["id"].isin(GROUP), budget=1)


def test_a_release_is_compared_with_its_original_by_id():
    edges, nodes = tables()
    original = gv.read(edges, nodes)
    edits = original.edits_to(gv.read(edges[1:], nodes.sort_values("id")))
    assert (len(edits.removed), len(edits.added), len(edits.nodes)) == (1, 0, 0)
    with pytest.raises(ValueError, match="one lacks '60'"):
        gv.read(edges).edits_to(gv.read(edges + 1))


@pytest.mark.parametrize("method", ["redraw", "omit"])
def test_a_release_may_be_audited_in_the_form_of_its_original(method):
    edges, nodes = tables()
    release = gv.conceal(edges, FEW, nodes, method=method, drop=["age"], seed=0)
    of_graph = gv.conceal(network(), FEW, method=method, drop=["age"], seed=0)
    for given, edited, table, log in [
        (edges, (release.edges, release.nodes), nodes, release.edit_log),
        (edges, release.edges, None, release.edit_log | {"cells": []}),
        (edges, release.edges, nodes, release.edit_log | {"cells": []}),
        (network(), of_graph.graph, None, of_graph.edit_log),
    ]:
        graph, members, after = audit_inputs(given, FEW, edited, table)
        edits = graph.edits_to(after)
        assert set(graph.ids[members]) == set(map(str, FEW))
        assert set(graph.ids[edits.nodes]) == {cell["node"] for cell in log["cells"]}
        assert set(map(frozenset, graph.ids.to_numpy()[edits.removed])) == set(map(frozenset, log["removed"]))
    with pytest.raises(ValueError, match="a node that the original lacks"):
        gv.audit(edges, FEW, edges + 1)


def test_the_edge_list_of_an_omit_release_is_audited_with_its_absent_nodes(tmp_path):
    edges = gv.conceal(tables()[0], FEW, method="omit", seed=0).edges
    (tmp_path / "few.csv").write_text("role,id\n" + "".join(f"x,{node}\n" for node in FEW))
    told = {"method": "omit", "decoys": None, "budget": None}
    found = inspection.of_groups(gv.read_network(edges), [tmp_path / "few.csv"], None, None, None, told, None, 0, False)
    assert (found["nodes"], set(found["members"])) == (60, set(map(str, FEW)))
    with pytest.warns(UserWarning, match="lacks 4 members.* omitted together with 8 decoys"):
        graph, members, _ = audit_inputs(edges, FEW, None, None, omitted_decoys=2)
    assert (graph.degrees == 0).sum() == 12
    assert not graph.degrees[members].any()
    with pytest.raises(ValueError, match="audit it with --method omit"):
        gv.audit(edges, FEW)


@pytest.mark.parametrize("titles", [["userId", "movieId"], ["movieId", "userId"]])
def test_user_1_is_not_item_1(titles):
    random = np.random.default_rng(0)
    ratings = pd.DataFrame({"userId": random.integers(1, 61, 500), "movieId": random.integers(1, 31, 500)})[titles]
    assert gv.read(ratings).n_nodes == 90
    first = gv.conceal(ratings, [1, 20, 45], seed=0)
    for release in (first, gv.conceal(ratings[50:], [1, 20, 45], previous=first)):
        assert release.edges.dtypes.equals(ratings.dtypes)
        assert (release.edges["userId"].max(), release.edges["movieId"].max()) == (60, 30)
        assert all(node.isdecimal() for node in release.edit_log["redrawn"])


@pytest.mark.parametrize("options", [{}, {"new_ids": True}, {"budget": 1, "method": "dice"}])
def test_each_edge_of_a_two_mode_file_starts_on_the_first_side(tmp_path, options):
    pairs = np.random.default_rng(0).integers(1, [61, 31], (400, 2))
    texts = {
        "out.club": "% bip\n" + "".join(f"{u} {v}\n" for u, v in pairs),
        "club.net": "*Vertices 90 60\n*Edges\n" + "".join(f"{v + 60} {u}\n" for u, v in pairs),
    }
    for (name, text), last in zip(texts.items(), (30, 90), strict=True):
        (tmp_path / name).write_text(text)
        written = gv.conceal(tmp_path / name, [1, 20, 45], seed=0, **options).files[name].decode()
        assert np.array(re.findall(r"(?m)^(\d+) (\d+)$", written), int).max(axis=0).tolist() == [60, last]


@pytest.mark.parametrize("cell", ["ann@x.org; bob@x.org", "ann@x.org,bob@x.org", "['ann@x.org', 'bob@x.org']"])
def test_a_cell_with_several_recipients_is_not_one_node(cell):
    with pytest.raises(ValueError, match="lists several nodes"):
        gv.read(pd.DataFrame({"from": ["ann@x.org", "cy@x.org"], "to": ["bob@x.org", cell]}))
    assert gv.read(pd.DataFrame({"from": ["Lee, Ann", "Lee"], "to": ["Lee, Bob", "Lee, Ann"]})).n_nodes == 3


def test_a_dataframe_is_not_read_without_its_index():
    edges = tables()[0]
    counted = edges.groupby(["source", "target"])["weight"].agg(["sum", "size"])
    assert np.array_equal(gv.read(counted).edges, gv.read(edges).edges)
    for matrix in (nx.to_pandas_adjacency(nx.path_graph(3)), nx.to_pandas_adjacency(network()).add_prefix("v")):
        with pytest.raises(ValueError, match="adjacency matrix"):
            gv.read(matrix)


def test_a_member_under_a_second_spelling_is_not_called_safe():
    edges = tables()[0].map("ann{}".format)
    edges["target"] = edges["target"].replace("ann45", "Ann45 ")
    release = gv.conceal(edges, [f"ann{node}" for node in FEW], seed=0)
    assert release.decision.startswith("Publish only if 'Ann45 ' is not the member 'ann45'")


def test_a_matrix_that_is_sorted_by_group_is_released_in_order_of_id(tmp_path):
    graph = network()
    nx.to_pandas_adjacency(graph, sorted(graph, key=lambda node: node not in FEW)).to_csv(tmp_path / "matrix.csv")
    released = pd.read_csv(io.BytesIO(gv.conceal(tmp_path / "matrix.csv", FEW).files["matrix.csv"]), index_col=0)
    assert released.index.tolist() == released.columns.astype(int).tolist() == list(range(60))


def test_ids_that_count_the_members_first_are_noticed_behind_a_prefix():
    graph = nx.relabel_nodes(nx.planted_partition_graph(10, 16, 0.5, 0.02, seed=0), "n{}".format)
    release = gv.conceal(graph, [f"n{node}" for node in range(16)], seed=0)
    assert "picked out by its numbers in the ids" in release.decision


def test_a_column_of_managers_is_left_out_under_any_name():
    graph = nx.planted_partition_graph(10, 16, 0.4, 0.02, seed=0)
    nx.set_node_attributes(graph, {node: node // 16 * 16 for node in graph}, "head")
    assert "head" not in gv.conceal(graph, FEW, seed=0).graph.nodes[1]


def test_an_audit_does_not_pass_a_group_that_a_column_names(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MOST_DENSE", 1000)  # The adversaries then see only the main directions.
    edges, nodes = tables()
    nodes["mail"] = [f"p{node}@{'legal' if node in GROUP else 'sales'}.org" for node in nodes["id"]]
    features = np.random.default_rng(0).random((60, 300)) < 0.05
    features[:, 7] = np.isin(range(60), GROUP)
    sparse.save_npz(tmp_path / "words.npz", sparse.csr_array(features))
    told = {"method": None, "decoys": None, "budget": None}
    for table, name in ((nodes, "mail"), (tmp_path / "words.npz", "feature[7]")):
        found = inspection.of_groups(gv.read_network(edges, table), [GROUP], None, None, 0.4, told, None, 0, False)
        assert found["level"] == "bad"
        assert repr(name) in found["decision"]


@pytest.mark.parametrize(("decoys", "least"), [(0, 1), (3, 0.4)])
def test_new_rows_count_as_spotted_in_a_matrix_too_large_to_audit(tmp_path, monkeypatch, decoys, least):
    monkeypatch.setattr(columns, "MOST_DENSE", 1000)
    sparse.save_npz(tmp_path / "words.npz", sparse.csr_array(np.random.default_rng(0).random((60, 300)) < 0.05))
    release = gv.conceal(tables()[0], FEW, nodes=tmp_path / "words.npz", decoys=decoys, seed=0)
    assert release.exposure >= least
    assert any("cell by cell" in warning for warning in release.findings["warnings"])


def test_new_measurements_keep_a_columns_shape():
    graph = nx.planted_partition_graph(20, 20, 0.4, 0.01, seed=0)
    shares = np.random.default_rng(0).beta(0.3, 0.3, 400)  # Some are written with an exponent.
    nx.set_node_attributes(graph, dict(enumerate(shares.tolist())), "share")
    released = nx.get_node_attributes(gv.conceal(graph, range(0, 400, 10), seed=0).graph, "share")
    new = np.setdiff1d(list(released.values()), shares)
    assert len(new) > 150
    assert np.mean(np.abs(new - 0.5) > 0.4) == pytest.approx(np.mean(np.abs(shares - 0.5) > 0.4), abs=0.1)


def test_an_update_never_advises_a_fresh_release_and_names_a_changed_layout(tmp_path):
    edges = tables()[0]
    edges.to_csv(tmp_path / "edges.csv", index=False)
    gv.conceal(tmp_path / "edges.csv", FEW, decoys=1).save(tmp_path / "first")
    assert (
        "do not conceal afresh"
        in gv.conceal(tmp_path / "edges.csv", FEW, previous=tmp_path / "first").findings["next_step"]
    )
    edges.to_csv(tmp_path / "edges.csv", index=False, sep=";")
    with pytest.raises(ValueError, match="the same separator"):
        gv.conceal(tmp_path / "edges.csv", FEW, previous=tmp_path / "first")
