import itertools

import numpy as np
import pandas as pd
import pytest

import graphveil as gv
from graphveil.studies.graphs import GRAPH

SCORES = {("dice", "leiden"): 0.8, ("dice", "my_gnn"): 0.6, ("fcom_dice", "leiden"): 0.7, ("fcom_dice", "my_gnn"): 0.2}


@pytest.fixture
def trials():
    """Communities differ by a lot, and methods by the amounts above. Without edits every score is 1."""
    rows = [
        dict.fromkeys(GRAPH, np.nan)
        | {"network": network, "mu": mu, "target": target, "size": 5, "method": method, "p": 0.5, "budget": budget}
        | {"detector": detector, "seed": hash((network, str(mu), target, budget))}
        | dict.fromkeys(["edits", "feature_rows", "m1", "m2", "ecs", "clusters"], 0)
        | {"f1": SCORES[method, detector] + (target - 2) / 20 if budget else 1}
        for (network, mu), target, (method, detector), budget in itertools.product(
            [("lfr", 0.3), ("lfr", 0.1), ("R&D_100%", np.nan)], range(5), SCORES, [0, 0.5]
        )
    ]
    return pd.DataFrame(rows)


def test_the_table_has_each_mean_in_the_plans_order_with_an_interval_over_communities(trials):
    result = gv.tabulate(trials)
    table = result.table()
    assert table.columns.tolist() == ["Leiden", "my_gnn"]
    settings, methods = ["LFR, μ 0.3", "LFR, μ 0.1", "R&D_100%"], ["No edits", "DICE", "FCom-DICE"]
    assert table.index.tolist() == list(itertools.product(settings, methods))
    assert table.loc["LFR, μ 0.1", "my_gnn"].str[:4].tolist() == ["1.00", "0.60", "0.20"]
    dice = result.estimates.query("method == 'dice'").iloc[0]
    assert (dice["high"] - dice["low"]) / 2 == pytest.approx(0.098, rel=0.2)  # Student's t, for these five values.


def test_a_difference_from_a_baseline_is_paired(trials):
    table = gv.tabulate(gv.summarize(trials), baseline="dice", average_over=["network", "mu"]).table()
    assert table.loc["All", "FCom-DICE"].tolist() == ["−0.10 [−0.10, −0.10]", "−0.40 [−0.40, −0.40]"]


def test_latex_keeps_names_as_text_and_the_chart_draws(trials, tmp_path):
    result = gv.tabulate(trials, baseline="dice")
    latex = result.to_latex()
    assert latex.isascii()
    assert all(text in latex for text in (r"R\&D\_100\%", r"my\_gnn", r"$\mu$ 0.3", "$-$0.40", r"\toprule"))
    result.chart().save(tmp_path / "chart.svg")
    assert "R&amp;D_100%" in (tmp_path / "chart.svg").read_text()


def test_two_versions_of_a_method_are_refused(trials):
    with pytest.raises(ValueError, match="several versions"):
        gv.tabulate(pd.concat([trials.assign(code="a"), trials.assign(code="b")]))


def test_a_users_names_are_not_taken_for_the_books_or_for_latex(trials):
    names = {"fcom_dice": "density", "my_gnn": "standard", "lfr": "size", "R&D_100%": "[a] <b>"}
    result = gv.tabulate(trials.replace(names), average_over="mu")
    assert result.table().columns.tolist() == ["Leiden", "standard"]
    assert ("size", "density") in result.table().index
    assert "\n{}[a] $<$b$>$ &" in result.to_latex()


def test_the_labels_of_a_sweeps_own_records_reach_the_table_and_never_merge():
    def halves(graph, k, seed):
        return np.arange(graph.n_nodes) % 2

    detectors = [gv.Detector(halves, label, name=name) for name, label in (("a", "Halves"), ("b", "X"), ("c", "X"))]
    methods = gv.Method(gv.dice, "Mine", name="mine")
    trials = gv.sweep(graphs=gv.load("karate"), methods=methods, detectors=detectors, budgets=0.5, progress=False)
    table = gv.tabulate(trials).table()
    assert (table.index.tolist(), table.columns.tolist()) == ([("graph", "Mine")], ["Halves", "b", "c"])
