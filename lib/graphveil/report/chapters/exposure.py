"""Every method against every adversary."""

from typing import Any

import altair as alt
import pandas as pd

from graphveil.detection import DETECTORS
from graphveil.report import charts, views
from graphveil.report import statistics as stats
from graphveil.report.chapter import Chapter, Source, recorded_run, results_of
from graphveil.report.notebook import at_hand
from graphveil.report.words import MISSING, interval, listed, name, number
from graphveil.studies.exposure import ExposurePlan
from graphveil.studies.limits import STANDARD, VARIANTS
from graphveil.studies.trials import CLEAN

_TRIAL = [*stats.COMMUNITY, "sigma_c", "part", "variant", "method", "budget", "run_seed"]
_DISAGREES_FROM = 0.1  # The mean gap in exposure between two runs of the same trials.


def run(plan: ExposurePlan) -> Chapter:
    """Run the plan on the networks that are at hand, and say how it compares with the recorded run."""
    if plan.networks:
        plan = plan.but(networks=at_hand(plan.networks))
    build, past = results_of(plan.model_dump()), recorded_run("exposure").summary
    numeric = dict.fromkeys(("mu", "sigma_c", "min_community", "graph_seed"), float)
    shared = build.astype(numeric).merge(past.astype(numeric), on=_TRIAL)
    gap = (shared["exposure_x"] - shared["exposure_y"]).abs().mean()
    text = f"This build has {len(build):,} trials, and the recorded run {len(past):,}. "
    if len(shared):
        text += f"In the {len(shared):,} that both ran, exposure differs by {gap:.3f} on average"
        text += ": the recorded run no longer matches the code." if gap > _DISAGREES_FROM else ", so the two agree."
    else:
        text += "They have no trial in common, so they are not compared."
    views.note(text, warning=bool(gap > _DISAGREES_FROM))
    return Chapter(Source(build, len(build)), Source(past, len(past)), recorded_first=True)


def part(chapter: Chapter, which: str) -> Chapter:
    build, past = (run.data[run.data["part"] == which] for run in (chapter.build, chapter.recorded))
    return Chapter(Source(build, len(build)), Source(past, len(past)), chapter.recorded_first)


def screen_by_budget(trials: pd.DataFrame) -> Any:
    table = stats.means(_from_zero(trials), ["method", "budget"], ("exposure", "m1", "m2", "ecs_outside"))
    return charts.lines(table, "budget", "Mean score", color="method")


def screen_table(trials: pd.DataFrame) -> pd.DataFrame:
    edited = stats.edited(trials)
    means = edited.groupby("method", sort=False)[["m1", "m2", "deception", "ecs_outside", "feature_rows"]].mean()
    exposure = edited.pivot_table("exposure", "method", "budget").rename(columns="Exposure at {:.0%}".format)
    table = means.join(exposure).rename(index=name, columns=name).map(number)
    return table.T.reset_index(names="Mean").rename_axis(columns=None)


def adversary_grid(trials: pd.DataFrame) -> Any:
    shown = trials[trials["budget"].isin([0, trials["budget"].max()])]
    scores = ["exposure", *(key for key in DETECTORS if key in shown), "chance"]
    table = stats.means(shown, ["network", "method"], scores).dropna(subset="value")
    table = table.assign(
        panel=table["network"].map(name),
        method_label=table["method"].map(name),
        score_label=table["score"].map(name),
        estimate=[interval(row, ".2f") for row in table.to_dict("records")],
    )
    base = alt.Chart(width=33 * table["method"].nunique(), height=alt.Step(18)).encode(
        alt.X("method_label:N", title=None, sort=[name(key) for key in shown["method"].unique()]).axis(labelAngle=-40),
        alt.Y("score_label:N", title=None, sort=[name(key) for key in scores]),
        tooltip=[alt.Tooltip("estimate:N", title="F1 (95% interval)"), alt.Tooltip("trials:Q", title="Trials")],
    )
    fill = alt.Color("value:Q", legend=None).scale(scheme=charts.SCHEME, domain=[0, 1])
    ink = alt.when("datum.value < 0.6").then(alt.value("white")).otherwise(alt.value("black"))
    text = base.mark_text(fontSize=10).encode(text=alt.Text("value:Q", format=".2f"), color=ink)
    panels = alt.Facet("panel:N", title=None, sort=[name(key) for key in shown["network"].unique()])
    return (
        alt.layer(base.mark_rect().encode(fill), text, data=table)
        .facet(panels, columns=2)
        .resolve_axis(x="independent")
    )


def audit_by_budget(trials: pd.DataFrame) -> Any:
    table = stats.means(_from_zero(trials), ["network", "method", "budget"], ["exposure"])
    table = table.sort_values("method", kind="stable")  # For the same colours as in the screen.
    return charts.lines(table, "budget", "Mean exposure", color="method", panel="network")


def cost(trials: pd.DataFrame) -> Any:
    top = trials[trials["budget"] == trials["budget"].max()].eval("row_share = feature_rows / size")
    top = top[top.groupby("network")["method"].transform("nunique") == top["method"].nunique()]
    scores = ("exposure", "row_share", "degree_shift", "modularity_change", "ecs_outside")
    return charts.dots(stats.means(top, ["method"], scores), "method", "Mean at the largest budget")


def limits(trials: pd.DataFrame) -> Any:
    table = stats.means(trials, ["variant", "method"], ["exposure"])
    table = table.sort_values("variant", key=lambda names: names.map((STANDARD, *VARIANTS).index), kind="stable")
    return charts.dots(table, "variant", "Mean exposure", color="method", style=".2f")


def numbers(trials: pd.DataFrame) -> dict[str, str]:
    """What the prose quotes. A figure for a method or variant that was not run is n/a."""
    screen, audit, varied = (trials[trials["part"] == which] for which in ("screen", "audit", "limits"))

    def mean(rows: pd.DataFrame, score: str = "exposure", **where: Any) -> float:
        return float(rows.loc[(rows[list(where)] == pd.Series(where)).all(axis=1), score].mean())

    low, high = stats.edited(audit)["budget"].agg(["min", "max"])
    texts = {
        "low": number(low, ".0%"),
        "high": number(high, ".0%"),
        "failed": f"{(audit['failed'] > 0).sum()} of {len(audit)}",
    }
    for method in ("fcom_dice", "disperse", "disperse_wide"):
        texts[f"screen_{method}"] = number(mean(screen, method=method, budget=screen["budget"].max()), ".2f")
        texts[f"audit_{method}"] = number(mean(audit, method=method, budget=high, network="lfr"), ".2f")
        for score in ("m1", "m2"):
            texts[f"{score}_{method}"] = _times_fcom_dice(stats.edited(screen), method, score)
    texts["mismatch_low"] = number(mean(audit, "mismatch", method="disperse", budget=low, network="lfr"), ".2f")
    texts["mismatch_high"] = number(mean(audit, "mismatch", method="disperse", budget=high, network="lfr"), ".2f")
    texts |= {"screen_above": _above_baselines(screen), "audit_above": _above_baselines(audit)}
    for variant in (STANDARD, *VARIANTS):
        texts[variant] = number(mean(varied, method="disperse", variant=variant), ".2f")
    best = audit[audit["budget"] == low].groupby(["network", "method"])["exposure"].mean().groupby("network").min()
    return texts | {"best_low": listed([f"{value:.2f} on {name(network)}" for network, value in best.items()])}


def _times_fcom_dice(trials: pd.DataFrame, method: str, score: str) -> str:
    means = stats.draws(trials, score, ["method"])
    if not {method, "fcom_dice"} <= set(means.index):
        return MISSING
    return interval(stats.estimate(means.loc[[method]] / means.loc["fcom_dice"]).iloc[0], ".1f")


def _above_baselines(trials: pd.DataFrame) -> str:
    """Where disperse's mean exposure is higher than DICE's or FCom-DICE's, and by how much."""
    means = stats.edited(trials).pivot_table("exposure", ["network", "budget"], "method")
    means = means.reindex(columns=["disperse", "dice", "fcom_dice"])
    gaps = (means["disperse"] - means[["dice", "fcom_dice"]].min(axis=1)).dropna()
    above = [f"by {gap:.3f} on {name(net)} at {budget:.0%}" for (net, budget), gap in gaps[gaps > 0].items()]
    return f"{len(above) or 'none'} of {len(gaps)} settings" + (f": {listed(above)}" if above else "")


def _from_zero(trials: pd.DataFrame) -> pd.DataFrame:
    """The unedited trials as budget 0 of each method that ran on their network."""
    clean, edited = trials[trials["method"] == CLEAN], stats.edited(trials)
    return pd.concat([clean.drop(columns="method").merge(edited[["network", "method"]].drop_duplicates()), edited])
