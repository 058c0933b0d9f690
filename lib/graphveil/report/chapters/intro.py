"""The front page: headline numbers, and one community under concealment."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import graphveil as gv
from graphveil.hiding import METHODS
from graphveil.report import charts, views
from graphveil.report import statistics as stats
from graphveil.report.chapter import quote, recorded_run
from graphveil.report.chapters import fcom_dice
from graphveil.report.words import name

_BUDGETS, _METHODS = (0, 0.25, 0.5, 0.75, 1), ("dice", "fcom_dice")
_TOGETHER, _ELSEWHERE = "Member, still with the group", "Member, placed elsewhere"


def quote_headlines() -> None:
    grid, summary = recorded_run("dice_study").stamp, recorded_run("fcom_dice").summary
    by_method = stats.edited(summary).groupby("method")
    texts = {
        "trials": f"{grid['computed'] / 1e6:.1f} million",
        "fcom_trials": f"{by_method['trials'].sum()['fcom_dice'] / 1e6:.1f} million",
        "minutes": f"{grid['seconds'] / 60:.0f}",
        "clean": f"{summary.loc[summary['budget'] == 0, 'm2'].mean():.0%}",
    }
    texts |= {str(method): f"{mean:.0%}" for method, mean in by_method["m2"].mean().items()}
    quote(texts | fcom_dice.numbers(summary))


def show_concealment() -> None:
    """The community of median size in the paper's graph at μ 0.1 and σc 1, with seed 0 throughout."""
    graph = gv.paper_lfr(mu=0.1)
    sizes = np.bincount(graph.membership)
    target = graph.members(np.argsort(sizes, kind="stable")[len(sizes) // 2])
    states = [(method, budget) for method in _METHODS for budget in _BUDGETS]
    edits = [METHODS[method](graph, target, budget, seed=0) for method, budget in states]
    labels = gv.DMoN(len(sizes)).detect([graph.apply(each) for each in edits], seed=[0] * len(edits))
    marks = pd.concat(
        _marks(graph, target, each, found).assign(method=name(method), budget=budget)
        for (method, budget), each, found in zip(states, edits, labels, strict=True)
    )
    views.show("concealment", {f"This build: {len(states)} trials": _picture(marks)})


def _marks(graph: gv.Graph, target: np.ndarray, edits: gv.Edits, labels: np.ndarray) -> pd.DataFrame:
    """Members lie on a spiral. Each outsider is drawn at its community's place on a ring."""
    own, count = graph.membership[target[0]], len(graph.labels) - 1
    place = np.exp(2j * np.pi * (graph.membership - (graph.membership > own)) / count)
    turns = np.arange(len(target))
    place[target] = 0.56 * np.sqrt((turns + 0.5) / len(target)) * np.exp(1j * turns * np.pi * (3 - np.sqrt(5)))
    place = place.round(2)

    def rows(kind: Any, start: np.ndarray, end: np.ndarray) -> pd.DataFrame:
        ends = {"x": place[start].real, "y": place[start].imag, "x2": place[end].real, "y2": place[end].imag}
        return pd.DataFrame({"kind": kind} | ends).drop_duplicates()

    edges, others = graph.apply(edits).edges, np.flatnonzero(graph.membership != own)
    together = labels[target] == np.bincount(labels[target]).argmax()
    verdict = f"{together.sum()} of {len(target)} members found together"
    scores = f"M1 {gv.m1(labels, target):.3f}, M2 {gv.m2(labels, target):.2f}"
    cost = f"{len(edits)} edges and {len(edits.rewritten[0])} feature rows changed"
    return pd.concat(
        [
            rows("Internal edge", *edges[np.isin(edges, target).all(axis=1)].T),
            rows("Added edge", *edits.added.T),
            rows("Other community", others, others),
            rows(np.where(together, _TOGETHER, _ELSEWHERE), target, target),
            pd.DataFrame({"kind": "Result", "result": [f"{verdict} ({scores})", cost], "x": 0, "y": [1.3, 1.18]}),
        ]
    )


def _picture(marks: pd.DataFrame) -> Any:
    slider = alt.binding_range(min=0, max=1, step=_BUDGETS[1], name="Budget ")
    radio = alt.binding_radio(options=[name(method) for method in _METHODS], name="Method ")
    budget, method = alt.param("budget", 0.5, slider), alt.param("method", name("fcom_dice"), radio)
    base = alt.Chart().encode(
        alt.X("x:Q", axis=None).scale(domain=[-1.2, 1.2], nice=False),
        alt.Y("y:Q", axis=None).scale(domain=[-1.1, 1.38], nice=False),
    )
    kinds = [_TOGETHER, _ELSEWHERE, "Other community"]
    legend = alt.Legend(title=None, orient="bottom", direction="vertical", labelLimit=200)
    nodes = base.mark_point(filled=True, opacity=1, stroke="white", aria=False).encode(
        alt.Color("kind:N", legend=legend).scale(domain=kinds, range=[charts.DARK, charts.GREEN, charts.GREY]),
        alt.Shape("kind:N", legend=legend).scale(domain=kinds, range=["circle", "diamond", "circle"]),
        size=alt.when(kind=kinds[2]).then(alt.value(420)).otherwise(alt.value(130)),
    )
    links = ["Internal edge", "Added edge"]
    stroke = alt.Stroke("kind:N", legend=legend).scale(domain=links, range=[charts.DARK + "30", charts.BLUE + "a0"])
    edges = base.mark_rule(aria=False).encode(stroke, x2="x2:Q", y2="y2:Q")
    return (
        alt.layer(
            edges.transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=links)),
            nodes.transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=kinds)),
            base.mark_text(fontSize=13).encode(text="result:N").transform_filter(kind="Result"),
            data=marks,
            width=400,
            height=410,
        )
        .add_params(budget, method)
        .transform_filter((alt.datum.budget == budget) & (alt.datum.method == method))
    )
