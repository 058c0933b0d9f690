"""``--previous``: the difference between two releases shows nothing about who is a member."""

import pandas as pd
import pytest
from saved import tables
from stubs import stub_audit

import graphveil as gv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEMBERS = [0, 10, 25, 45]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    stub_audit(monkeypatch)


@pytest.fixture
def first():
    edges, nodes = tables()
    return gv.conceal(edges, MEMBERS, nodes, seed=0)


def redrawn(release):
    return sorted(map(int, release.edit_log["redrawn"]))


def published(release, nodes):
    edges = release.edges[release.edges[["source", "target"]].isin(nodes).any(axis=1)]
    return edges.to_numpy().tolist(), release.nodes[release.nodes["id"].isin(nodes)].to_numpy().tolist()


def test_the_redrawn_nodes_keep_their_published_rows_and_the_others_are_current(first, tmp_path):
    edges, nodes = tables()
    outsider = min(set(range(60)) - set(redrawn(first)))
    new = pd.DataFrame({"source": [0, 0, outsider], "target": [60, 1, 60], "weight": 9})
    nodes = pd.concat([nodes.assign(age=nodes["age"] + 1), pd.DataFrame({"id": [60], "age": 30, "town": "Oslo"})])
    first.save(tmp_path / "first")
    for previous in (first, tmp_path / "first"):
        second = gv.conceal(
            pd.concat([edges[20:], new]), MEMBERS, nodes.assign(shoe=nodes["id"] % 3), previous=previous
        )
        assert redrawn(second) == redrawn(first)
        assert published(second, redrawn(first)) == published(first, redrawn(first))
        assert second.edges[second.edges["weight"] == 9].to_numpy().tolist() == [[outsider, 60, 9]]
        assert second.nodes.set_index("id")["age"][outsider] == nodes.set_index("id")["age"][outsider]
        assert second.guarantee["f1"] == second.exposure == 0.4


def test_nodes_that_leave_stay_only_if_they_were_redrawn(first):
    edges, nodes = tables()
    rows = first.edges[first.edges["source"].isin(redrawn(first)) & ~first.edges["target"].isin(redrawn(first))]
    gone = [MEMBERS[0], rows["target"].iloc[0]]
    edges = edges[~edges[["source", "target"]].isin(gone).any(axis=1)]
    second = gv.conceal(edges, MEMBERS[1:], nodes[~nodes["id"].isin(gone)], previous=first)
    old_edges, old_rows = published(first, redrawn(first))
    assert published(second, redrawn(first)) == ([row for row in old_edges if gone[1] not in row[:2]], old_rows)
    assert gone[1] not in second.nodes["id"].tolist()
    assert "Former members stay redrawn" in repr(second)


def test_members_who_join_get_decoys_of_their_own_and_no_false_promise(first):
    edges, nodes = tables()
    decoy = min(set(redrawn(first)) - set(MEMBERS))
    second = gv.conceal(edges, [*MEMBERS, decoy], nodes, previous=first)
    assert second.files == first.files
    assert second.guarantee["precision"] == 5 / 16

    outsider = min(set(range(60)) - set(redrawn(first)))
    third = gv.conceal(edges, [*MEMBERS, outsider], nodes, previous=first)
    assert len(redrawn(third)) == 20
    assert published(third, redrawn(first)) == published(first, redrawn(first))
    assert third.guarantee["except"] == [str(outsider)]
    assert third.decision.startswith("Publish with care: an earlier release")
    assert gv.conceal(edges, [*MEMBERS, outsider], nodes, previous=third).guarantee == third.guarantee


def test_a_release_without_decoys_gets_some_that_never_change_either():
    edges, nodes = tables()
    first = gv.conceal(edges, MEMBERS, nodes, budget=1, seed=0)
    second = gv.conceal(edges[::2], MEMBERS, nodes, previous=first)
    assert len(redrawn(second)) == 16
    assert published(second, redrawn(second)) == published(first, redrawn(second))
    assert second.guarantee is None


def test_another_network_is_refused(first):
    edges = tables()[0]
    with pytest.raises(ValueError, match="the same network"):
        gv.conceal(edges + 100, [100, 105], previous=first)
