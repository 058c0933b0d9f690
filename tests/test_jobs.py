from types import SimpleNamespace

import pandas as pd
import pytest

import graphveil as gv
from graphveil.runs.jobs import Job, JobRun


def powers(offset, base):
    return pd.DataFrame({"value": [offset + base, offset + base**2]})


class Powers(JobRun):
    name, sources = "powers", ("graph.py",)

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
