"""``conceal``, ``audit`` and ``undo``, and sweeps on a user's files."""

import json
import os
import re
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from projects import run
from saved import GROUP, NAMES, network, save, tables
from stubs import stub_audit

import graphveil as gv
from graphveil import cli
from graphveil.release import report
from graphveil.release.search import smallest_budget

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in this process, in a scratch folder, with a stub for the audit. Returns what was printed, or the error."""
    monkeypatch.chdir(tmp_path)
    stub_audit(monkeypatch)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    (tmp_path / "members.txt").write_text("\n".join(map(str, GROUP)))
    (tmp_path / "few.txt").write_text("0\n10\n25\n45\n")
    (tmp_path / "others.txt").write_text("1\n16\n56\n")
    save(tmp_path, "edges.csv")

    def call(line, succeeds=True):
        monkeypatch.setattr(sys, "argv", ["graphveil", *line.split()])
        with pytest.raises(SystemExit) as end:
            cli.main()
        assert (not end.value.code) == succeeds, end.value.code
        return capsys.readouterr().out if succeeds else end.value.code

    return call


CONCEAL = "conceal edges.csv --nodes nodes.csv --members members.txt --quiet"
FEW = "conceal edges.csv --nodes nodes.csv --members few.txt --quiet"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize("name", NAMES)
def test_each_format_is_released_as_logged_updated_and_undone_exactly(command, tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    edges, *nodes = save(folder, name)
    original, first = contents(folder), int(name.endswith((".net", ".mtx")))
    (tmp_path / "members.txt").write_text("\n".join(str(node + first) for node in GROUP))
    files = f"in/{name} " + "".join(f"--nodes in/{file.name} " for file in nodes)
    command(f"conceal {files} --members members.txt --decoys 1 --seed 987654321 --out out --quiet")

    released, log = contents(tmp_path / "out/release"), json.loads((tmp_path / "out/private/edits.json").read_text())
    assert set(released) == set(original)
    assert not re.search(rb"987654321|Edges: |graphveil", b"".join(released.values()))
    before = gv.read_network(edges, nodes)
    after = gv.read_network(tmp_path / "out/release" / name, [tmp_path / "out/release" / file.name for file in nodes])
    assert after.ids.equals(before.ids)
    assert list(after.edges) == list(before.edges)
    removed, added = (before.ids.get_indexer(np.ravel(log[key])).reshape(-1, 2) for key in ("removed", "added"))
    assert len(removed) > 10 < len(added)
    assert np.array_equal(after.structure.apply(gv.Edits.of(added, removed)).edges, before.structure.edges)
    for cell in log["cells"]:
        assert after.nodes.loc[cell["node"], cell["column"]] == cell["after"]
        after.nodes.loc[cell["node"], cell["column"]] = cell["before"]
    assert after.nodes.equals(before.nodes)

    command(f"conceal {files} --members members.txt --previous out --out again --quiet")
    assert name.endswith(".mat") or contents(tmp_path / "again/release") == released  # MATLAB files hold their time.
    command("undo out --out back")
    assert contents(tmp_path / "back") == original == contents(folder)


def test_the_default_is_three_decoys_and_opens_with_a_decision(command, tmp_path):
    printed = command(f"{FEW} --out out").splitlines()
    found = json.loads((tmp_path / "out/private/audit.json").read_text())
    assert printed[0] == found["decision"] == "Publish: the bound holds and the audit passes."
    assert printed[1].startswith("Next: ")
    assert (found["guarantee"]["precision"], found["guarantee"]["f1"], found["guarantee"]["redrawn"]) == (0.25, 0.4, 16)
    assert [member["id"] for member in found["at_risk"]] == ["45", "25", "10", "0"]
    assert "--previous" in "".join(printed)
    page = (tmp_path / "out/private/report.html").read_text()
    assert page.index(found["decision"]) < page.index("The group is hidden") < page.index("Two independent releases")
    assert "for <code class=option>--previous</code>." in page


def test_each_group_has_its_own_verdict_and_the_worst_decides(command, monkeypatch):
    stub_audit(monkeypatch, lambda size, **_: 0.88 if size == 3 else 0.1)
    found = json.loads(command(f"{FEW} --members others.txt --budget 1 --out out --json"))
    assert [(each["name"], each["verdict"]) for each in found["groups"]] == [
        ("few.txt", "hidden"),
        ("others.txt", "exposed"),
    ]
    assert (found["members"], found["exposure"], found["guarantee"]) == (["1", "16", "56"], 0.88, None)
    assert found["decision"] == "Do not publish: the group 'others.txt' is exposed."
    assert "bought almost nothing: the exposure of 'others.txt'" in found["warnings"][0]


def test_every_value_names_a_group_that_is_redrawn(command):
    tables()[1].eval("team = id % 20").to_csv("nodes.csv", index=False)
    command("conceal edges.csv --nodes nodes.csv --column team --value 1 --value 2 --out out --quiet")
    redrawn = json.loads(Path("out/private/edits.json").read_text())["redrawn"]
    assert {"1", "21", "41", "2", "22", "42"} < set(redrawn)
    assert len(redrawn) == 24


def test_a_group_is_never_hidden_from_a_kind_of_adversary_that_failed(command, monkeypatch):
    stub_audit(monkeypatch, failed=["dmon"])
    printed = command(f"{CONCEAL} --budget 1 --out out")
    assert printed.startswith("Do not publish: the group is not fully audited.")
    assert "failed, which does not count as hiding: DMoN" in printed


def test_ids_that_name_the_group_stop_the_release_from_being_recommended(command):
    Path("few.txt").write_text("\n".join(map(str, range(7))))
    assert "can be picked out by its ids" in command(f"{FEW} --out out").splitlines()[0]


def test_the_seed_is_fresh_private_and_repeats_the_release(command, tmp_path):
    printed = [command(f"{CONCEAL} --budget 1 --out {out}") for out in "ab"]
    seed = json.loads((tmp_path / "a/private/edits.json").read_text())["seed"]
    command(f"{CONCEAL} --budget 1 --out c --seed {seed}")
    assert contents(tmp_path / "b/release") != contents(tmp_path / "a/release") == contents(tmp_path / "c/release")
    assert seed not in printed[0]
    if os.name == "posix":
        private = tmp_path / "a/private"
        assert not any(path.stat().st_mode & 0o077 for path in (private, *private.iterdir()))


def test_direction_can_be_given_up(command):
    command(f"{CONCEAL} --budget 1 --undirected --out out")
    assert not pd.read_csv("edges.csv").eval("source < target").all()
    assert pd.read_csv("out/release/edges.csv").eval("source < target").all()


def test_the_ends_of_a_list_without_a_header_may_be_any_columns(command):
    tables()[0][["weight", "source", "target"]].to_csv("edges.csv", index=False, header=False)
    command(f"{CONCEAL} --ends column2,column3 --budget 1 --out out")
    assert set(pd.read_csv("out/release/edges.csv", header=None)[0]) == {1, 2, 3, 4}


def test_the_search_confirms_its_budget_with_fresh_seeds(command, monkeypatch):
    calls = stub_audit(monkeypatch, lambda budget, **_: 1 - budget)
    found = json.loads(command(f"{CONCEAL} --method dice --max-exposure 0.5 --out out --json"))
    assert [each["budget"] for each in found["tried"]] == [1, 0.5, 0.25, 0.5]
    assert (found["settings"]["budget"], found["exposure"]) == (0.5, 0.5)
    assert len({call["seed"] for call in calls}) == 4
    lucky = iter([True, True, False, False, True])
    assert smallest_budget(lambda _: next(lucky)) == 0.75


def test_the_search_goes_on_to_decoys_which_it_counts_by_the_bound(command, monkeypatch):
    stub_audit(monkeypatch, lambda decoys, **_: 0.2 if decoys else 0.8)
    found = json.loads(command(f"{FEW} --max-exposure 0.35 --out out --json"))
    assert [(each["budget"], each["decoys"]) for each in found["tried"]] == [(1, None), (None, 0), (None, 4)]
    assert found["guarantee"]["f1"] == pytest.approx(1 / 3)
    # The graph has no room for the 8 decoys that a bound of 0.2 needs, so this release is only measured.
    found = json.loads(command(f"{FEW} --max-exposure 0.2 --out measured --json"))
    assert (found["settings"]["decoys"], found["guarantee"]) == (6, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-exposure 0.01 --out out", "no release brings the exposure down to 0.01"),
        ("--out out", "over half of the 60 nodes. What is possible is --decoys 1, which bounds"),
        ("--decoys 1 --budget 1 --out out", "only one of"),
        ("--method dice --out out", "needs --budget"),
        ("--decoys 1 --previous . --out out", "there is no private/edits.json"),
        ("--budget 2 --out out", "budget cannot be 2.0"),
        ("--budget 1 --method renumbered --out out", "method cannot be"),
        ("--budget 1 --drop agee --out out", "no node column 'agee'"),
        ("--budget 1 --nodes absent.csv --out out", "there is no file absent.csv"),
        ("--budget 1 --out .", "never overwritten"),
        ("--budget 1 --out edges.csv", "never overwritten"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(command, tmp_path, options, message):
    before = contents(tmp_path)
    assert re.fullmatch(f"graphveil: .*{message}.*", command(f"{CONCEAL} {options}", succeeds=False))
    assert {path.name for path in tmp_path.iterdir()} == set(before)
    assert contents(tmp_path) == before


def test_an_interruption_leaves_nothing(command, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(report, "page", interrupt)
    command(f"{CONCEAL} --budget 1 --out deep/out", succeeds=False)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_undo_refuses_a_release_that_has_changed(command, tmp_path):
    command(f"{CONCEAL} --budget 0.5 --method fcom_dice --out out")
    (tmp_path / "out/release/nodes.csv").write_text("id\n1\n")
    assert "has changed since" in command("undo out --out back", succeeds=False)
    assert not (tmp_path / "back").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": "1.x"'),
        lambda text: text.replace('"release_sha256"', '"other"'),
        lambda text: re.sub(r'"patch": ".*"', '"patch": 7', text),
        lambda text: re.sub(r'"patch": ".*"', '"patch": "eJyLtgSCWAAFWQHW"', text),
    ],
)
def test_a_damaged_log_gives_one_line(command, damage):
    command(f"{FEW} --out out")
    log = Path("out/private/edits.json")
    log.write_text(damage(log.read_text()))
    assert re.fullmatch("graphveil: .*edits.json is damaged.*", command("undo out --out back", succeeds=False))
    assert not Path("back").exists()


def test_a_release_of_the_first_version_can_be_undone_and_updated(command):
    old = Path(__file__).parent / "formats/release_1"
    command(f"undo {old} --out back")
    Path("members.txt").write_text("\n".join(json.loads((old / "private/edits.json").read_text())["members"]))
    found = json.loads(command(f"conceal back/edges.csv --members members.txt --previous {old} --out out --json"))
    assert set(json.loads((old / "private/audit.json").read_text())) < set(found)


def test_users_text_stays_text_and_the_naming_column_is_left_out(command, tmp_path):
    names = {0: "<script>alert(1)</script>", 5: "=1+1", 10: 'a,"b'}
    edges, nodes = tables()
    nodes = nodes.assign(**{"<b>team": nodes["id"] % 5}).replace({"id": names})
    edges.replace({"source": names, "target": names}).to_csv("edges.csv", index=False)
    nodes.to_csv("nodes.csv", index=False)
    files = "edges.csv --nodes nodes.csv --column <b>team"
    command(f"conceal {files} --value 0 --budget 1 --out out")
    command(f"audit {files} --out all")
    for page in ((tmp_path / name / "report.html").read_text() for name in ("out/private", "all")):
        assert not re.search(r"<script|<b>|https?:|src=", page)
        assert all(text in page for text in ("&lt;script&gt;", "=1+1", "&lt;b&gt;team", "not a guarantee"))
    table = pd.read_csv("out/release/nodes.csv", dtype=str)
    assert list(table) == ["id", "age", "town"]
    assert set(table["id"]) == set(nodes["id"].astype(str))


def test_audit_gives_scripts_an_exit_status_and_tells_the_adversary_the_method(command, monkeypatch):
    calls = stub_audit(monkeypatch, lambda size, **_: 0.5 if size == 3 else 0.1)
    command("audit edges.csv --members few.txt --max-exposure 0.4 --method redraw --decoys 2")
    assert (calls[0]["method"], calls[0]["decoys"]) == ("redraw", 2)
    assert command("audit edges.csv --members few.txt --members others.txt --max-exposure 0.4", succeeds=False) == 3


def test_a_ranking_never_calls_a_community_hidden(command):
    ranking = json.loads(command("audit edges.csv --json"))["communities"]
    assert sorted(row["members"] for row in ranking) == [list(map(str, range(i, 60, 5))) for i in range(5)]
    assert [row["exposure"] for row in ranking] == sorted((row["exposure"] for row in ranking), reverse=True)
    towns = json.loads(command("audit edges.csv --nodes nodes.csv --column age --json"))["communities"]
    assert not [row for row in towns if "hidden" in row["verdict"]]


def test_dataframes_and_graphs_come_back_with_their_ids_and_types(monkeypatch):
    stub_audit(monkeypatch)
    edges, nodes = tables()
    nodes = nodes.assign(club=np.where(nodes["id"] == 0, "union", "none")).astype({"club": "category"})
    release = gv.conceal(edges, members=[0, 10, 25], nodes=nodes)
    assert release.edges.dtypes.equals(edges.dtypes)
    assert release.nodes.dtypes[:3].equals(nodes.dtypes[:3])
    assert release.nodes["club"].cat.categories.tolist() == ["none"]
    assert release.nodes["id"].tolist() == list(range(60))
    assert (release.verdict, release.guarantee["f1"]) == ("hidden", 0.4)
    assert "<h1>Release report" in release.report
    losses = release.findings["losses"]
    changed = (release.nodes.set_index("id") != nodes.set_index("id").sort_index().astype({"club": str})).any(axis=1)
    assert 0 < losses["outsiders_with_changed_rows"] == changed.drop([0, 10, 25]).sum() <= 9

    graph = nx.relabel_nodes(network(), lambda node: ("n", node))
    release = gv.conceal(graph, members={"a": [("n", 0), ("n", 10)], "b": [("n", 1), ("n", 56)]})
    assert set(release.graph) == set(graph)
    assert all(type(age) is int for _, age in release.graph.nodes(data="age"))
    assert [group["name"] for group in release.findings["groups"]] == ["a", "b"]


def test_an_unedited_release_loses_nothing(monkeypatch):
    stub_audit(monkeypatch)
    losses = gv.conceal(network(), GROUP, budget=0).findings["losses"]
    assert losses["degree_ranks"] == losses["pagerank_ranks"] == losses["pagerank_top"] == pytest.approx(1)
    assert losses["attribute_shift"]["distance"] == losses["outsiders_with_false_edges"] == 0
    assert losses["classifier"]["column"] == "town"
    assert len(set(losses["classifier"]["accuracy"])) == 1


def test_a_sweep_takes_files_and_tells_them_apart_by_content(command, tmp_path):
    def sweep(**more):
        plan = {"sigma_c": [1, "original"], "methods": "dice", "budgets": [1], "detector": {"steps": 2}}
        return gv.sweep(edges="edges.csv", nodes="nodes.csv", store="store", progress=False, **plan, **more)

    first = sweep(members="members.txt")
    assert first[["target", "size"]].to_numpy().tolist() == [[0, 12]] * 2
    assert set(sweep(column="town")["size"]) == set(tables()[1]["town"].value_counts())
    tables()[0][1:].to_csv("edges.csv", index=False)
    assert sweep(members="members.txt")["network"][0] != first["network"][0]


def test_help_imports_nothing_heavy(tmp_path):
    imported = run(tmp_path, "python", "-X", "importtime", "-m", "graphveil", "conceal", "--help")
    assert "--max-exposure" in imported
    assert not re.search(r"\| +(numpy|pandas|torch)$", imported, re.M)
