import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphveil.report import forest as hidability
from graphveil.report import statistics as stats
from graphveil.studies.graphs import graph_of

GRAPH = {"network": "lfr", "setup": "published", "mu": 0.1, "min_community": 10, "graph_seed": 42, "feature_seed": 7}
GRAPH |= {"n": None, "average_degree": None}


def summary(**levels):
    """Every combination of the levels."""
    table = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    defaults = GRAPH | {"target": 0, "sigma_c": 1.0, "method": "dice", "p": 0.5, "budget": 0.5, "trials": 1}
    return table.assign(**{name: value for name, value in defaults.items() if name not in levels})


def test_intervals_count_communities_not_rows():
    values = np.random.default_rng(0).normal(size=40)
    for budgets in ([0.5], np.arange(1, 21) / 20):
        table = summary(target=range(40), budget=budgets)
        result = stats.means(table.assign(m2=values[table["target"]]), ["method"], ["m2"]).iloc[0]
        assert result["value"] == pytest.approx(values.mean())
        assert result["high"] - result["low"] == pytest.approx(2 * 1.96 * values.std(ddof=1) / 40**0.5, rel=0.1)
    assert stats.means(summary(target=[0]).assign(m2=1), ["method"], ["m2"])["low"].isna().all()


@pytest.mark.parametrize("targets", [3, 5, 25])
def test_intervals_cover_the_truth_with_few_targets(targets):
    table = summary(sigma_c=range(1000), target=range(targets))
    result = stats.estimate(
        stats.draws(table.assign(m2=np.random.default_rng(0).normal(size=len(table))), "m2", ["sigma_c"])
    )
    assert ((result["low"] < 0) & (result["high"] > 0)).mean() == pytest.approx(0.95, abs=0.03)


@settings(max_examples=15)
@given(targets=st.integers(1, 5), graphs=st.integers(1, 2), data=st.data())
def test_an_interval_holds_its_estimate_keeps_to_the_range_and_needs_enough_targets(targets, graphs, data):
    table = summary(mu=[0.1, 0.3][:graphs], target=range(targets), method=["dice", "fcom_dice"], budget=[0.5, 1])
    scores = st.sampled_from([0, 0, 1, 0.001]) | st.floats(0.001, 1)
    table["m2"] = data.draw(st.lists(scores, min_size=len(table), max_size=len(table)))
    table["clusters"] = 25 * table["m2"]
    gain = stats.relative_gain(table, "m2", ["mu"])
    ranges = [
        (stats.draws(table, "m2", ["mu", "method"]), 0, 1),
        (stats.draws(table, "clusters", ["mu", "method"]), 0, 25),
        (stats.difference(table, "m2", ["mu"]), -1, 1),
        (gain, -1, np.inf),
        (gain.median(), -1, np.inf),
        (gain.max(), -1, np.inf),
    ]
    for draws, least, most in ranges:
        rows = stats.estimate(draws).dropna(subset=["low", "high"], how="all")
        assert rows.eval("low <= value <= high").all()
        assert rows.stack().between(least, most).all()
        assert targets > 2 or rows.empty
    assert stats.estimate(ranges[0][0])["low"].notna().all() == (targets > 2)


def test_the_rate_of_change_in_each_setup():
    table = summary(budget=[0, 0.01, 0.11, 0.51]).assign(m2=[9, 0.1, 0.2, 0.4])
    assert stats.rate_of_change(table, "m2", ["mu"]).iloc[0, 0] == pytest.approx((0.1 + 0.2) / 2)
    assert stats.rate_of_change(table.assign(setup="printed"), "m2", ["mu"]).iloc[0, 0] == pytest.approx((1 + 0.5) / 2)


def test_the_relative_gain_in_each_setup():
    table = summary(method=["dice", "fcom_dice"], budget=[0, 0.1, 0.5, 1], target=[0, 1])
    table["m2"] = [5, 5, 0, 0, 0.1, 0.3, 0.2, 0.2, 5, 5, 1, 1, 0.3, 0.3, 0.6, 0.2]
    assert stats.relative_gain(table, "m2", ["mu"]).iloc[0, 0] == pytest.approx((0.5 + 1) / 2)
    table = table.assign(setup="printed", m2_gain=[np.nan] * 12 + [2, 0, 2, 0], m2_pairs=[0] * 12 + [3, 1, 1, 1])
    assert stats.relative_gain(table, "m2", ["mu"]).iloc[0, 0] == pytest.approx(8 / 6)


def test_jonckheere_terpstra_equals_the_textbook_statistic():
    groups = np.repeat([0.1, 1, 5], [4, 5, 6])
    values = np.random.default_rng(1).normal(size=15) - groups / 4
    falls = sum(groups[i] < groups[j] and values[i] > values[j] for i in range(15) for j in range(15))
    sizes = np.array([4, 5, 6])
    z = (falls - (15**2 - sizes @ sizes) / 4) / ((15**2 * 33 - sizes**2 @ (2 * sizes + 3)) / 72) ** 0.5
    assert stats.jonckheere_terpstra(groups, values) == pytest.approx(z)
    assert stats.jonckheere_terpstra(groups, -values) == pytest.approx(-z)

    table = pd.concat(summary(target=range(15)).assign(sigma_c=groups, m2=values, mu=mu) for mu in (0.1, 0.2, 0.3, 0.4))
    assert stats.trend_test(table, "m2")["z"] == pytest.approx(4 * z / 4**0.5)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHVEIL_STORE", str(tmp_path_factory.mktemp("store")))
        yield


@pytest.fixture(scope="module")
def planted(store):
    """Outcomes that depend on a community's size alone."""
    table = summary(min_community=[10, 30], sigma_c=[0.1, 1.0, 5.0], mu=[0.1, 0.3], target=range(16))
    names = table[[*GRAPH, "sigma_c"]].to_dict("records")
    sizes = [len(graph_of(**name).members(target)) for name, target in zip(names, table["target"], strict=True)]
    return table.assign(m1=0.0, m2=np.divide(sizes, 100))


def test_the_forest_finds_a_planted_factor(planted):
    forest = hidability.explain(hidability.cases(planted), "m2")
    assert forest.r2.iloc[0, 0] > 0.9
    assert forest.shares[0].idxmax() == "size"


def test_a_forest_is_fitted_once_for_the_same_cases(planted, monkeypatch):
    cases = hidability.cases(planted)
    first = hidability.explain(cases, "m2")
    monkeypatch.setattr(hidability.RandomForestRegressor, "fit", lambda *_: pytest.fail("fitted again"))
    assert hidability.explain(cases.copy(), "m2").shares.equals(first.shares)
    with pytest.raises(pytest.fail.Exception):
        hidability.explain(cases.assign(m2=cases["m2"] / 2), "m2")


def test_only_the_authors_join_pairs_outcomes_with_other_graphs(planted):
    correct, theirs = (hidability.cases(planted, join) for join in ("correct", "authors"))
    assert correct["m2"].tolist() == pytest.approx((correct["size"] / 100).tolist())
    assert (len(theirs), theirs["matched"].sum()) == (2 * len(planted), len(planted))


def test_a_split_by_row_leaks_what_a_split_by_community_does_not(planted):
    noise = np.random.default_rng(0).random(planted.groupby(stats.COMMUNITY, dropna=False).ngroups)
    cases = hidability.cases(planted.assign(m2=noise[planted.groupby(stats.COMMUNITY, dropna=False).ngroup()]))
    by_row, by_community = (hidability.explain(cases, "m2", split).r2.iloc[0, 0] for split in ("row", "community"))
    assert by_row > 0.4 > 0.1 > by_community
