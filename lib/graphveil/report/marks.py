"""Estimates with their intervals, drawn on an Altair chart that already has its data and channels.

The data is a tidy table with the columns ``value``, ``low`` and ``high``, as ``statistics.means`` returns. The result
is an ordinary Altair chart, to be faceted or changed further.
"""

from typing import Any

import altair as alt
import pandas as pd

from graphveil.report.theme import PANEL_WIDTH
from graphveil.report.words import SYMBOLS, interval, level, name, number

# Both ramps stay pale enough for black text.
_RISING = ["#fffbe6", "#c7e9b4", "#7fcdbb", "#41a6d4"]
_DIVERGING = ["#e9803a", "#ffffff", "#4f9fd3"]
_ROW_HEIGHT = 30
_DOT_HEIGHT = 13
_MANY_POINTS = 12  # On one curve; more than these are drawn small.
_FADED = 0.12  # What is left of the other curves once one is picked.


def curves(chart: alt.Chart, style: str = ".3g") -> alt.LayerChart | alt.FacetChart:
    """Lines through ``y="value"``, with bands, or with bars if x is discrete. Clicking the legend picks a curve."""
    channels = _channels(chart)
    base = _with_tooltip(chart, style)
    colour = channels.get("color", {}).get("field")
    picked = alt.selection_point(name="picked", fields=[colour], bind="legend") if colour else None

    def opacity(full: float) -> Any:
        if picked is None:
            return alt.value(full)
        return alt.when(picked).then(alt.value(full)).otherwise(alt.value(full * _FADED))

    if channels["x"]["type"] == "quantitative":
        spread = base.mark_area().encode(opacity=opacity(0.18), tooltip=alt.value(None))
    else:
        spread = base.mark_rule(strokeWidth=2).encode(opacity=opacity(0.6))
    spread = spread.encode(_end(alt.Y, channels["y"]), y2="high")
    line = base.mark_line(strokeWidth=2).encode(opacity=opacity(1), tooltip=alt.value(None))
    crowded = _table(chart)[channels["x"]["field"]].nunique() > _MANY_POINTS
    points = base.mark_circle(size=16 if crowded else 45).encode(opacity=opacity(1))
    return alt.layer(spread, line, points if picked is None else points.add_params(picked))


def dots(chart: alt.Chart, style: str = ".3g") -> alt.LayerChart | alt.FacetChart:
    """A dot at ``x="value"`` with its bar, for each row of y. Colours share a row, one under another."""
    channels = _channels(chart)
    base = _with_tooltip(chart, style)
    table = _table(chart)
    per_row = 1
    if (colour := channels.get("color")) and colour["field"] != channels["y"]["field"]:
        base = base.encode(yOffset=alt.YOffset(colour["field"], type=colour["type"]))
        per_row = table[colour["field"]].nunique(dropna=False)
    bars = base.mark_rule(strokeWidth=2).encode(_end(alt.X, channels["x"]), x2="high")
    height = table[channels["y"]["field"]].nunique(dropna=False) * (per_row + 1) * _DOT_HEIGHT
    return alt.layer(bars, base.mark_circle(size=60, opacity=1), width=200, height=height)


def heatmaps(
    chart: alt.Chart, title: str, style: str = ".2f", panel: str = "score", signed: bool = False, log: bool = False
) -> alt.ConcatChart:
    """For each value of ``panel``, a grid of ``value`` over x and y, with a colour key of its own.

    Args:
        title: of the colour key.
        signed: a loss is possible, so 0 is white, gains are blue and losses orange.
        log: the values are relative gains that span orders of magnitude, so colour by the logarithm.
    """
    channels = _channels(chart)
    base = _with_tooltip(chart, style)
    table = _table(base).assign(text=lambda rows: [number(value, style) for value in rows["value"]])
    base.data = alt.Undefined
    panels = []
    for key, rows in table.groupby(panel, sort=False):
        scale: dict[str, Any] = {"range": _RISING, "interpolate": "lab"}
        legend: dict[str, Any] = {"orient": "bottom", "gradientLength": 220, "tickCount": 4}
        if style.endswith("%"):
            legend["format"] = ",.0%"
        reach = float(rows["value"].abs().fillna(0).max()) or 1
        if log:
            reach = max(reach, 1)
            # A ratio cannot lose more than everything. Within 10% of zero the scale is linear.
            scale |= {"range": _DIVERGING, "domain": [-1, 0, reach], "type": "symlog", "constant": 0.1}
            legend["values"] = [tick for tick in (-1, 0, 1, 10) if tick <= reach]
        elif signed:
            scale |= {"range": _DIVERGING, "domain": [-reach, 0, reach]}
        grid = base.transform_filter(alt.FieldEqualPredicate(field=panel, equal=key))
        cells = grid.mark_rect().encode(alt.Color("value:Q", title=title).scale(**scale).legend(**legend))
        texts = grid.mark_text(fontSize=11, color="black").encode(text="text:N")
        width = min(PANEL_WIDTH, 80 * rows[channels["x"]["field"]].nunique(dropna=False))
        height = _ROW_HEIGHT * rows[channels["y"]["field"]].nunique(dropna=False)
        panels.append(alt.layer(cells, texts, title=level(key), width=width, height=height))
    return alt.concat(*panels, data=table, columns=2).resolve_scale(color="independent")


def _table(chart: alt.Chart) -> pd.DataFrame:
    if not isinstance(chart.data, pd.DataFrame) or not {"value", "low", "high"} <= set(chart.data):
        raise ValueError("the chart's data must be a DataFrame with the columns value, low and high")
    return chart.data


def _channels(chart: alt.Chart) -> dict[str, Any]:
    return chart.encoding.to_dict(validate=False, context={"data": _table(chart)})


def _end(channel: Any, of: dict[str, Any]) -> Any:
    """The channel for an interval's lower end, with the title, axis and scale of the estimate's."""
    return channel(**{"title": name(of["field"])} | of | {"field": "low"})


def _with_tooltip(chart: alt.Chart, style: str) -> alt.Chart:
    """Add the columns ``about`` and ``estimate``, which a reader sees on touching a mark."""
    table = _table(chart)
    keys = table.columns[: table.columns.get_loc("value")]
    rows = table.to_dict("records")
    about = [", ".join(f"{SYMBOLS.get(key, '')} {level(row[key])}".strip() for key in keys) for row in rows]
    tips = [alt.Tooltip("about:N", title="For"), alt.Tooltip("estimate:N", title="Estimate (95% interval)")]
    if "trials" in table:
        tips.append(alt.Tooltip("trials:Q", title="Trials", format=","))
    explained = chart.encode(tooltip=tips)
    explained.data = table.assign(about=about, estimate=[interval(row, style) for row in rows])
    return explained
