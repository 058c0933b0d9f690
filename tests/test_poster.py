"""The poster's study, and what is estimated from its table."""

import numpy as np
import pandas as pd
import pytest
from projects import ROOT, definitions
from scipy import stats

from graphveil.report.statistics import estimate
from graphveil.report.verdicts import Verdict
from graphveil.runs.recorded import read_recorded
from graphveil.settings import read_parameters
from graphveil.studies.poster.plan import StealthPlan
from graphveil.studies.registry import compare, start_run

poster = definitions("stealth")
SMALL = read_parameters(ROOT / "params/smoke/stealth.yml") | {"networks": "lfr", "repeats": 1}


def table_of(experiment, rows):
    """Three seeds of the given rows, each a function of the seed."""
    blank = dict.fromkeys(("frozen", "retrained", "drift", "changed", "attempts", "measured", "poster"), np.nan)
    fixed = {"experiment": experiment, "network": "cora", "graph_edges": 1000}
    return pd.DataFrame(blank | fixed | {"seed": seed} | row for seed in range(3) for row in rows(seed))


def test_a_run_is_stored_by_seed_and_its_rows_fit_together(tmp_path):
    assert start_run(SMALL, tmp_path).complete(progress=False) == 1
    assert start_run(SMALL | {"repeats": 2}, tmp_path).missing().popitem()[1].settings["seed"] == 1
    assert start_run(SMALL | {"epochs": 4}, tmp_path).missing()
    table = start_run(SMALL, tmp_path).summary()

    clean = table.query("edits == 0 and variant != 'graphsaint'")
    assert len({*clean["frozen"], *clean["retrained"]}) == 1
    assert not clean[["changed", "changed_retrained", "drift"]].any(axis=None)
    assert not poster.experiment(table, "greedy")["frozen_change"].any()
    primed = poster.experiment(table, "primed")
    assert primed["edits"].tolist() == [0, 1, 2, 3, 4] * 2
    assert not primed.query("edits <= covert")["frozen_change"].any()
    assert poster.last(poster.experiment(table, "monitor"))["edits"].tolist() == [primed["covert"].max()] * 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"architectures": "gin"}, "choose from gcn"),
        ({"neutral_rates": 2}, "one must be 0.3 or less"),
        ({"rates": 30}, "rates cannot be"),
        ({"primed_rate": 0.5}, "0.005 at most"),
    ],
)
def test_bad_parameters_are_explained(change, message):
    with pytest.raises(ValueError, match=message):
        StealthPlan(**SMALL | change)


def test_an_interval_over_seeds_is_students():
    rows = pd.DataFrame({"group": [*"aaab"], "x": [1.0, 2, 6, 5]})
    several, one = estimate(poster.over_seeds(rows, "x", ["group"])).to_numpy()
    assert several == pytest.approx([3, *stats.ttest_1samp([1, 2, 6], 0).confidence_interval()])
    assert one == pytest.approx([5, np.nan, np.nan], nan_ok=True)


def test_the_bend_is_the_first_rate_off_the_line():
    curves = {"none": [0, 110, 330, 590, 1300], "degree": [0, 101, 303, 505, 1050]}
    table = table_of(
        "greedy",
        lambda seed: (
            {"variant": variant, "rate": rate, "edits": 1000 * rate, "attempts": count}
            for variant, counts in curves.items()
            for rate, count in zip([0, 0.1, 0.3, 0.5, 1], counts, strict=True)
        ),
    )
    assert poster.straight_until(table)["bends"].tolist() == pytest.approx([100, np.nan], nan_ok=True)
    recent = poster.misses_at_high_rates(table).data.query("variant == 'Any pair' and reached == 100")
    assert recent["value"].item() == pytest.approx(100 * 210 / 710)


def test_a_monitor_notices_from_where_it_stays_clear_of_the_control():
    def rows(seed):
        for rate, changed, drift, retrained in ((0, 0, 0, 0), (0.25, 9, 0, 0), (0.5, 0, 3, -0.1), (1, 9, -1, -0.2)):
            calm = {"rate": rate, "edits": 8 * rate, "frozen": 0.8, "retrained": 0.8, "changed": 1, "drift": 1}
            yield calm | {"variant": "triadic"}
            attack = {"changed": changed + seed / 10, "drift": drift, "retrained": 0.8 + retrained}
            yield calm | attack | {"variant": "covert"}

    found = poster.alarms(table_of("monitor", rows), "triadic").loc["cora"]
    assert found.dropna().to_dict() == {"changed": 1, "retrained_change": 0.5}


def test_claims_follow_the_table():
    def attack(seed):
        for variant, loss in (("gcn", 0.31), ("gat", 0.2)):
            yield {"variant": variant, "rate": 0, "edits": 0, "frozen": 0.8, "retrained": 0.8}
            yield {"variant": variant, "rate": 0.3, "edits": 300, "frozen": 0.75, "retrained": 0.8 - loss}

    def primed(seed):
        for variant, losses in (("0", [0, 1, 2, 3, 4]), ("0.7", [0, 0, 0, 0, 1])):
            for made, loss in enumerate(losses):
                yield {"variant": variant, "edits": made, "frozen": 0.8 - loss / 100, "retrained": 0.8 - made / 10}

    table = pd.concat([table_of("metattack", attack), table_of("primed", primed)], ignore_index=True)
    tested = [claim.finding for claim in poster.poster_claims(table) if claim.finding.verdict != Verdict.UNTESTED]
    assert [finding.ours["value"] for finding in tested] == pytest.approx([5, 0.25, 31, 1])
    assert [finding.verdict == Verdict.HOLDS for finding in tested] == [False, False, True, True]


def test_a_build_that_departs_from_the_recorded_run_is_noticed():
    recorded = read_recorded(ROOT / "book/recorded/stealth.parquet")
    one_seed, parameters = recorded.summary.query("seed == 0"), recorded.stamp["parameters"]
    assert compare(one_seed, recorded, parameters).agrees
    assert compare(one_seed.assign(retrained=0.5), recorded, parameters).agrees is False
    assert compare(one_seed.assign(network="lfr"), recorded, parameters).agrees is None
