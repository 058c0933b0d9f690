"""Each quantitative claim of Manatova, Moriano and Camp (2026), as a test on summaries of our runs."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from graphveil.datasets.paper import paper_lfr
from graphveil.report import statistics as stats
from graphveil.report.chapters.claims import CLOSE, Claim, Finding, about, always, between, untested
from graphveil.report.chapters.forest import Explanation

HIDING = ("m1", "m2")
SETTING = ["mu", "sigma_c"]
MU, SIGMA_C = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5), (0.01, 0.1, 0.5, 1, 2, 5)
LEADING = ["edge_ratio", "centroid_distance"]
PLATEAU, FLAT = 0.8, 0.05  # What we take the paper's words to mean: a share of the whole rise, and a change in ECS.
_COMMUNITIES = {10: 25, 30: 18, 60: 12}
_TABLE_4 = pd.DataFrame(
    [[2405, 11596, 0.505, 4973, 17, 58], [4039, 88234, 0.482, 1283, 151, 16], [7880, 9164, 0.217, 165, 3, 39]],
    index=["wiki", "facebook", "bitcoin"],
    columns=["nodes", "edges", "provided_modularity", "original_features", "provided_labels", "communities"],
)


def dice_claims(summary: pd.DataFrame) -> list[Claim]:
    """Section 5.1 and Appendix A.1."""
    summary = summary[summary["method"] == "dice"]
    default = stats.at_default_p(summary)
    curves = _each(lambda score: stats.draws(default, score, [*SETTING, "budget"]))
    level = _each(lambda score: stats.draws(stats.edited(default), score, SETTING))
    rate = _each(lambda score: stats.rate_of_change(default, score, SETTING))
    by_mu, by_sigma = (rate.groupby(["score", factor]).mean() for factor in SETTING)
    by_p = _each(lambda score: stats.draws(stats.edited(summary), score, [*SETTING, "p"]))
    p_effect = _ends(by_p, "p")
    z = min(stats.trend_test(default, score)["z"] for score in HIDING)

    def peak(table: pd.DataFrame, factor: str, low: float, high: float, **where: Any) -> Finding:
        return between(low, high, _peak(_at(table, **where), factor))

    return [
        Claim("§5.1", "More budget raises both scores", "everywhere", always(_ends(curves, "budget"))),
        Claim("§5.1", "More mixing raises both scores", "everywhere", always(_steps(level, "mu"))),
        Claim("§5.1", "Less separate features raise both scores", "everywhere", always(-_steps(level, "sigma_c"))),
        Claim(
            "§5.1", "That trend is significant: Z of the weaker score", "p ≪ 1e−6", between(4.75, inf, _exact(z)), ".1f"
        ),
        Claim("§5.1", "The value of that Z", "361", untested("its strata are not stated")),
        Claim("§5.1", "The highest mean M1", "about 0.175", about(0.175, _at(curves, score="m1").max()), ".3f"),
        Claim(
            "§5.1",
            "The highest mean M2 at μ 0.5, σc 0.01",
            "about 0.8",
            about(0.8, _at(curves, score="m2", mu=0.5, sigma_c=0.01).max()),
        ),
        Claim(
            "Fig. 3",
            "At σc 0.01, the μ where M1 rises fastest",
            "0.2 to 0.3",
            peak(rate, "mu", 0.2, 0.3, score="m1", sigma_c=0.01),
        ),
        Claim(
            "Fig. 3",
            "From σc 0.5 up, M1's slope grows with μ",
            "consistently",
            always(_steps(_at(rate, score="m1", sigma_c=SIGMA_C[2:]), "mu")),
        ),
        Claim(
            "Fig. 3",
            "At σc 0.01, the μ where M2 rises fastest",
            "low (to 0.1)",
            peak(rate, "mu", 0, 0.1, score="m2", sigma_c=0.01),
        ),
        Claim(
            "Fig. 3", "At σc 5, the μ where M2 rises fastest", "0.4", peak(rate, "mu", 0.4, 0.4, score="m2", sigma_c=5)
        ),
        Claim(
            "Fig. 4",
            "M1's slope falls as σc grows",
            "throughout",
            always(-_steps(_at(by_sigma, score="m1"), "sigma_c")),
        ),
        Claim("Fig. 4", "The σc where M2's slope peaks", "0.1", peak(by_sigma, "sigma_c", 0.1, 0.1, score="m2")),
        Claim("Fig. 8", "M1's slope grows with μ", "throughout", always(_steps(_at(by_mu, score="m1"), "mu"))),
        Claim("Fig. 8", "The μ where M2's slope peaks", "0.3", peak(by_mu, "mu", 0.3, 0.3, score="m2")),
        Claim("Fig. 5", "Only deleting hides better than only adding", "generally", always(p_effect)),
        Claim(
            "Fig. 5",
            "That effect is strongest at high μ and low σc",
            "both",
            always(pd.concat([_ends(p_effect, "mu"), -_ends(p_effect, "sigma_c")], ignore_index=True)),
        ),
    ]


def reproduction_claims(forests: dict[str, Explanation]) -> list[Claim]:
    """The values of Section 5.2, for forests fitted as in the authors' notebook."""
    claims = []
    for score, r2, share in (("m1", 0.55, 0.86), ("m2", 0.69, 0.79)):
        forest, name = forests[score], score.upper()
        leaders = about(share, forest.shares.loc[LEADING].sum(skipna=False))
        claims += [
            Claim("§5.2", f"The forest's R² for {name}, with the authors' join", f"{r2}", about(r2, forest.r2.iloc[0])),
            Claim("Table 3", f"The two leaders' share for {name}, with that join", f"{share:.0%}", leaders, ".0%"),
        ]
    return claims


def ranking_claims(forests: dict[str, Explanation]) -> list[Claim]:
    """The conclusions of Section 5.2, for forests on the correct join and split."""
    claims = []
    for score, forest in forests.items():
        margin = forest.shares.loc[LEADING].min() - forest.shares.drop(LEADING).max()
        statement = f"Edge ratio and centroid distance lead for {score.upper()}: margin over the third"
        claims.append(Claim("Table 3", statement, "above 0", between(0, inf, margin), ".0%"))
    order = pd.DataFrame([each.shares.loc[LEADING[0]] - each.shares.loc[LEADING[1]] for each in forests.values()])
    pushes = pd.concat([each.directions.loc[LEADING].mul([1, -1], axis=0) for each in forests.values()])
    return [
        *claims,
        Claim("Table 3", "Edge ratio matters more than centroid distance", "both scores", always(order)),
        Claim("Fig. 9", "A high edge ratio and a low distance help", "both scores", always(pushes)),
    ]


def fcom_dice_claims(summary: pd.DataFrame) -> list[Claim]:
    """Section 5.4 and Appendices A.4 and A.5."""
    summary = stats.at_default_p(summary)
    gain = _each(lambda score: stats.relative_gain(summary, score, SETTING))
    lead = _each(lambda score: stats.difference(stats.edited(summary), score, SETTING))
    fcom = summary[summary["method"] == "fcom_dice"]
    curves = stats.draws(fcom, "m2", [*SETTING, "budget"])
    mixed = _at(curves, mu=(0.3, 0.5)).groupby("budget").mean()
    early = (_at(mixed, budget=0.3).max() - _at(mixed, budget=0).max()) / _ends(mixed, "budget").max()
    drift = _ends(stats.draws(fcom, "ecs", ["mu", "budget"]), "budget").abs().max()

    def least(score: str, **where: Any) -> pd.Series:
        return _at(gain, score=score, **where).min()

    return [
        Claim("§5.4", "FCom-DICE beats DICE", "consistently", always(lead)),
        *_median_claims(gain, "on the LFR graphs"),
        Claim(
            "Fig. 6",
            "The least M1 gain at μ 0.01, σc 1 and 2",
            "over 2,000%",
            between(20, inf, least("m1", mu=0.01, sigma_c=(1, 2))),
            ",.0%",
        ),
        Claim(
            "Fig. 6",
            "The least M2 gain at μ 0.01, σc 0.5 to 2",
            "over 500%",
            between(5, inf, least("m2", mu=0.01, sigma_c=(0.5, 1, 2))),
            ",.0%",
        ),
        Claim("Fig. 6", "The least M1 gain at σc 0.01", "8.2%", about(0.082, least("m1", sigma_c=0.01)), ".1%"),
        Claim("Fig. 6", "The least M2 gain at σc 0.01", "2.1%", about(0.021, least("m2", sigma_c=0.01)), ".1%"),
        Claim("Fig. 6", "The gain shrinks as μ grows", "throughout", always(-_steps(gain, "mu"))),
        Claim(
            "Fig. 6",
            "The σc where the gain peaks: median over μ and scores",
            "0.5 to 2",
            between(0.5, 2, _peak(gain, "sigma_c")),
        ),
        Claim(
            "§A.4",
            "At μ 0.3 and 0.5, the share of M2's rise that budget 0.3 gives",
            f"a plateau (from {PLATEAU:.0%})",
            between(PLATEAU, inf, early),
            ".0%",
        ),
        Claim(
            "§A.4",
            "M2 at μ 0.5, σc 0.01 and budget 0.2",
            "about 0.8",
            about(0.8, _at(curves, mu=0.5, sigma_c=0.01, budget=0.2).max()),
        ),
        Claim(
            "Fig. 11",
            "The change in ECS over the budgets, at the worst μ",
            f"nearly none (to {FLAT})",
            between(0, FLAT, drift),
            ".3f",
        ),
    ]


def graph_claims(real: pd.DataFrame) -> list[Claim]:
    """What the paper says of its graphs, given the statistics of real networks."""
    graphs = {(size, mu): paper_lfr(mu, size) for size in _COMMUNITIES for mu in MU}
    counts = max(abs(len(graph.labels) / _COMMUNITIES[size] - 1) for (size, _), graph in graphs.items())
    mixing = np.not_equal(*graphs[10, 0.3].membership[graphs[10, 0.3].edges.T]).mean()
    gaps = (real.set_index("network").reindex_like(_TABLE_4) / _TABLE_4 - 1).abs()
    return [
        Claim(
            "§4.5",
            "The graphs have 25, 18 and 12 communities: largest gap",
            "none (to 10%)",
            between(0, CLOSE, _exact(counts)),
            ".0%",
        ),
        Claim("§4.1", "The share of edges between communities at μ 0.3", "0.3", about(0.3, _exact(mixing))),
        Claim(
            "Table 4",
            "The real networks' statistics: largest gap",
            "none (to 10%)",
            between(0, CLOSE, _exact(gaps.max(axis=None))),
            ".1%",
        ),
    ]


def real_network_claims(summary: pd.DataFrame) -> list[Claim]:
    """Section 5.4, on the paper's three networks."""
    summary = stats.at_default_p(summary)
    setting, networks = ["network", "sigma_c"], ("wiki", "bitcoin", "facebook")

    def ours(measure: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        table = _each(lambda score: measure(stats.edited(summary), score, setting))
        return table[table.index.isin(networks, level="network")]

    lead, gain = ours(stats.difference), ours(stats.relative_gain)
    original = gain.index.get_level_values("sigma_c").isna()
    overall = gain[~original].groupby(["score", "network"]).median()

    def excess(high: pd.DataFrame, low: pd.DataFrame) -> pd.DataFrame:
        return high.groupby("score").max() - low.groupby("score").max()

    wiki, bitcoin, facebook = (_at(overall, network=network) for network in networks)
    facebook_original = _at(gain[original], score="m1", network="facebook")
    return [
        Claim("§5.4", "FCom-DICE beats DICE on the real networks", "consistently", always(lead)),
        *_median_claims(gain, "on the real networks"),
        Claim(
            "Fig. 7",
            "The gain is larger at high σc than at low",
            "all three",
            always(_ends(gain[~original], "sigma_c")),
        ),
        Claim(
            "Fig. 7",
            "The median gain at σc 0.01",
            "little (to 10%)",
            between(-inf, 0.1, _at(gain, sigma_c=0.01).median()),
            ".0%",
        ),
        Claim(
            "Fig. 7",
            "Wiki gains most, then Bitcoin, then Facebook",
            "both scores",
            always(pd.concat([excess(wiki, bitcoin), excess(bitcoin, facebook)])),
        ),
        Claim(
            "Fig. 7",
            "Facebook's M1 gain is higher with original features than with Gaussian ones",
            "considerably",
            always(excess(facebook_original, facebook)),
        ),
        Claim(
            "Fig. 7",
            "FCom-DICE beats DICE on Bitcoin's original features",
            "shown",
            always(_at(lead[lead.index.get_level_values("sigma_c").isna()], network="bitcoin")),
        ),
    ]


def _median_claims(gain: pd.DataFrame, where: str) -> list[Claim]:
    return [
        Claim(
            "Abstract",
            f"The median {s.upper()} gain {where}",
            "20% to 45%",
            between(0.2, 0.45, _at(gain, score=s).median()),
            ".0%",
        )
        for s in HIDING
    ]


def _each(measure: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat({score: measure(score) for score in HIDING}, names=["score"])


def _exact(value: float) -> pd.Series:
    return pd.Series([value, value])


def _at(table: pd.DataFrame, **levels: Any) -> pd.DataFrame:
    """The rows at these levels; none, if the run lacks one of them."""
    for name, wanted in levels.items():
        values: Sequence = wanted if isinstance(wanted, tuple) else [wanted]
        found = table.index.get_level_values(name)
        table = table[found.isin(values) & (set(values) <= set(found))]
    return table


def _along(table: pd.DataFrame, factor: str) -> Any:
    """The table's rows in groups that differ only in one factor, which ascends within each."""
    others = [name for name in table.index.names if name != factor]
    return table.sort_index().groupby(others or (lambda _: 0), dropna=False)


def _steps(table: pd.DataFrame, factor: str) -> pd.DataFrame:
    """The change from each level of a factor to the next."""
    return _along(table, factor).diff()


def _ends(table: pd.DataFrame, factor: str) -> pd.DataFrame:
    """The change from a factor's lowest level to its highest."""
    groups = _along(table, factor)
    return (groups.last() - groups.first())[groups.size() > 1]


def _peak(table: pd.DataFrame, factor: str) -> pd.Series:
    """The level at which a quantity is highest, as the median over other settings. It needs the paper's levels."""
    table = _at(table, **{factor: MU if factor == "mu" else SIGMA_C}).fillna(-inf)
    peaks = [rows.index.get_level_values(factor)[rows.to_numpy().argmax(axis=0)] for _, rows in _along(table, factor)]
    return pd.DataFrame(peaks).median()
