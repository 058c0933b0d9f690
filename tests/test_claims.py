import numpy as np
import pandas as pd
import pytest
from projects import definitions

from graphveil.report.notebook import recorded_run
from graphveil.report.verdicts import Claim, Verdict, about, always, between, untested, verdict_tables
from graphveil.studies.structure import StructurePlan, StructureRun

HOLDS, IN_PART, FAILS, UNTESTED = Verdict


@pytest.fixture(scope="module")
def chapter():
    return definitions("replication")


def draws(value, spread=0.0):
    return pd.Series([value, *np.linspace(value - spread, value + spread, 200)])


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        (draws(1.09), HOLDS),
        (draws(0.6), IN_PART),
        (draws(2, 1.5), IN_PART),
        (draws(2, 0.5), FAILS),
        (draws(np.nan), UNTESTED),
    ],
)
def test_a_value(ours, verdict):
    assert about(1, ours).verdict == verdict


@pytest.mark.parametrize(("ours", "verdict"), [(draws(2), HOLDS), (draws(2.2, 0.5), IN_PART), (draws(0.5, 0.2), FAILS)])
def test_a_range(ours, verdict):
    assert between(1, 2, ours).verdict == verdict


@pytest.mark.parametrize(
    ("negatives", "spread", "verdict"),
    [(1, 2, HOLDS), (1, 0, IN_PART), (2, 2, IN_PART), (5, 0, FAILS), (5, 2, UNTESTED)],
)
def test_a_direction(negatives, spread, verdict):
    rows = [draws(-1 if row < negatives else 1, spread) for row in range(10)]
    assert always(pd.DataFrame(rows)).verdict == verdict


def test_verdicts_follow_the_data_and_need_their_settings(chapter):
    def verdicts(summary):
        return {claim.statement: claim.finding.verdict for claim in chapter.dice_claims(summary)}

    summary = recorded_run("dice_study").summary.query("min_community == 60 and budget in (0, 0.5, 1)")
    budget, peak = "More budget raises both scores", "The μ where M2's slope peaks"
    assert verdicts(summary)[budget] == HOLDS
    assert verdicts(summary.assign(budget=1 - summary["budget"]))[budget] == FAILS
    for mu, verdict in ((0.3, HOLDS), (0.1, FAILS)):
        assert verdicts(summary.assign(m2=summary["budget"] * (summary["mu"] == mu)))[peak] == verdict
    assert verdicts(summary.query("mu < 0.3"))[peak] == UNTESTED


def test_table_4_cannot_hold_with_an_entry_unmeasured(chapter):
    measured = chapter.TABLE_4.reset_index(names="network")
    assert chapter.table_4(measured).verdict == HOLDS
    assert chapter.table_4(measured.assign(edges=measured["edges"] * 2)).verdict == FAILS
    gap = chapter.table_4(measured.replace(165, np.nan))
    assert (gap.verdict, gap.reason) == (IN_PART, "1 of its 18 entries went unmeasured.")


def test_the_table_puts_failures_first_with_a_reason_and_a_link():
    findings = {"Good": about(1, draws(1)), "Open": untested("No data."), "Bad | worse": about(1, draws(3))}
    claims = [Claim("§1", text, "1", finding, evidence="fig-x", why="Noise.") for text, finding in findings.items()]
    rows = [line for line in verdict_tables(claims).data.splitlines() if "§1" in line]
    assert rows == [
        r"| Bad \| worse (§1). *Ours is 200% higher. Noise.* See our {numref}`fig-x`. | 1 | 3.00 |",
        "| Open (§1). *No data. Noise.* See our {numref}`fig-x`. | 1 | none |",
        "| Good (§1). See our {numref}`fig-x`. | 1 | 1.00 |",
    ]


def test_structure_measures_on_a_community_that_loses_all_its_edges(tmp_path):
    run = StructureRun(StructurePlan(mu=0.01, targets=0, methods="dice", budgets=[0, 1], p=1), tmp_path)
    run.complete(progress=False)
    clean, cut = run.summary().to_dict("records")
    assert clean["member_degree_change"] == clean["modularity_change"] == cut["outsider_degree_change"] == 0
    assert cut["member_degree_change"] == pytest.approx(2 * 97 / (2 * 97 + 3))
    assert cut["modularity_change"] < 0
    assert cut["leiden_outside"] > 0.95
