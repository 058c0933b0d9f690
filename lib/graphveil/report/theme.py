"""The book's look for any Altair chart: a name for each column and value, and one colour for each method."""

import json
from collections.abc import Iterator
from typing import Any

import altair as alt
import pandas as pd

from graphveil.report.words import NAMES, SYMBOLS, name

# From the palettes of Okabe and Ito and of Tol, which readers with colour blindness tell apart.
METHOD_COLOURS = {
    "dice": "#0072b2",
    "fcom_dice": "#d55e00",
    "disperse": "#009e73",
    "disperse_wide": "#56b4e9",
    "safeness": "#cc79a7",
    "modularity": "#e69f00",
    "redraw": "#111111",
    "omit": "#882255",
    "fcom_edges": "#44aa99",
    "fcom_features": "#ddb310",
    "renumbered": "#aa4499",
    "random_hosts": "#661100",
    "none": "#8a8f94",
}
OTHER_COLOURS = ["#332288", "#44aa99", "#cc6677", "#999933", "#88ccee", "#aa4499", "#117733", "#ddcc77"]
INK = "#33475b"  # Of a mark whose colour means nothing.
PANEL_WIDTH, PANEL_HEIGHT = 280, 200  # With its axis, one panel fits a phone and two fit the page.

_CONFIG = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "mark": {"color": INK},
    "rule": {"color": INK},
    "axis": {
        "gridColor": "#ececec",
        "titleFontWeight": "normal",
        "titleFontSize": 12,
        "labelFontSize": 12,
        "labelLimit": 170,
    },
    "axisQuantitative": {"tickCount": 5, "labelFlush": True},
    "axisYBand": {"tickBand": "extent", "grid": True},  # Rules between rows that hold several dots.
    "axisXDiscrete": {"labelAngle": 0},
    "legend": {
        "orient": "top",
        "titleFontWeight": "normal",
        "titleFontSize": 12,
        "labelFontSize": 12,
        "labelLimit": 280,
        "titleLimit": 300,
        "symbolOpacity": 1,
    },
    "header": {"labelFontSize": 13, "labelFontWeight": "bold", "labelPadding": 4, "labelLimit": 320},
    "title": {"fontSize": 13},
    "facet": {"spacing": 16},
    "concat": {"spacing": 16},
    "range": {"category": OTHER_COLOURS, "ordinal": {"scheme": "viridis", "extent": [-0.15, 1.05]}},
}
# The channels that a reader needs a key to, and what Vega-Lite calls that key.
_GUIDES = dict.fromkeys(("x", "y"), "axis") | dict.fromkeys(("facet", "row", "column"), "header")
_GUIDES |= dict.fromkeys(("color", "fill", "stroke", "shape", "strokeDash"), "legend")
_LEGEND_CHARACTERS = 44  # As many as fit across a phone, counting 5 for each symbol.


def styled(chart: Any) -> dict[str, Any]:
    """A chart's Vega-Lite specification with the book's defaults. Whatever the chart sets itself is kept."""
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False)
    data = pd.DataFrame([row for rows in spec.get("datasets", {}).values() for row in rows])
    for view in _views(spec):
        channels = dict(view.get("encoding", {}))
        if facet := view.get("facet"):
            channels |= {"facet": facet} if "field" in facet else facet
        for channel, definition in channels.items():
            if isinstance(definition, dict) and definition.get("field") in data:
                _describe(channel, definition, data[definition["field"]])
    for panel in _panels(spec):
        panel.setdefault("width", PANEL_WIDTH)
        panel.setdefault("height", PANEL_HEIGHT)
    if "facet" in spec:  # Each panel keeps its x axis, wherever the panels wrap.
        spec.setdefault("resolve", {}).setdefault("axis", {"x": "independent"})
    return spec | {"config": _CONFIG}


def method_colours(methods: list[str]) -> list[str]:
    """The book's colour for each method, and spare ones for a reader's own."""
    unknown = [method for method in methods if method not in METHOD_COLOURS]
    spare = {method: OTHER_COLOURS[i % len(OTHER_COLOURS)] for i, method in enumerate(unknown)}
    return [(METHOD_COLOURS | spare)[method] for method in methods]


def _describe(channel: str, definition: dict[str, Any], values: pd.Series) -> None:
    """Fill in one channel's title, order, labels and colours."""
    field = definition["field"]
    kind = _GUIDES.get(channel)
    discrete = kind == "header" or definition.get("type") != "quantitative"
    levels = values.dropna().unique().tolist()
    is_text = any(isinstance(level, str) for level in levels)
    if discrete and is_text:
        definition.setdefault("sort", levels)  # The table's order, not the alphabet's.
    if field == "method" and channel in ("color", "fill", "stroke"):
        definition.setdefault("scale", {"domain": levels, "range": method_colours(levels)})
    if kind is None:
        return

    if kind == "header" or (discrete and is_text):
        definition.setdefault("title", None)  # The labels speak for themselves.
    elif field in NAMES:
        definition.setdefault("title", NAMES[field])
    guide = definition.setdefault(kind, {})
    if guide is None:
        return
    if field == "budget" and kind == "axis":
        guide.setdefault("format", ".0%")
    if discrete and is_text:
        names = {level: name(level) for level in levels}
        guide.setdefault("labelExpr", f"{json.dumps(names)}[datum.value]")
    elif discrete:
        symbol = f"{SYMBOLS[field]} " if kind == "header" and field in SYMBOLS else ""
        # The only setting that can be missing is σc, which then means the original features.
        label = f"isValid(datum.value) ? '{symbol}' + datum.value : ''"
        guide.setdefault("labelExpr", f"datum.value === null ? 'original' : {label}")
    if discrete and kind == "legend":
        widest = max((len(name(str(level))) for level in levels), default=0)
        guide.setdefault("columns", max(_LEGEND_CHARACTERS // (widest + 5), 1) if is_text else 7)


def _children(view: dict[str, Any]) -> list[dict[str, Any]]:
    parts = [part for key in ("layer", "concat", "hconcat", "vconcat") for part in view.get(key, [])]
    return [*parts, view["spec"]] if "spec" in view else parts


def _views(view: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield view
    for child in _children(view):
        yield from _views(child)


def _panels(view: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The views that have a size: a single mark, or a stack of layers."""
    if "mark" in view or "layer" in view:
        yield view
    else:
        for child in _children(view):
            yield from _panels(child)
