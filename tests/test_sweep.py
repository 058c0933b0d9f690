import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import graphveil as gv
from graphveil import version
from graphveil.hiding import METHODS
from graphveil.runs import executors
from graphveil.runs import store as store_module
from graphveil.runs.recorded import read_recorded
from graphveil.settings import read_parameters
from graphveil.studies.plan import Plan
from graphveil.studies.sweep import Run

SMALL = {"mu": 0.1, "n_targets": 2, "budgets": [0, 0.5], "repeats": 2, "detector": {"steps": 5, "device": "cpu"}}
LONGER = SMALL | {"n_targets": 10, "repeats": 8, "detector": {"steps": 30, "device": "cpu"}}


def sweep(**changes):
    return gv.sweep(**SMALL | changes, progress=False)


def computed(store, **changes):
    return Run(Plan(**SMALL | changes), store).complete(progress=False)


def command(folder, parameters, *options, **popen):
    (folder / "plan.yml").write_text(yaml.safe_dump(parameters))
    arguments = [sys.executable, "-m", "graphveil", "run", "plan.yml", "--store", "store", *options]
    return subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def wait_for_shards(store, count):
    deadline = time.monotonic() + 120
    while len(list(store.glob("*/*.parquet"))) < count:
        assert time.monotonic() < deadline, "no trials were stored"
        time.sleep(0.01)


@pytest.fixture(scope="module")
def longer():
    return gv.sweep(**LONGER, progress=False)


def test_a_row_is_enough_to_redo_its_trial_by_hand():
    trials = sweep(p=[0.25])
    assert len(trials) == 2 * 2 * 2 * 2
    assert not trials.isna().any(axis=None)
    for row in trials.iloc[[0, -1]].itertuples():
        graph = gv.paper_lfr(row.mu, row.min_community, row.sigma_c)
        target = graph.members(row.target)
        edits = METHODS[row.method](graph, target, row.budget, p=row.p, seed=row.seed)
        labels = gv.DMoN(25, **SMALL["detector"]).detect(graph.apply(edits), seed=[row.seed])
        assert (row.m1, row.m2, row.ecs) == (
            gv.m1(labels, target),
            gv.m2(labels, target),
            gv.ecs(graph.communities, labels),
        )
        assert (row.edits, row.size, row.clusters) == (len(edits), len(target), len(set(labels)))


def test_methods_are_paired_and_all_other_trials_have_their_own_seed():
    trials = sweep(sigma_c=[1, 2])
    dice, fcom = (trials.loc[trials["method"] == method, "seed"] for method in ("dice", "fcom_dice"))
    assert dice.tolist() == fcom.tolist()
    assert dice.is_unique
    assert not set(dice) & set(sweep(seed=1)["seed"])


def test_a_longer_run_reuses_a_shorter_one_and_gives_the_same_table(tmp_path):
    assert computed(tmp_path) == 12  # Budget 0 is run once for both methods.
    assert computed(tmp_path, methods="dice", budgets=0.1 + 0.4) == 0
    assert computed(tmp_path, repeats=3, n_targets=3) == 27 - 12
    assert_frame_equal(sweep(store=tmp_path, repeats=3, n_targets=3), sweep(repeats=3, n_targets=3))
    assert len(gv.read_store(tmp_path)) == 27


@pytest.mark.parametrize("change", [{"detector": {"steps": 6}}, {"feature_seed": 1}, {"setup": "printed"}])
def test_other_settings_are_other_trials(tmp_path, change):
    assert computed(tmp_path) == computed(tmp_path, **change) == 12


@pytest.mark.parametrize(
    "damage", [lambda content: content[:200], lambda content: content[:99] + b"?!" + content[101:]]
)
def test_a_damaged_shard_is_recomputed(tmp_path, damage):
    expected, shard = sweep(store=tmp_path), next(tmp_path.glob("*/*.parquet"))
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.warns(UserWarning, match="damaged"):
        assert_frame_equal(sweep(store=tmp_path), expected)


def test_a_newer_store_format_is_refused_and_left_alone(tmp_path, monkeypatch):
    computed(tmp_path)
    shards = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(store_module, "FORMAT", 0)
    with pytest.raises(ValueError, match="store format 1; upgrade"):
        computed(tmp_path)
    assert sorted(tmp_path.rglob("*")) == shards


def test_changed_method_code_never_serves_old_trials(tmp_path):
    shutil.copytree(version.PACKAGE, tmp_path / "graphveil")  # `python -m` prefers this copy.
    computed(tmp_path / "store")
    assert "0 run now" in command(tmp_path, SMALL).communicate()[0]
    source = tmp_path / "graphveil/hiding/dice.py"
    source.write_text(source.read_text().replace("Edits.of(removed,", "Edits.of(removed[:0],"))
    assert "12 run now" in command(tmp_path, SMALL).communicate()[0]
    edits = gv.read_store(tmp_path / "store").query("method == 'dice'").groupby("code")["edits"].sum()
    assert edits[version.code_version()] == edits.max() > edits.min()


def test_a_method_registered_from_a_script_reaches_worker_processes_and_is_never_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_MAX_THREADS", 1)
    monkeypatch.setattr(executors, "cpu_workers", lambda *_: 2)

    def cutting(count):
        return lambda graph, target, seed, **_: gv.dice(graph, target, n_edits=count, p=1, seed=seed)

    for count, repeats in ((3, 50), (4, 1)):
        monkeypatch.setitem(METHODS, "Cut", cutting(count))
        assert set(sweep(store=tmp_path, methods="Cut", budgets=1, repeats=repeats)["edits"]) == {count}
    assert gv.read_store(tmp_path)["edits"].value_counts().to_dict() == {3: 100, 4: 2}


def test_reading_a_store_leaves_other_files_alone(tmp_path):
    (mine := tmp_path / "exports/mine.parquet").parent.mkdir()
    mine.write_bytes(b"mine")
    with pytest.raises(FileNotFoundError, match="no stored results"):
        gv.read_store(tmp_path)
    assert computed(tmp_path) == len(gv.read_store(tmp_path))
    assert mine.read_bytes() == b"mine"


def test_source_that_changes_under_a_running_interpreter_stops_the_sweep(monkeypatch):
    monkeypatch.setitem(version._IMPORTED, version.PACKAGE / "hiding/dice.py", b"earlier")
    with pytest.raises(RuntimeError, match="restart"):
        sweep()


def test_a_killed_run_resumes_and_two_runs_share_a_store(tmp_path, longer):
    process = command(tmp_path, LONGER)
    wait_for_shards(tmp_path / "store", 2)
    process.kill()
    process.communicate()
    assert 0 < len(gv.read_store(tmp_path / "store")) < 240
    rivals = [command(tmp_path, LONGER) for _ in range(2)]
    assert all("240 trials" in rival.communicate()[0] for rival in rivals)
    assert computed(tmp_path / "store", **LONGER) == 0
    assert_frame_equal(gv.sweep(**LONGER, store=tmp_path / "store"), longer)


def test_dask_gives_the_local_table_even_when_a_worker_is_killed(tmp_path, longer):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **loopback) as cluster:
        address = cluster.scheduler_address
        arguments = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--host=127.0.0.1"]
        workers = [
            subprocess.Popen([*arguments, "--no-nanny", "--no-dashboard"], stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            cluster.wait_for_workers(2, timeout=60)
            process = command(tmp_path, LONGER, "--scheduler", address)
            wait_for_shards(tmp_path / "store", 8)
            workers[0].kill()
            assert len(gv.read_store(tmp_path / "store")) < 240
            assert "240 run now" in process.communicate(timeout=120)[0]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert_frame_equal(gv.sweep(**LONGER, store=tmp_path / "store"), longer)


def test_a_dry_run_counts_and_a_recorded_run_is_stamped(tmp_path):
    computed(tmp_path / "store", repeats=1)
    assert (
        "12 trials: 6 stored, 6 to run\nestimated time left: 0:00:"
        in command(tmp_path, SMALL, "--dry-run").communicate()[0]
    )
    assert "6 run now" in command(tmp_path, SMALL, "--record", "run.parquet").communicate()[0]
    summary, stamp = read_recorded(tmp_path / "run.parquet")
    assert_frame_equal(summary, gv.summarize(sweep()), atol=1e-4)
    assert Plan(**stamp["parameters"]) == Plan(**SMALL)
    assert (stamp["code"], stamp["trials"], stamp["computed"]) == (version.code_version(), 12, 6)


def test_the_command_reports_a_bad_file_in_one_line(tmp_path):
    process = command(tmp_path, {"repeat": 3})
    message = process.communicate()[1]
    assert process.returncode == 1
    assert message.count("\n") == 1
    assert "unknown parameter repeat (did you mean repeats?)" in message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mu": [0.1, 2]}, "mu cannot be 2.*from 0.01 to 1"),
        ({"budgets": 20}, "budgets cannot be 20.*from 0 to 1"),
        ({"budgets": []}, "budgets cannot be"),
        ({"repeats": 0}, "repeats cannot be 0"),
        ({"methods": "dize"}, "choose from dice, fcom_dice"),
        ({"sigma_c": "original"}, "only with networks"),
        ({"detector": {"step": 1}}, "did you mean steps"),
        ({"targets": 25}, "from 0 to 24"),
    ],
)
def test_bad_parameters_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        sweep(**change)


def test_lists_may_come_as_text_and_files_as_windows_saves_them(tmp_path):
    assert Plan(mu="[0.1, 1e-2]", methods="DICE") == Plan(mu=[0.1, 0.01], methods=["dice"])
    assert Plan(detector="{steps: 10}").detector == {"steps": 10}
    (tmp_path / "twice.yml").write_text("repeats: 5\nrepeats: 1")
    with pytest.raises(ValueError, match="sets repeats twice"):
        read_parameters(tmp_path / "twice.yml")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "plan.yml").write_bytes("# μ\r\nmu: 1e-2\r\n".encode(encoding))
        assert Plan(**read_parameters(tmp_path / "plan.yml")).mu == [0.01]


def test_a_parameter_file_means_what_was_typed(tmp_path):
    def plan(text):
        (tmp_path / "plan.yml").write_text(text)
        return Plan(**read_parameters(tmp_path / "plan.yml"))

    assert plan("seed: 010\ntargets: [08, 010]") == Plan(seed=10, targets=[8, 10])
    for value in ("010", "NO", "12:30", "2024-01-31"):
        assert plan(f"edges: a.csv\ncolumn: c\nvalue: {value}").value == value
    with pytest.raises(ValueError, match="sets steps twice"):
        plan("detector: {steps: 1, steps: 2}")
    with pytest.raises(ValueError, match="sigma_c to 0,5, which could be one number or two"):
        plan("sigma_c: 0,5")


def test_summaries_hold_means_and_the_gain_of_equation_13():
    trials = sweep(n_targets=1, budgets=0.5, repeats=3).assign(m2=[0.1, 0, 0.2, 0.3, 0.9, 0.3])
    summary = gv.summarize(trials).set_index("method")
    assert summary["m2"].tolist() == pytest.approx([0.1, 0.5])
    assert summary.loc["dice", ["trials", "m2_sd"]].tolist() == pytest.approx([3, 0.1])
    assert summary.loc["fcom_dice", ["m2_gain", "m2_pairs"]].tolist() == pytest.approx([(2 + 0.5) / 2, 2])


def test_a_real_network_leaves_out_the_features_that_it_lacks():
    with pytest.warns(UserWarning, match="karate has no original features"):
        trials = sweep(networks="karate", sigma_c=[1, "original"])
    assert set(zip(trials["network"], trials["sigma_c"], strict=True)) == {("karate", 1)}
    assert pd.isna(trials["mu"]).all()


def test_a_sweep_imports_none_of_the_books_packages():
    script = f"import sys, graphveil; graphveil.sweep(**{SMALL}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "torch" in loaded
    assert not loaded & {"altair", "shap", "sphinx", "sklearn", "papermill", "vl_convert"}
