from types import SimpleNamespace

import pandas as pd
import pytest

import graphveil as gv
from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
from graphveil.runs.executors import Local
from graphveil.runs.jobs import Job
from graphveil.runs.runner import Run
from graphveil.studies.registry import start_run


def powers(offset, base):
    return pd.DataFrame({"value": [offset + base, offset + base**2]})


class Powers(Run):
    name = "powers"

    def jobs(self):
        return [Job(powers, {"base": base}, inputs=(100,)) for base in self.plan.bases]


def test_jobs_are_stored_reused_and_recomputed_when_damaged(tmp_path):
    assert Powers(SimpleNamespace(bases=[3]), tmp_path).complete(progress=False) == 1
    run = Powers(SimpleNamespace(bases=[2, 3]), tmp_path)
    assert run.remaining()[0] == run.complete(progress=False) == 1
    next(tmp_path.rglob("*.parquet")).write_bytes(b"PAR1")
    with pytest.warns(UserWarning, match="damaged"):
        assert run.complete(progress=False) == 1
    assert run.summary().to_dict("list") == {"value": [102, 104, 103, 109], "base": [2, 2, 3, 3]}
    assert len(gv.read_store(tmp_path, "powers")) == 4


def test_a_worker_process_knows_what_the_caller_registered(tmp_path, monkeypatch):
    def registered():
        from graphveil.detection import DETECTORS

        return pd.DataFrame({"name": list(DETECTORS)})

    class Listing(Run):
        name = "listing"

        def jobs(self):
            return [Job(registered, {}, uses=(DETECTORS,))]

        def local(self, count):
            return Local(2)

    monkeypatch.setitem(DETECTORS, "mine", lambda graph, k, seed: graph.degrees)
    run = Listing(None, tmp_path)
    run.complete(progress=False)
    assert run.summary()["name"].tolist() == list(DETECTORS)


def test_a_study_starts_new_series_for_a_changed_method_or_adversary_and_only_for_that(tmp_path, monkeypatch):
    def series(study):
        run = start_run({"study": study, "methods": ["dice", "mine"], "n_targets": 1}, tmp_path)
        return {(key, job.settings["method"]) for key, job in run.series.items()}

    monkeypatch.setitem(METHODS, "mine", gv.dice)
    before = {study: series(study) for study in ("structure", "exposure")}
    monkeypatch.setitem(METHODS, "mine", gv.safeness_deception)
    for study, old in before.items():
        assert {method for _, method in series(study) - old} == {"mine"}
    monkeypatch.setitem(DETECTORS, "mine", lambda graph, k, seed: graph.degrees)
    assert not series("exposure") & before["exposure"]
