"""The poster: accuracy-neutral edges, Metattack and the primed attack."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from graphveil.datasets.networks import CITATIONS, downloaded
from graphveil.report import charts, verdicts, views
from graphveil.report.chapter import DISAGREES_FROM, Chapter, Source, recorded_run, results_of
from graphveil.report.chapters import poster, poster_claims
from graphveil.report.chapters.claims import claims_table
from graphveil.report.chapters.poster import CURVE, experiment, last, over_seeds
from graphveil.report.statistics import estimate
from graphveil.report.words import MISSING, interval, listed, name
from graphveil.stealth import POSTER_RATE
from graphveil.studies.poster.plan import StealthPlan

VARIANTS = {
    "none": "Any pair",
    "classification": "Classification",
    "degree": "Degree threshold",
    "metattack": "Metattack-based",
    "gcn": "GCN",
    "gat": "GAT",
    "graphsage": "GraphSAGE",
    "graphsaint": "GraphSAINT",
    "gcn_jaccard": "GCN-Jaccard",
    "chebnet": "ChebNet",
    "covert": "Covert phase",
    "triadic": "Closed triangles",
    "random": "Random edges",
}
CHANGES = ("frozen_change", "retrained_change", "changed")
_MOST_POINTS = 40  # Of a curve with one for every edit.


def run(plan: StealthPlan) -> Chapter:
    """Run the plan on those of its networks that are at hand, or else on an LFR graph. A note says which."""
    absent = [each for each in plan.networks if each in CITATIONS and each not in downloaded(CITATIONS)]
    plan = plan.but(networks=[each for each in plan.networks if each not in absent] or "lfr")
    past, table = recorded_run("stealth"), results_of(plan.model_dump())
    note = f"This build has {_extent(table)}, and the recorded run {_extent(past.summary)}. "
    if absent:
        note += f"The data folder lacks {_names(absent)}: run “graphveil data {' '.join(absent)}” and build again. "
    alike = all(getattr(plan, key) == past.stamp["parameters"][key] for key in ("epochs", "degree_gap"))
    errors = poster.disagreement(table, past.summary) if alike else float("nan")
    if pd.isna(errors):
        note += "The two have no settings in common, so they are not compared."
    else:
        note += f"Where they overlap, their mean accuracies are up to {errors:.1f} standard errors apart, so "
        note += "the two agree." if errors < DISAGREES_FROM else "the recorded run no longer matches the code."
    views.note(note, warning=errors >= DISAGREES_FROM)
    build, recorded = (Source(side, side.groupby(["network", "seed"]).ngroups) for side in (table, past.summary))
    return Chapter(build, recorded, recorded_first=True)


def density_by_rate(table: pd.DataFrame) -> Any:
    return _curves(experiment(table, "density"), CHANGES, "density")


def attempts_by_rate(table: pd.DataFrame) -> Any:
    return _curves(_posters_rates(table), ("attempts", "miss_rate"), "heuristic")


def heuristics(table: pd.DataFrame) -> pd.DataFrame:
    rows = last(_posters_rates(table))
    styles = {"miss_rate": ".1f", "frozen_change": ".1f", "retrained_change": ".1f", "changed": ".0f"}
    columns = {"Rate reached (%)": rows.groupby(CURVE, sort=False)["reached"].mean().map("{:.0f}".format)}
    return _table(columns | {name(key): _texts(rows, key, style) for key, style in styles.items()}, "Heuristic")


def misses_at_high_rates(table: pd.DataFrame) -> Any:
    return _curves(poster.greedy(table), ["recent_miss_rate"], "heuristic")


def straightness(table: pd.DataFrame) -> pd.DataFrame:
    ends = poster.straight_until(table)
    columns = {"Tried up to": ends["tried"], "Off the line from": ends["bends"]}
    return _table({key: rates.map(_per_cent) for key, rates in columns.items()}, "Heuristic")


def metattack_by_rate(table: pd.DataFrame) -> Any:
    return _curves(experiment(table, "metattack"), ("frozen", "retrained", "changed", "changed_retrained"), "victim")


def misses_and_robustness(table: pd.DataFrame) -> Any:
    shown = _tidy(poster.robustness(table), ("miss_rate", "frozen_loss", "retrained_loss"), [], "victim")
    return charts.dots(shown, "victim", "Mean over seeds", color="network", style=".1f")


def bound_and_change(table: pd.DataFrame) -> Any:
    rows = experiment(table, "lipschitz").rename(columns={"poster": "poster_bound", "guaranteed": "guaranteed_bound"})
    shown = _tidy(rows.rename(columns={"measured": "moved"}), ("moved", "poster_bound", "guaranteed_bound"), ["rate"])
    return charts.lines(shown.drop(columns="variant"), "reached", "Frobenius norm", color="network")


def primed_edit_by_edit(table: pd.DataFrame) -> Any:
    rows = experiment(table, "primed")
    stride = rows.groupby("network")["edits"].transform("max") // _MOST_POINTS + 1
    rows = rows[(rows["edits"] % stride == 0) | rows["retrained"].notna()]
    shares = rows["variant"].astype(float).map("{:.0%}".format).replace("0%", "None: plain Metattack")
    shown = _tidy(rows.assign(variant=shares), CHANGES, ["edits"], "covert_share")
    return _lines(shown, "edits", "covert_share")


def primed_outcomes(table: pd.DataFrame) -> pd.DataFrame:
    rows = last(experiment(table, "primed"))
    rows = rows.assign(variant=rows["variant"].astype(float).map("{:.0%}".format))
    spent = (rows["covert"] / rows["edits"]).groupby([rows[key] for key in CURVE], sort=False).mean()
    columns = {name(key): _texts(rows, key, ".0f" if key == "changed" else ".1f") for key in CHANGES}
    return _table({"Share reached": (100 * spent).map(_per_cent)} | columns, "Covert share")


def monitors_by_edits(table: pd.DataFrame) -> Any:
    return _curves(experiment(table, "monitor"), list(poster.MONITORS), "growth")


def alarms(table: pd.DataFrame) -> pd.DataFrame | str:
    if table["seed"].nunique() < 2:
        return "Telling the covert phase from a control takes two seeds or more."
    found = {control: poster.alarms(table, control) for control in ("triadic", "random")}
    shares = 100 * pd.concat(found, names=["variant"]).swaplevel().loc[table["network"].unique()]
    return _table({name(key): shares[key].map(_per_cent) for key in shares}, "Told from")


def claims(table: pd.DataFrame) -> pd.DataFrame:
    return claims_table(poster_claims.claims(table))


def numbers(table: pd.DataFrame) -> dict[str, str]:
    """Texts of the form "x on Cora and y on CiteSeer"."""
    ends, attacked = last(_posters_rates(table)), last(experiment(table, "metattack"))
    covert, density = last(experiment(table, "monitor")), last(experiment(table, "density"))
    misses = ends.groupby(CURVE, sort=False)["miss_rate"].mean().dropna().groupby("network", sort=False).idxmin()
    losses = attacked.groupby(CURVE, sort=False)["retrained_change"].mean().groupby("network", sort=False).idxmax()
    bounds = experiment(table, "lipschitz")
    texts = {
        "density_frozen": _quoted(density, table["variant"].iloc[0], "frozen_change"),
        "fewest_misses": listed([f"“{VARIANTS[variant]}” on {name(network)}" for network, variant in misses]),
        "sturdiest": listed([f"{VARIANTS[variant]} on {name(network)}" for network, variant in losses]),
        "any_changed": _quoted(ends, "none", "changed"),
        "any_retrained": _quoted(ends, "none", "retrained_change"),
        "gcn_frozen": _quoted(attacked, "gcn", "frozen_change"),
        "gcn_retrained": _quoted(attacked, "gcn", "retrained_change"),
        "covert_changed": _quoted(covert, "covert", "changed"),
        "covert_retrained": _quoted(covert, "covert", "retrained_change"),
        "tally": verdicts.tally(poster_claims.claims(table)),
    }
    for bound in ("poster", "guaranteed"):
        slack = bounds[bound] / bounds["measured"]
        texts[f"{bound}_slack"] = f"{slack.min():,.0f} to {slack.max():,.0f}"
    for loss in ("frozen", "retrained"):
        texts[f"rho_{loss}"] = _on_networks(poster.rank_correlation(table, f"{loss}_loss").clip(-1, 1), ".2f")
    return texts


def _posters_rates(table: pd.DataFrame) -> pd.DataFrame:
    return poster.greedy(table).query(f"rate <= {POSTER_RATE}")


def _tidy(rows: pd.DataFrame, scores: Sequence[str], along: list[str], variant: str = "variant") -> pd.DataFrame:
    by = [*CURVE, *along]
    groups = rows.groupby(by, sort=False)
    parts = {
        score: estimate(over_seeds(rows, score, by)).join(groups[score].count().rename("trials")) for score in scores
    }
    table = pd.concat(parts, names=["score"]).reset_index()
    if "rate" in along:  # Candidates may run out short of the rate that was asked for.
        table = table.join(groups["reached"].mean(), on=by).drop(columns="rate")
    return table.assign(variant=table["variant"].replace(VARIANTS)).rename(columns={"variant": variant})


def _curves(rows: pd.DataFrame, scores: Sequence[str], color: str) -> Any:
    return _lines(_tidy(rows, scores, ["rate"], color), "reached", color)


def _lines(shown: pd.DataFrame, x: str, color: str) -> Any:
    if shown["network"].nunique() > 1:
        return charts.lines(shown, x, "Mean over seeds", color, "network")
    return charts.lines(shown, x, f"Mean on {name(shown['network'].iloc[0])}", color)


def _texts(rows: pd.DataFrame, value: str, style: str) -> pd.Series:
    table = estimate(over_seeds(rows, value, CURVE))
    return pd.Series([interval(row, style) for _, row in table.iterrows()], table.index)


def _table(columns: dict[str, pd.Series], variant: str) -> pd.DataFrame:
    table = pd.concat(columns, axis=1).rename(index=name, level=0).rename(index=VARIANTS, level=1)
    return table.reset_index(names=["Network", variant])


def _quoted(rows: pd.DataFrame, variant: str, value: str) -> str:
    style, unit = ("+.1f", " points") if value.endswith("_change") else (".0f", "")
    return _on_networks(over_seeds(rows[rows["variant"] == variant], value, ["network"]), style, unit)


def _on_networks(draws: pd.DataFrame, style: str, unit: str = "") -> str:
    texts = [f"{interval(row, style)}{unit} on {name(network)}" for network, row in estimate(draws).iterrows()]
    return listed(texts) or MISSING


def _per_cent(value: float) -> str:
    return "never" if pd.isna(value) else f"{value:.0f}%"


def _extent(table: pd.DataFrame) -> str:
    seeds = table["seed"].nunique()
    return f"{seeds} seed{'s' * (seeds > 1)} on {_names(list(table['network'].unique()))}"


def _names(keys: list[str]) -> str:
    return listed([name(key) for key in keys])
