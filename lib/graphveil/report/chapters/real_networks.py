"""The two methods on real networks."""

from typing import Any

import numpy as np
import pandas as pd

from graphveil.data import networks
from graphveil.measures.scores import modularity
from graphveil.report import charts, views
from graphveil.report.chapters.dice_study import HIDING
from graphveil.report.chapters.fcom_dice import median_gain
from graphveil.report.words import MISSING, interval, listed, name, number
from graphveil.study import statistics as stats
from graphveil.study.plan import Plan

SETTING = ["network", "sigma_c"]


def available(plan: Plan) -> Plan:
    """The plan on those of its networks that are at hand, or else on NetworkX's. A note on the page says which."""
    if not plan.networks:
        raise ValueError(f"networks cannot be empty in this chapter: choose from {', '.join(networks.NETWORKS)}")
    absent = [each for each in plan.networks if each in networks.DATASETS and each not in networks.downloaded()]
    used = [each for each in plan.networks if each not in absent] or list(networks.BUILT_IN)
    note = f"This build uses {_names(used)}"
    note += ", which ship with NetworkX." if set(used) <= set(networks.BUILT_IN) else "."
    if absent:
        note += f" The data folder lacks {_names(absent)}: run “make data”, or set GRAPHVEIL_DATA, and build again."
    bare = [each for each in used if networks.as_provided(each).features is None]
    if bare and "original" in plan.sigma_c:
        note += f" There are no original features for {_names(bare)}."
    views.note(note)
    return plan.but(networks=used)


def show_statistics(plan: Plan) -> None:
    views.show("networks", {"This build": statistics_table(plan.networks)}, "The networks (the paper's Table 4)")


def statistics_table(names: list[str]) -> pd.DataFrame:
    columns = {}
    for each in names:
        provided, graph = networks.as_provided(each), networks.load(each)
        labelled, n = provided.communities is not None, graph.n_nodes
        columns[name(each)] = {
            "Nodes": f"{n:,}",
            "Edges": f"{graph.n_edges:,}",
            "Density": number(2 * graph.n_edges / (n * (n - 1)), ".4f"),
            "Original features": MISSING if graph.features is None else f"{graph.features.shape[1]:,}",
            "Provided labels": len(provided.labels) if labelled else MISSING,
            "Modularity of the provided labels": number(modularity(provided)) if labelled else MISSING,
            "Consensus communities": len(graph.labels),
            "Those with two nodes or more": (np.bincount(graph.membership) > 1).sum(),
            "Modularity of the consensus": number(modularity(graph)),
        }
    return pd.DataFrame(columns).reset_index(names="Statistic")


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
