"""From trials to the table of a paper: methods × detectors × graphs, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from graphveil.datasets.networks import NETWORKS
from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
from graphveil.records import Registry
from graphveil.report import statistics
from graphveil.report.words import MISSING, level, name, number
from graphveil.studies.graphs import GRAPH
from graphveil.studies.summary import CELL, SCORES, distinct_cells, summarize
from graphveil.studies.trials import CLEAN

if TYPE_CHECKING:
    import altair as alt

_SETTINGS = [*GRAPH, "p", "budget"]
_SYMBOLS = {"mu": "μ", "sigma_c": "σc", "average_degree": "degree"}
_REGISTRIES: dict[str, Registry] = {"method": METHODS, "detector": DETECTORS}
# What pandas leaves unescaped. A row that began with [ or * would be read as an option of the line break before it.
_IN_LATEX = {"μ": r"$\mu$", "σc": r"$\sigma_c$", "−": "$-$", "\n[": "\n{}[", "\n*": "\n{}*"}
_IN_LATEX |= {symbol: f"${symbol}$" for symbol in "<>|"}


@dataclass(frozen=True, eq=False)
class Tabulation:
    """What :func:`tabulate` found. Printing it shows the table.

    Attributes:
        estimates: a row for each ``setting``, ``method`` and ``detector``, with the mean ``value``, its 95% interval
            ``low`` to ``high``, and the ``trials`` behind it.
        title: what the values are.
        labels: for the columns ``method`` and ``detector``, what a reader calls each name.
    """

    estimates: pd.DataFrame
    title: str
    labels: dict[str, dict[str, str]]

    def table(self, style: str = ".2f") -> pd.DataFrame:
        """Texts such as "0.31 [0.28, 0.35]", with a row for each setting and method and a column for each detector."""

        def cell(row: pd.Series) -> str:
            value, low, high = (number(row[part], style) for part in ("value", "low", "high"))
            return value if MISSING in (low, high) else f"{value} [{low}, {high}]"

        rows = self._labelled()
        texts = rows.assign(text=rows.apply(cell, axis=1)).set_index(["setting", "method", "detector"])["text"]
        table = texts.unstack("detector").reindex(texts.index.droplevel("detector").unique())
        return table[rows["detector"].unique()].fillna(MISSING).rename_axis(index=[None, None], columns=None)

    def to_latex(self, style: str = ".2f") -> str:
        """The table as a ``tabular``, which needs the package booktabs."""
        escaped = self.table(style).style.format(escape="latex")
        escaped = escaped.format_index(escape="latex", axis="index").format_index(escape="latex", axis="columns")
        latex = escaped.to_latex(hrules=True, multirow_align="naive")
        for symbol, command in _IN_LATEX.items():
            latex = latex.replace(symbol, command)
        return latex

    def chart(self) -> "alt.FacetChart":
        """The same numbers as an Altair chart, with a panel for each setting. ``.save("chart.pdf")`` writes it."""
        import altair as alt

        from graphveil.report import marks, theme

        rows = self._labelled()
        colours = theme.method_colours(self.estimates["method"].unique().tolist())
        chart = alt.Chart(rows).encode(
            x=alt.X("value", title=self.title),
            y=alt.Y("detector", title=None, sort=rows["detector"].unique().tolist()),
            color=alt.Color("method", title=None).scale(domain=rows["method"].unique().tolist(), range=colours),
        )
        panel = alt.Facet("setting", title=None, sort=rows["setting"].unique().tolist())
        return marks.dots(chart).facet(panel, columns=2)

    def __repr__(self) -> str:
        return f"{self.title}\n{self.table().to_string()}"

    def _labelled(self) -> pd.DataFrame:
        labelled = {column: self.estimates[column].map(labels) for column, labels in self.labels.items()}
        return self.estimates.assign(**labelled)


def tabulate(
    trials: pd.DataFrame, score: str = "f1", *, baseline: str | None = None, average_over: Sequence[str] = ()
) -> Tabulation:
    """Each method's mean score against each detector, for each graph and budget, with a 95% interval.

    The intervals come from resampling each graph's target communities, so a graph needs at least three. Trials at
    budget 0 are listed as the method "No edits" beside the others on their graph.

    Args:
        trials: from :func:`sweep`, or their summary.
        score: ``f1``, ``m1``, ``m2`` or ``ecs``.
        baseline: a method. The table then holds each other method's difference from it, on the same communities.
        average_over: columns that get no rows of their own, such as ``["budget", "sigma_c"]``.
    """
    pooled = [average_over] if isinstance(average_over, str) else list(average_over)
    if score not in SCORES:
        raise ValueError(f"score cannot be {score!r}: choose from {', '.join(SCORES)}")
    if not set(pooled) <= set(_SETTINGS):
        raise ValueError(f"average_over cannot be {pooled}: choose from {', '.join(_SETTINGS)}")
    summary = trials if "trials" in trials else summarize(trials)
    if summary.duplicated(CELL).any():
        raise ValueError("the trials hold several versions of a method, detector or graph; select by code or series")
    cells = _with_settings(distinct_cells(summary).sort_index(), pooled)

    by = ["setting", "method", "detector"]
    draws = statistics.draws(cells, score, by)
    if baseline is not None:
        if baseline not in set(cells["method"]):
            raise ValueError(f"baseline cannot be {baseline!r}: choose from {', '.join(cells['method'].unique())}")
        others = draws.drop([baseline, CLEAN], level="method", errors="ignore")
        draws = others - draws.xs(baseline, level="method").reindex(others.index.droplevel("method")).to_numpy()
    counts = cells.groupby(by, sort=False)["trials"].sum()  # In the order of the plan.
    estimates = statistics.estimate(draws).join(counts).reindex(counts.index[counts.index.isin(draws.index)])
    labels = {column: _labels(column, cells[column], trials.attrs) for column in _REGISTRIES}
    title = name(score) if baseline is None else f"{name(score)} minus {labels['method'][baseline]}'s"
    return Tabulation(estimates.reset_index(), title, labels)


def _labels(column: str, names: pd.Series, attrs: dict) -> dict[str, str]:
    """Each name's label from its record. Names that would share a label keep theirs."""
    known = {key: record.label for key, record in _REGISTRIES[column].items()}
    known |= attrs.get("labels", {}).get(column, {})  # A sweep's own records need not be registered.
    known |= {key: name(key) for key in (CLEAN, "graphveil.detection:TUNED_DMON")}
    labels = pd.Series({key: known.get(key, key) for key in names.unique()})
    return labels.mask(labels.duplicated(keep=False), labels.index).to_dict()


def _with_settings(cells: pd.DataFrame, pooled: list[str]) -> pd.DataFrame:
    """The cells with the column ``setting``, which names what varies. Each setting gets its graph's unedited cells."""
    clean, edited = (cells[chosen] for chosen in (cells["method"] == CLEAN, cells["method"] != CLEAN))
    if edited.empty:
        raise ValueError("the trials need a budget above 0")
    shown = [column for column in _SETTINGS if column not in pooled]
    on_graphs = edited.groupby("network")[[column for column in shown if column != "network"]].nunique(dropna=False)
    varying = [column for column in on_graphs if on_graphs[column].max() > 1]
    if "graph_seed" in varying and edited.groupby(["mu", "min_community"])["graph_seed"].nunique().max() == 1:
        varying.remove("graph_seed")  # The paper's seeds follow from those two.

    def setting(row: dict) -> str:
        network = name(row["network"]) if row["network"] in ("lfr", *NETWORKS) else row["network"]
        parts = [] if "network" in pooled else [network]
        known = [column for column in varying if pd.notna(row[column]) or column == "sigma_c"]
        return ", ".join(parts + [f"{_SYMBOLS.get(column, column)} {level(row[column])}" for column in known]) or "All"

    edited = edited.assign(setting=[setting(row) for row in edited.to_dict("records")])
    clean = edited[[*GRAPH, "setting"]].drop_duplicates().merge(clean)
    order = {text: place for place, text in enumerate(edited["setting"].unique())}
    both = pd.concat([clean, edited], ignore_index=True)
    return both.sort_values("setting", key=lambda texts: texts.map(order), kind="stable")
