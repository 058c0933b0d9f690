"""A verdict on each claim, and the questions that the paper leaves open. A run here is several named summaries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from graphveil.datasets.networks import DATASETS
from graphveil.report import charts, verdicts, views
from graphveil.report import statistics as stats
from graphveil.report.chapter import (
    Chapter,
    Source,
    check,
    recorded_run,
    results_of,
    summary_of,
    trial_count,
    with_baseline,
)
from graphveil.report.chapters import hidability, paper_claims, real_networks
from graphveil.report.chapters.claims import Claim, Verdict, claims_table
from graphveil.report.chapters.paper_claims import HIDING
from graphveil.report.words import interval, listed, name
from graphveil.studies import structure
from graphveil.studies.plan import Plan

BOTH, HALVES = ["dice", "fcom_dice"], ["fcom_edges", "fcom_features"]
VARIANTS = {"printed": "Printed setup", "fresh_seeds": "Fresh seeds"}
WAYS: dict[str, tuple[Any, Any]] = {
    "Their join, split by row": ("authors", "row"),
    "Correct join, split by row": ("correct", "row"),
    "Correct join, split by community": ("correct", "community"),
}
THEIRS, _, OURS = WAYS


@dataclass
class Runs:
    """Summaries by the names of the recorded runs."""

    summaries: dict[str, pd.DataFrame]

    @cached_property
    def analyses(self) -> dict[str, hidability.Analysis]:
        return {way: hidability.analyse(self.summaries["dice_study"], *options) for way, options in WAYS.items()}

    @cached_property
    def conclusions(self) -> dict[str, list[Claim]]:
        """The claims about the two methods on LFR graphs, as published and under each variant."""
        sources = {"Published": ("dice_study", "fcom_dice")} | {label: (key, key) for key, label in VARIANTS.items()}
        return {
            label: paper_claims.dice_claims(self.summaries[dice]) + paper_claims.fcom_dice_claims(self.summaries[both])
            for label, (dice, both) in sources.items()
        }

    @cached_property
    def claims(self) -> list[Claim]:
        return [
            *self.conclusions["Published"],
            *paper_claims.reproduction_claims(self.analyses[THEIRS].forests),
            *paper_claims.ranking_claims(self.analyses[OURS].forests),
            *paper_claims.graph_claims(self.summaries["network_statistics"]),
            *paper_claims.real_network_claims(self.summaries["real_networks"]),
        ]


def run(plan: Plan) -> Chapter:
    """Derive each experiment from the chapter's one plan, run it, and compare it with its recorded run."""
    lfr = with_baseline(plan.but(networks=[], methods=BOTH))
    half = lfr.but(p=0.5)
    fresh = {key: (getattr(plan, key) or 0) + 1 for key in ("graph_seed", "feature_seed")}
    real = real_networks.available(half.but(networks=plan.networks or list(DATASETS), sigma_c=[1, "original"]))
    plans = {
        "dice_study": lfr.but(methods="dice"),
        "fcom_dice": half,
        "printed": half.but(setup="printed"),
        "fresh_seeds": half.but(**fresh),
        "ablation": half.but(methods=BOTH + HALVES),
        "real_networks": real,
        "renumbering": real.but(sigma_c=1, methods=[*BOTH, "renumbered"], budgets=[0, 0.01], repeats=1),
    }
    build = {key: summary_of(each) for key, each in plans.items()}
    for key, each in plans.items():
        sentence, disagrees = check(build[key], each, recorded_run(key))
        if disagrees:
            views.note(f"The run {key}. {sentence}", warning=True)

    nearest = min(map(float, half.sigma_c), key=lambda sigma_c: abs(sigma_c - 1))
    build["structure"] = results_of(half.but(sigma_c=nearest, repeats=1).model_dump() | {"study": "structure"})
    build["network_statistics"] = real_networks.measure_networks(real)
    recorded = {key: recorded_run(key).summary for key in [*build, "stealth"]}
    ours, theirs = (
        Source(Runs(side), trial_count(pd.concat(side[key] for key in plans))) for side in (build, recorded)
    )
    return Chapter(ours, theirs, recorded_first=True)


def part(chapter: Chapter, key: str) -> Chapter:
    return chapter.through(lambda runs: runs.summaries[key])


def counting(chapter: Chapter, key: str) -> Chapter:
    """The chapter, labelled with the trials of the one run that a figure mainly rests on."""
    build, recorded = (Source(runs, trial_count(runs.summaries[key])) for runs, _ in (chapter.build, chapter.recorded))
    return Chapter(build, recorded, recorded_first=True)


def claims(runs: Runs) -> pd.DataFrame:
    return claims_table(runs.claims)


def changed_verdicts(runs: Runs) -> pd.DataFrame | str:
    rows = [
        {"Claim": f"{versions[0].statement} ({versions[0].source})"}
        | {label: f"{c.finding.verdict}: {c.ours}" for label, c in zip(runs.conclusions, versions, strict=True)}
        for versions in zip(*runs.conclusions.values(), strict=True)
        if len({claim.finding.verdict for claim in versions} - {Verdict.UNTESTED}) > 1
    ]
    return pd.DataFrame(rows) if rows else "No verdict changes."


def methods_by_setup(runs: Runs) -> Any:
    keys = {"fcom_dice": "Published"} | VARIANTS
    table = pd.concat(
        stats.means(stats.at_default_p(runs.summaries[key]), ["method", "budget"]).assign(variant=label)
        for key, label in keys.items()
    )
    return charts.lines(table.sort_values("score", kind="stable"), "budget", "Mean score", "method", panel="variant")


def importance_three_ways(runs: Runs) -> Any:
    shares = {
        (score, way): stats.estimate(forest.shares)
        for way, analysis in runs.analyses.items()
        for score, forest in analysis.forests.items()
    }
    table = pd.concat(shares, names=["score", "analysis"]).reset_index()
    rank = table.groupby("descriptor")["value"].transform("sum")
    table = table.loc[rank.sort_values(ascending=False, kind="stable").index]
    return charts.dots(table, "descriptor", "Share of the importance", color="analysis", style=".0%")


def forests_three_ways(runs: Runs) -> pd.DataFrame:
    return pd.DataFrame(
        {"Analysis": way, "Rows joined to their own graph": f"{analysis.cases['matched'].mean():.0%}"}
        | {
            f"R², {score.upper()}": interval(stats.estimate(f.r2).iloc[0], ".2f")
            for score, f in analysis.forests.items()
        }
        for way, analysis in runs.analyses.items()
    )


def renumbering_control(summary: pd.DataFrame) -> Any:
    arms = summary[(summary["budget"] > 0) | (summary["method"] == "dice")]
    arms = arms.assign(method=arms["method"].where(arms["budget"] > 0, "clean"))
    return charts.dots(stats.means(arms, ["network", "method"], ("ecs", "m2")), "network", "Mean score", "method")


def real_gains(summary: pd.DataFrame) -> pd.DataFrame:
    rows = summary.assign(features=summary["sigma_c"].isna().map({True: "original", False: "Gaussian"}))
    by = ["network", "features"]
    columns = {
        "Clean ECS": stats.draws(rows[rows["budget"] == 0], "ecs", by),
        "Clean M2": stats.draws(rows[rows["budget"] == 0], "m2", by).clip(0, 1),
    } | {f"{score.upper()}, FCom-DICE − DICE": stats.difference(stats.edited(rows), score, by) for score in HIDING}
    table = pd.DataFrame(
        {
            key: stats.estimate(draws).apply(interval, axis=1, style=".3f" if "M1" in key else ".2f")
            for key, draws in columns.items()
        }
    )
    return table.set_axis([f"{name(network)}, {features}" for network, features in table.index]).reset_index(
        names="Features"
    )


def halves_by_budget(summary: pd.DataFrame) -> Any:
    table = stats.means(summary, ["method", "budget"], (*HIDING, "edits", "feature_rows"))
    return charts.lines(table, "budget", "Mean", color="method")


def structure_by_budget(runs: Runs) -> Any:
    measured, swept = runs.summaries["structure"], runs.summaries["fcom_dice"]
    by = ["method", "budget"]
    detector = stats.means(swept[swept["sigma_c"].isin(measured["sigma_c"])], by, ["ecs"])
    return charts.lines(
        pd.concat([stats.means(measured, by, structure.MEASURES), detector]), "budget", "Mean", "method"
    )


def numbers(runs: Runs) -> dict[str, str]:
    published, *variants = runs.conclusions.values()
    texts = {"tally": verdicts.tally(runs.claims), "claims": str(len(runs.claims))}
    for key, variant in zip(VARIANTS, variants, strict=True):
        pairs = [{a.finding.verdict, b.finding.verdict} for a, b in zip(published, variant, strict=True)]
        tested = [pair for pair in pairs if Verdict.UNTESTED not in pair]
        texts[f"trials_{key}"] = f"{trial_count(runs.summaries[key]):,}"
        texts[f"same_{key}"] = f"{sum(len(pair) == 1 for pair in tested)} of {len(tested)}"
    texts["mismatched"] = f"{1 - runs.analyses[THEIRS].cases['matched'].mean():.0%}"
    texts |= hidability.numbers(runs.analyses[OURS])

    control = stats.estimate(stats.draws(runs.summaries["renumbering"], "ecs", ["method", "budget", "network"]))[
        "value"
    ]
    for key, after in (("renumbered", control["renumbered", 0.01]), ("in_step", control["dice", 0.01])):
        texts[key] = listed(
            [f"{control['dice', 0, net]:.2f} to {ecs:.2f} on {name(net)}" for net, ecs in after.items()]
        )

    rise = stats.draws(stats.edited(runs.summaries["ablation"]), "m2", ["method"])
    rise -= stats.draws(runs.summaries["ablation"].query("budget == 0"), "m2", ["method"])
    texts |= {f"rise_{method}": interval(row, ".2f") for method, row in stats.estimate(rise).iterrows()}

    fcom = runs.summaries["structure"].query("method == 'fcom_dice'").groupby("budget")[structure.MEASURES].mean()
    styles = dict(zip(structure.MEASURES, (".0%", ".1%", ".3f", ".2f"), strict=True))
    texts |= {key: format(abs(fcom[key].iloc[-1]), style) for key, style in styles.items()}
    return texts | {"leiden_clean": f"{fcom['leiden_outside'].iloc[0]:.2f}"}
