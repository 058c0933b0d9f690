import importlib
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import graphveil as gv
from graphveil import version
from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
from graphveil.runs import executors
from graphveil.runs import store as store_module
from graphveil.runs.recorded import read_recorded
from graphveil.settings import read_parameters
from graphveil.studies.graphs import GRAPH, graph_of
from graphveil.studies.plan import Plan
from graphveil.studies.sweep import SweepRun

SMALL = {"mu": 0.1, "n_targets": 2, "budgets": [0, 0.5], "repeats": 2, "detector": {"steps": 5, "device": "cpu"}}
LONGER = SMALL | {"n_targets": 10, "repeats": 8, "detector": {"steps": 30, "device": "cpu"}}


def sweep(**changes):
    return gv.sweep(**SMALL | changes, progress=False)


def computed(store, **changes):
    return SweepRun(Plan(**SMALL | changes), store).complete(progress=False)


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
    assert not trials.drop(columns=["n", "average_degree"]).isna().any(axis=None)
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
    with pytest.raises(ValueError, match="store format 2; upgrade"):
        computed(tmp_path)
    assert sorted(tmp_path.rglob("*")) == shards


def test_editing_a_method_recomputes_its_trials_and_keeps_the_others(tmp_path):
    shutil.copytree(version.PACKAGE, tmp_path / "graphveil")  # `python -m` prefers this copy.
    computed(tmp_path / "store")
    source = tmp_path / "graphveil/hiding/dice.py"
    source.write_text(source.read_text().replace("Edits.of(removed,", "Edits.of(removed[:0],"))
    assert "4 run now" in command(tmp_path, SMALL).communicate()[0]
    summary = gv.summarize(gv.read_store(tmp_path / "store"))
    assert summary["method"].value_counts().to_dict() == {"dice": 4, "fcom_dice": 2, "none": 2}
    assert summary.query("method == 'dice'").groupby("code")["edits"].sum().nunique() == 2


def test_a_users_module_reaches_worker_processes_as_it_is_loaded_and_is_never_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(SweepRun, "local", lambda *_: executors.Local(2))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for count in (3, 4):
        (tmp_path / "my_methods.py").write_text(
            f"import graphveil as gv\nCOUNT = {count}\n"
            "def cut(graph, target, seed, **_): return gv.dice(graph, target, n_edits=COUNT, p=1, seed=seed)"
        )
        monkeypatch.delitem(sys.modules, "my_methods", raising=False)
        importlib.invalidate_caches()
        trials = sweep(store=tmp_path, methods="my_methods:cut", detectors="leiden", budgets=1)
        assert set(zip(trials["method"], trials["edits"], strict=True)) == {("my_methods:cut", count)}
    assert gv.read_store(tmp_path)["edits"].value_counts().to_dict() == {3: 4, 4: 4}


def test_each_detector_gets_a_row_from_the_same_edits_which_are_made_once(tmp_path):
    seen = []

    def mine(graph, k, seed):
        return np.arange(graph.n_nodes) % k

    def spy(graph, target, **options):
        seen.append(options["seed"])
        return gv.dice(graph, target, **options)

    options = {"n": 200, "average_degree": 8, "methods": spy, "budgets": 0.5, "store": tmp_path}
    trials = sweep(**options, detectors=["dmon", "mincut", "leiden", mine])
    assert trials["detector"].value_counts().to_dict() == dict.fromkeys(["dmon", "mincut", "leiden", "mine"], 4)
    assert sorted(seen) == sorted(trials["seed"].unique())
    assert len(gv.summarize(trials)) == len(gv.summarize(gv.read_store(tmp_path))) == 2 * 4

    row = trials.query("detector == 'leiden'").iloc[0]
    graph = graph_of(**row[GRAPH])
    assert (graph.n_nodes, graph.degrees.mean()) == (200, pytest.approx(8, rel=0.05))
    target = graph.members(row["target"])
    edited = graph.apply(gv.dice(graph, target, 0.5, seed=row["seed"]))
    assert row["f1"] == gv.f1(DETECTORS["leiden"](edited, 0, row["seed"]), target)


def test_any_graph_is_swept_with_its_own_features_or_without_any(triangles):
    options = {"graphs": {"mine": triangles}, "detectors": ["dmon", "leiden"], "budgets": [0, 1], "repeats": 1}
    trials = sweep(**options)
    assert trials["sigma_c"].isna().all()
    assert trials.query("detector == 'leiden' and budget == 0")["f1"].tolist() == [1] * 4
    with pytest.warns(UserWarning, match="left out for (fcom_dice|dmon)"):
        trials = sweep(**options | {"graphs": gv.Graph(triangles.edges)})
    assert set(zip(trials["method"], trials["detector"], strict=True)) == {("dice", "leiden")}


def test_two_settings_of_a_detector_are_never_averaged_or_paired():
    short, long = (sweep(detector={"steps": steps}, budgets=0.5) for steps in (1, 20))
    together = gv.summarize(pd.concat([short, long]))
    assert_frame_equal(together, pd.concat(map(gv.summarize, (short, long)), ignore_index=True))


def test_a_full_disk_stops_the_threads_before_the_error_leaves(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(store_module, "write_atomically", full)
    monkeypatch.setattr(SweepRun, "local", lambda *_: executors.Local(2, threads=True))
    with pytest.raises(OSError, match="No space"):
        sweep()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")]


def test_ctrl_c_ends_a_run_cleanly_and_keeps_what_is_done(tmp_path):
    # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = command(tmp_path, LONGER | {"repeats": 200}, preexec_fn=heed_ctrl_c)
    wait_for_shards(tmp_path / "store", 2)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert 0 < len(gv.read_store(tmp_path / "store")) < 6000


def test_reading_a_store_leaves_other_files_alone(tmp_path):
    (mine := tmp_path / "exports/mine.parquet").parent.mkdir()
    mine.write_bytes(b"mine")
    with pytest.raises(FileNotFoundError, match="no stored results"):
        gv.read_store(tmp_path)
    assert computed(tmp_path) == len(gv.read_store(tmp_path))
    assert mine.read_bytes() == b"mine"


def test_source_that_changes_under_a_running_interpreter_stops_the_sweep(monkeypatch):
    monkeypatch.setattr(version._IMPORTED["hiding/dice.py"], "modified", 0)
    monkeypatch.setattr(version._IMPORTED["hiding/dice.py"], "hash", b"earlier")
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
        ({"detectors": ["dmon", "lieden"]}, "no detector 'lieden'; choose from dmon"),
        ({"detectors": [lambda *_: 0, lambda *_: 1]}, "the name <lambda> is taken twice"),
        ({"networks": "karate", "n": 100}, "describe LFR graphs"),
        (
            {"mu": np.linspace(0.1, 1, 1000), "sigma_c": np.arange(1000), "n": np.arange(10, 1010)},
            "1,000,000,000 graphs",
        ),
        ({"n": 10**9}, "1,000,000,000 nodes"),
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
    assert Plan(edges="a.csv", column=2020, value=1).column == "2020"  # As papermill's -p passes it.
    with pytest.raises(ValueError, match="nests more than"):
        plan("mu: " + "[" * 100_000)
    with pytest.raises(ValueError, match="alias"):
        plan("mu: &a [1, 1]\np: [*a, *a]")
    assert plan("mu: &a [1]\np: *a").p == [1]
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
