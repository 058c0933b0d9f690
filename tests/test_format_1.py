"""What release 0.1.0 stored still opens whole, and its seeds give the same trials. It wrote the folder format_1."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import graphveil as gv
from graphveil import cli
from graphveil.runs.recorded import read_recorded
from graphveil.studies.registry import compare

FOLDER = Path(__file__).parent / "format_1"
ORDER = ["method", "seed"]


def as_written(pattern):
    return pd.concat(map(pd.read_parquet, sorted(FOLDER.glob(pattern))), ignore_index=True)


def test_a_store_opens_with_every_column():
    written, trials = as_written("store/*/*.parquet"), gv.read_store(FOLDER / "store")
    kept = written.rename(columns={"detector": "detector_settings"})
    assert_frame_equal(trials[kept.columns], kept)
    assert (len(trials), set(trials["detector"])) == (6, {"dmon"})
    assert json.loads(trials["detector_settings"][0])["steps"] == 5
    assert gv.summarize(trials).set_index("method")["m2_pairs"].to_dict() == {"none": 0, "dice": 0, "fcom_dice": 2}

    jobs = as_written("store/structure/*/*.parquet")
    assert_frame_equal(gv.read_store(FOLDER / "store", "structure")[jobs.columns], jobs)


def test_a_seed_gives_the_same_trials_and_they_join_the_old_ones_in_a_store(tmp_path):
    recorded, written = read_recorded(FOLDER / "recorded.parquet"), as_written("recorded.parquet")
    assert_frame_equal(recorded.summary[written.columns], written)

    shutil.copytree(FOLDER / "store", tmp_path, dirs_exist_ok=True)
    summary = gv.sweep(**recorded.stamp["parameters"], store=tmp_path, summary=True, progress=False)
    assert compare(summary, recorded).agrees
    both = gv.read_store(tmp_path).sort_values(ORDER)
    old, new = (both[chosen].reset_index() for chosen in (both["f1"].isna(), both["f1"].notna()))
    exact = ["method", "target", "budget", "seed", "edits", "feature_rows"]
    assert_frame_equal(new[exact], old[exact])
    assert new["ecs"].tolist() == pytest.approx(old["ecs"].tolist(), abs=0.005)  # Processors round differently.
    assert len(gv.summarize(both)) == 2 * 3


def test_an_edit_log_gives_the_original_back(tmp_path):
    cli.app(["undo", str(FOLDER / "concealed"), "--out", str(tmp_path / "restored")], standalone_mode=False)
    assert (tmp_path / "restored/edges.csv").read_bytes() == (FOLDER / "edges.csv").read_bytes()
