"""The committed runs still open and still match the code, and the comparison that says so can fail."""

import pytest
from projects import ROOT

import graphveil as gv
from graphveil.hiding import METHODS
from graphveil.runs.recorded import read_recorded
from graphveil.settings import read_parameters
from graphveil.studies.registry import compare

FOLDER = ROOT / "book/recorded"
FILES = sorted(FOLDER.glob("*.parquet"))
ONE_GRAPH = {"mu": 0.1, "sigma_c": 1, "min_community": 60, "n_targets": 2, "p": 0.5, "budgets": [0.2, 1], "repeats": 1}
ONE_NETWORK = {"networks": "wiki", "sigma_c": 1, "n_targets": 1, "repeats": 1}
# What to change in each run's parameters, to leave a sample that takes seconds.
SAMPLES = {
    "dice_study": ONE_GRAPH,
    "fcom_dice": ONE_GRAPH,
    "printed": ONE_GRAPH,
    "fresh_seeds": ONE_GRAPH,
    "ablation": ONE_GRAPH | {"methods": ["fcom_edges", "fcom_features"]},
    "structure": ONE_GRAPH,
    "detectors": ONE_GRAPH | {"min_community": 10, "methods": "fcom_dice", "budgets": 1},
    "real_networks": ONE_NETWORK | {"budgets": 1},
    "renumbering": ONE_NETWORK | {"methods": "renumbered", "budgets": 0.01},
    "network_statistics": {"networks": "wiki"},
    "exposure": {
        "mu": 0.1,
        "networks": [],
        "methods": "redraw",
        "decoys": 3,
        "screen_methods": "fcom_dice",
        "budgets": 1,
        "n_targets": 2,
        "audit_targets": 1,
        "variants": [],
    },
    "stealth": {
        "networks": "cora",
        "architectures": "gcn",
        "rates": 0.001,
        "primed_rate": 0.001,
        "neutral_rates": 0.02,
        "densities": 0.1,
        "covert_shares": 0.5,
        "checkpoints": 1,
        "probes": 1,
        "repeats": 1,
    },
}


def compared(name, **changes):
    recorded = read_recorded(FOLDER / f"{name}.parquet")
    summary = gv.run_study(recorded.stamp["parameters"] | SAMPLES[name] | changes, progress=False)
    return compare(summary, recorded)


def test_each_run_names_a_command_whose_parameters_are_the_recorded_ones():
    assert sum(file.stat().st_size for file in FILES) < 15e6
    for file in FILES:
        stamp = read_recorded(file).stamp
        _, _, source, _, target = stamp["command"].split()
        assert ROOT / target == file
        assert read_parameters(ROOT / source).items() <= stamp["parameters"].items()


NEED_DATA = {name: pytest.param(name, marks=pytest.mark.data) for name in SAMPLES if SAMPLES[name].get("networks")}


@pytest.mark.parametrize("name", [NEED_DATA.get(file.stem, file.stem) for file in FILES])
def test_a_sample_of_every_run_comes_out_the_same_today(name):
    comparison = compared(name)
    assert comparison.agrees, comparison.sentence


@pytest.mark.parametrize("name", ["fcom_dice", "structure"])
def test_a_broken_method_is_noticed_on_four_trials(name, monkeypatch):
    monkeypatch.setitem(METHODS, "fcom_dice", lambda *_, **__: gv.Edits())
    comparison = compared(name, methods="fcom_dice")
    assert (comparison.cells, comparison.agrees) == (4, False)
    assert "no longer matches" in comparison.sentence


def test_runs_with_other_detector_settings_or_graphs_are_not_compared():
    assert compared("dice_study", detector={"steps": 1}).agrees is None
    assert compared("dice_study", n=300, average_degree=10, min_community=10).agrees is None
