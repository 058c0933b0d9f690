"""The committed runs still open, and still match the code."""

import pytest
from projects import ROOT

import graphveil as gv
from graphveil.report.chapter import check, recorded_run
from graphveil.runs.recorded import disagreement, read_recorded
from graphveil.settings import read_parameters
from graphveil.studies.plan import Plan

FILES = sorted((ROOT / "book/recorded").glob("*.parquet"))


def rerun(plan):
    return gv.summarize(gv.sweep(**plan.model_dump(), progress=False))


def sample_of(recorded, **changes):
    """24 cells of one of the run's methods."""
    plan = Plan(**recorded.stamp["parameters"])
    few = {"mu": [0.1, 0.3], "sigma_c": [0.01, 1], "min_community": 60, "n_targets": 3, "budgets": [0.2, 1]}
    return plan.but(**few, methods=plan.methods[-1], p=0.5, repeats=1, **changes)


def test_each_run_names_a_command_whose_parameters_are_the_recorded_ones():
    assert sum(file.stat().st_size for file in FILES) < 15e6
    for file in FILES:
        stamp = read_recorded(file).stamp
        _, _, source, _, target = stamp["command"].split()
        assert ROOT / target == file
        assert read_parameters(ROOT / source).items() <= stamp["parameters"].items()


@pytest.mark.parametrize("name", ["dice_study", "fcom_dice", "printed", "fresh_seeds", "ablation"])
def test_a_sample_of_the_run_comes_out_the_same_today(name):
    recorded = recorded_run(name)
    plan = sample_of(recorded)
    sentence, disagrees = check(rerun(plan), plan, recorded)
    assert "the two agree" in sentence
    assert not disagrees


def test_a_detector_that_behaves_differently_is_noticed():
    recorded = recorded_run("dice_study")
    plan = sample_of(recorded)
    sentence, disagrees = check(rerun(plan.but(detector={"steps": 10})), plan, recorded)
    assert disagrees
    assert "no longer matches" in sentence
    assert disagreement(recorded.summary[:500], recorded.summary)[1] == 0
