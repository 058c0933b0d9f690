"""``--new-ids``: the release that the user would get after giving the nodes random ids."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from saved import NAMES, save, tables
from stubs import stub_audit

import graphveil as gv
from graphveil.release import log

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIRST = [1, 2, 3, 4, 5, 6, 7]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    stub_audit(monkeypatch)


@pytest.mark.parametrize("options", [{}, {"method": "omit"}, {"budget": 1, "method": "dice"}])
def test_nothing_of_the_old_ids_is_left_not_even_their_order(options):
    edges, nodes = tables()
    edges[["source", "target"]] = np.sort(edges[["source", "target"]], axis=1)
    release = gv.conceal(edges, FIRST, nodes, new_ids=True, seed=0, **options)
    new = {int(old): int(new) for old, new in release.edit_log["renamed"].items()}
    assert sorted(new.values()) == list(range(60)) != [new[node] for node in range(60)]

    edges = edges.assign(source=edges["source"].map(new), target=edges["target"].map(new))
    by_hand = gv.conceal(edges, [new[node] for node in FIRST], nodes.assign(id=nodes["id"].map(new)), seed=0, **options)
    pd.testing.assert_frame_equal(release.edges, by_hand.edges)
    pd.testing.assert_frame_equal(release.nodes, by_hand.nodes)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith((".tsv", ".gz"))])
def test_each_format_takes_new_ids_and_keeps_them_in_an_update(tmp_path, name):
    edges, *nodes = save(tmp_path, name)
    release = gv.conceal(edges, FIRST, nodes, new_ids=True)
    assert release.findings["level"] == "good"
    assert release.findings["members"] != (in_release := [release.edit_log["renamed"][str(node)] for node in FIRST])
    release.save(out := tmp_path / "out")
    assert sorted((out / "private/members_1.txt").read_text().split()) == sorted(in_release)

    before = gv.read_network(edges, nodes)
    after = gv.read_network(out / "release" / name, [out / "release" / file.name for file in nodes])
    old = {new: old for old, new in release.edit_log["renamed"].items()}
    links = {frozenset(pair) for pair in before.ids.to_numpy()[before.structure.edges].tolist()}
    links ^= set(map(frozenset, release.edit_log["removed"] + release.edit_log["added"]))
    assert {frozenset(map(old.get, pair)) for pair in after.ids.to_numpy()[after.structure.edges]} == links
    assert after.names.equals(after.ids)

    assert name.endswith(".mat") or gv.conceal(edges, FIRST, nodes, previous=out).files == release.files
    log.undo(out, tmp_path / "back")
    assert (tmp_path / "back" / name).read_bytes() == edges.read_bytes()
    if name.endswith(".gml"):
        assert len(nx.read_gml(io.BytesIO(release.files[name]))) == 60


def test_names_become_numbers_and_a_column_of_old_ids_is_left_out():
    edges, nodes = tables()
    edges[["source", "target"]] = edges[["source", "target"]].map("p{}".format)
    nodes = nodes.assign(id=nodes["id"].map("p{}".format), name=nodes["id"].map("Person {}".format))
    nodes["sponsor"] = ["p0", "p1", "p2"] * 20
    members = [f"p{node}" for node in FIRST]
    plain = gv.conceal(edges, members, nodes, seed=0)
    assert "same command with --new-ids" in plain.findings["next_step"]
    with pytest.raises(ValueError, match="the previous release has the true ids"):
        gv.conceal(edges, members, nodes, new_ids=True, previous=plain)

    first = gv.conceal(edges, members, nodes, new_ids=True)
    assert list(first.nodes) == ["id", "age", "town"]
    assert first.nodes["id"].tolist() == list(map(str, range(1, 61)))
    assert first.findings["at_risk"][0]["label"].startswith("Person")
    assert "in the labels" in gv.conceal(edges, members, nodes, new_ids=True, keep=["name"], seed=0).decision

    gone = min(set(nodes["id"]) - set(first.edit_log["redrawn"]))
    second = gv.conceal(edges.replace(gone, "new"), members, nodes.replace(gone, "new"), previous=first)
    assert second.edit_log["renamed"] == first.edit_log["renamed"] | {"new": "61"}


def test_no_old_id_stays_behind_as_a_category():
    edges, nodes = tables()
    edges = edges[["source", "target"]].map("p{}".format).astype("category")
    nodes = nodes.set_index(nodes.pop("id").map("p{}".format).astype("category"))
    release = gv.conceal(edges, ["p1", "p2"], nodes, new_ids=True)
    assert set(release.edges["source"].cat.categories) <= set(release.nodes.index.categories)
    assert set(release.nodes.index.categories) == set(map(str, range(1, 61)))


def test_each_side_keeps_its_own_numbers():
    random = np.random.default_rng(0)
    ratings = pd.DataFrame({"user": 3 * random.integers(1, 61, 500), "item": 2 * random.integers(1, 31, 500)})
    edges = gv.conceal(ratings, [3, 6, 9], new_ids=True, seed=0).edges
    assert (set(edges["user"]), set(edges["item"])) == (set(range(1, 61)), set(range(1, 31)))
