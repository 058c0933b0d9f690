"""The paper's study on a user's files."""

import pandas as pd

from graphveil.exposure.audit import rank_exposure
from graphveil.measures.scores import modularity
from graphveil.report import views
from graphveil.report.words import name, number
from graphveil.studies.graphs import read_graph
from graphveil.studies.plan import Plan

_MOST_ROWS = 15


def describe(plan: Plan) -> None:
    if not plan.edges:
        raise ValueError("edges cannot be empty in this chapter: name your graph's file")
    graph = read_graph(plan)
    features = "no features" if graph.features is None else f"{graph.features.shape[1]:,} features"
    origin = f"the column {plan.column}" if plan.column and not plan.names_group else "consensus Louvain"
    note = (
        f"{plan.edges} has {graph.n_nodes:,} nodes, {graph.n_edges:,} edges and {features}. Its {len(graph.labels):,} "
        f"communities come from {origin}, and have modularity {number(modularity(graph))}."
    )
    if plan.names_group:
        note += f" Your group of {len(graph.members(0)):,} is community 0, and the only target."
    if graph.features is None and "original" in plan.sigma_c:
        note += " Only synthetic features are tried."
    views.note(note)


def plainly(summary: pd.DataFrame) -> pd.DataFrame:
    """Without the hash that tells networks apart in the store."""
    return summary.assign(network=summary["network"].str.replace(r"^(your network) \w+$", r"\1", regex=True))


def show_exposure(plan: Plan) -> None:
    ranking = rank_exposure(read_graph(plan))
    ranking = ranking.loc[[0]] if plan.names_group else ranking[ranking["size"] > 1].head(_MOST_ROWS)
    table = {
        "Community": ranking.index,
        "Nodes": ranking["size"],
        "Exposure": ranking["exposure"].map(lambda x: number(x, ".2f")),
        "By chance": ranking["chance"].map(lambda x: number(x, ".2f")),
        "Strongest adversary": ranking["strongest"].map(name),
    }
    views.show("exposure", {"This build": pd.DataFrame(table)}, "Exposure before any edit, most exposed first")
