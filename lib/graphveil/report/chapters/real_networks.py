"""The two methods on real networks."""

from typing import Any

import pandas as pd

from graphveil.datasets import networks
from graphveil.report import charts, views
from graphveil.report import statistics as stats
from graphveil.report.chapter import recorded_run, results_of
from graphveil.report.chapters.fcom_dice import median_gain
from graphveil.report.statistics import HIDING
from graphveil.report.words import interval, listed, name, number
from graphveil.studies.plan import Plan

SETTING = ["network", "sigma_c"]
_STATISTICS = {
    "nodes": ("Nodes", ",.0f"),
    "edges": ("Edges", ",.0f"),
    "density": ("Density", ".4f"),
    "original_features": ("Original features", ",.0f"),
    "provided_labels": ("Provided labels", ".0f"),
    "provided_modularity": ("Modularity of the provided labels", ".3f"),
    "communities": ("Consensus communities", ".0f"),
    "possible_targets": ("Those with two nodes or more", ".0f"),
    "consensus_modularity": ("Modularity of the consensus", ".3f"),
}


def available(plan: Plan) -> Plan:
    """The plan on those of its networks that are at hand, or else on NetworkX's. A note on the page says which."""
    if not plan.networks:
        raise ValueError(f"networks cannot be empty in this chapter: choose from {', '.join(networks.NETWORKS)}")
    absent = [each for each in plan.networks if each in networks.DATASETS and each not in networks.downloaded()]
    used = [each for each in plan.networks if each not in absent] or list(networks.BUILT_IN)
    note = f"This build uses {_names(used)}"
    note += ", from NetworkX." if set(used) <= set(networks.BUILT_IN) else "."
    if absent:
        note += f" The data folder lacks {_names(absent)}: run “make data”, or set GRAPHVEIL_DATA, and build again."
    bare = [each for each in used if networks.as_provided(each).features is None]
    if bare and "original" in plan.sigma_c:
        note += f" There are no original features for {_names(bare)}."
    views.note(note)
    return plan.but(networks=used)


def measure_networks(plan: Plan) -> pd.DataFrame:
    return results_of({"study": "network_statistics", "networks": plan.networks})


def show_statistics(plan: Plan) -> None:
    runs = {"This build": measure_networks(plan), "Recorded run": recorded_run("network_statistics").summary}
    tables = {label: _statistics_table(table) for label, table in runs.items()}
    views.show("networks", tables, "The networks (the paper's Table 4)")


def _statistics_table(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Statistic": label} | {name(row["network"]): number(row[key], style) for row in table.to_dict("records")}
        for key, (label, style) in _STATISTICS.items()
    )


def clean_detector(summary: pd.DataFrame) -> Any:
    table = stats.means(summary[(summary["budget"] == 0) & (summary["method"] == "dice")], SETTING, ("ecs", "clusters"))
    return charts.lines(table, "sigma_c", "Mean at budget 0", color="network", even_x=True)


def relative_gain(summary: pd.DataFrame) -> Any:
    table = stats.tidy(stats.edited(summary), lambda score: stats.relative_gain(summary, score, SETTING), HIDING)
    return charts.heatmaps([(table, "network", "sigma_c")], ".0%", skewed=True)


def methods_by_budget(summary: pd.DataFrame) -> Any:
    table = stats.means(summary, ["network", "method", "budget"])
    return charts.lines(table, "budget", "Mean score", color="method", panel="network")


def numbers(summary: pd.DataFrame) -> dict[str, str]:
    lead = stats.estimate(stats.difference(stats.edited(summary), "m2", ["network"]))
    texts = {"lead": listed([f"{interval(row, '.2f')} on {name(network)}" for network, row in lead.iterrows()])}
    for score in HIDING:
        texts[f"median_{score}"] = interval(stats.estimate(median_gain(summary, score, SETTING)).iloc[0], ".0%")
    return texts


def _names(keys: list[str]) -> str:
    return listed([name(key) for key in keys])
