"""``conceal``, ``audit`` and ``undo``, and sweeps on a user's files."""

import json
import os
import re
import sys

import numpy as np
import pandas as pd
import pytest
from projects import run
from saved import GROUP, NAMES, save, tables

import graphveil as gv
from graphveil import cli
from graphveil.detection.engine.batches import cluster
from graphveil.exposure import adversaries
from graphveil.release import report
from graphveil.release.conceal import smallest_budget

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in this process, in a scratch folder, with brief training. Returns what was printed, or the error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adversaries, "cluster", lambda model, *rest: cluster(model.but(steps=2), *rest))
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    (tmp_path / "members.txt").write_text("\n".join(map(str, GROUP)))
    save(tmp_path, "edges.csv")

    def call(line, succeeds=True):
        monkeypatch.setattr(sys, "argv", ["graphveil", *line.split()])
        with pytest.raises(SystemExit) as end:
            cli.main()
        assert (not end.value.code) == succeeds, end.value.code
        return capsys.readouterr().out if succeeds else end.value.code

    return call


CONCEAL = "conceal edges.csv --nodes nodes.csv --members members.txt --quiet"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize("name", NAMES)
def test_each_format_is_released_as_logged_and_undone_exactly(command, tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    edges, *nodes = save(folder, name)
    original, first = contents(folder), int(name.endswith((".net", ".mtx")))
    (tmp_path / "members.txt").write_text("\n".join(str(node + first) for node in GROUP))
    files = f"in/{name} " + "".join(f"--nodes in/{file.name} " for file in nodes)
    command(f"conceal {files} --members members.txt --budget 1 --seed 987654321 --out out --quiet")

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
    assert after.nodes.equals(before.nodes.drop(columns=["labels", "gnd"], errors="ignore"))

    command("undo out --out back")
    assert contents(tmp_path / "back") == original == contents(folder)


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


def test_the_search_releases_the_smallest_budget_that_passed(command):
    found = json.loads(command(f"{CONCEAL} --max-exposure 0.9 --seed 0 --out out --json"))
    passed = [each["budget"] for each in found["tried"] if each["exposure"] <= 0.9]
    assert found["exposure"] <= 0.9 < found["exposure_before"]
    assert found["settings"]["budget"] == min(passed)
    assert round(min(passed) - 0.05, 2) in [each["budget"] for each in found["tried"]]


def test_the_search_does_not_assume_that_exposure_falls():
    assert smallest_budget(lambda budget: 1 - budget, 0.42) == 0.6
    assert smallest_budget(lambda budget: 0.1, 0.4) == 0
    assert smallest_budget(lambda budget: 0.3 + abs(budget - 0.55), 0.31) == 0.55
    with pytest.raises(ValueError, match=r"no budget .* 1 gives 0.50"):
        smallest_budget(lambda budget: 1 - budget / 2, 0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-exposure 0.01 --out out", "no budget brings the exposure down to 0.01"),
        ("--out out", "either --budget"),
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

    monkeypatch.setattr(report, "save", interrupt)
    command(f"{CONCEAL} --budget 1 --out deep/out", succeeds=False)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_undo_refuses_a_release_that_has_changed(command, tmp_path):
    command(f"{CONCEAL} --budget 0.5 --method fcom_dice --out out")
    (tmp_path / "out/release/nodes.csv").write_text("id\n1\n")
    assert "has changed since" in command("undo out --out back", succeeds=False)
    assert not (tmp_path / "back").exists()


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


def test_audit_gives_one_group_or_a_ranking_as_json(command):
    found = json.loads(command("audit edges.csv --nodes nodes.csv --members members.txt --json"))
    assert found["verdict"] == "exposed"
    assert found["exposure"] == gv.audit(gv.read("edges.csv", "nodes.csv"), GROUP).before
    ranking = json.loads(command("audit edges.csv --json"))["communities"]
    assert sorted(row["members"] for row in ranking) == [list(map(str, range(i, 60, 5))) for i in range(5)]
    assert [row["exposure"] for row in ranking] == sorted((row["exposure"] for row in ranking), reverse=True)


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
