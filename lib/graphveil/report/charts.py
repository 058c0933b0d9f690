"""The kinds of chart. Each takes a tidy table with ``value``, ``low`` and ``high``, and keeps it as its data."""

from collections.abc import Sequence
from typing import Any, Final

import altair as alt
import numpy as np
import pandas as pd

from graphveil.report.words import SYMBOLS, interval, level, name, number

# Viridis throughout, which survives colour blindness and greyscale. Lines skip its palest end.
SCHEME: Final = "viridis"
DARK, BLUE, GREEN, GREY = "#440154", "#31688e", "#35b779", "#9aa0a6"
_LINES = (DARK, "#482878", "#3e4989", BLUE, "#26828e", "#1f9e89", GREEN, "#6ece58", "#b5de2b")
_FULL_WIDTH, _AXIS_WIDTH = 690, 62


def lines(
    table: pd.DataFrame, x: str, y_title: str, color: str | None = None, panel: str | None = None, even_x: bool = False
) -> Any:
    """Curves with intervals: a panel for each score and each value of ``panel``. Clicking the legend picks a curve."""
    shown = _labelled(table, [x, color, panel])
    shown["panel"] = shown["score"].map(name) + (_panel_suffix(shown, panel) if panel else "")
    by_score = shown.groupby("score")[["value", "low", "high"]]
    shown["top"], shown["bottom"] = by_score.transform("max").max(axis=1), by_score.transform("min").min(axis=1)
    count = shown[panel].nunique(dropna=False) if panel else shown["score"].nunique()
    count = count if count > 1 else shown["score"].nunique()
    columns = 3 if count > 4 else 2 if count == 4 and not panel else count

    across = _category(alt.X, shown, x).axis(labelAngle=0) if even_x else alt.X(f"{x}:Q", title=name(x))
    if x == "budget" and not even_x:
        across = across.title("Budget").axis(format="%", tickCount=3)
    base = alt.Chart().encode(across)
    picked = alt.selection_point(name="picked", fields=[f"{color}_label"], bind="legend")
    paint: dict[str, Any] = {"color": alt.value(BLUE)}
    if color:
        legend = alt.Legend(orient="top", columns=6 if color == "sigma_c" else 2, symbolOpacity=1)
        paint = {"color": _colours(shown, color).legend(legend)}

    def fade(opacity: float) -> Any:
        return (
            alt.when(picked).then(alt.value(opacity)).otherwise(alt.value(opacity / 8)) if color else alt.value(opacity)
        )

    y = alt.Y("value:Q", title=y_title).axis(tickCount=4)
    spread = base.mark_rule(strokeWidth=2) if even_x else base.mark_area()
    points = base.mark_circle(size=10 if shown[x].nunique() > 12 else 32).encode(
        y, opacity=fade(1), tooltip=_tooltip(shown, [panel, color, x]), **paint
    )
    layers = [
        base.mark_rule(opacity=0, aria=False)
        .transform_sample(1)
        .encode(y="bottom:Q", y2="top:Q"),  # One scale a score.
        spread.encode(y="low:Q", y2="high:Q", opacity=fade(0.5 if even_x else 0.18), **paint),
        base.mark_line(strokeWidth=1.8).encode(y, opacity=fade(1), **paint),
        points.add_params(picked) if color else points,
    ]
    width = min(_FULL_WIDTH // columns - _AXIS_WIDTH, 270)
    return (
        alt.layer(*layers, data=shown, width=width, height=130 if panel else 190)
        .facet(alt.Facet("panel:N", title=None, sort=list(shown["panel"].unique())), columns=columns, spacing=10)
        .resolve_scale(y="independent")
        .resolve_axis(x="independent")
    )


def heatmaps(tables: Sequence[tuple[pd.DataFrame, str, str]], style: str = ".3f", skewed: bool = False) -> Any:
    """For each (table, x, y) and score, a grid of values. ``skewed`` colours on a logarithmic scale."""
    parts = [_labelled(table, [x, y], style).assign(part=i) for i, (table, x, y) in enumerate(tables)]
    shown, panels = pd.concat(parts, ignore_index=True), []
    shade = np.sign(shown["value"]) * np.log1p(20 * shown["value"].abs()) if skewed else shown["value"]
    shown["shade"] = shade.groupby([shown["part"], shown["score"]]).transform(
        lambda s: (s - s.min()) / (s.max() - s.min())
    )
    shown["text"] = [number(value, style) for value in shown["value"]]
    for i, (part, (_, x, y)) in enumerate(zip(parts, tables, strict=True)):
        for score in part["score"].unique():
            base = (
                alt.Chart(width=min(275, 70 * part[x].nunique(dropna=False)), height=alt.Step(27), title=name(score))
                .transform_filter(part=i, score=score)
                .encode(_category(alt.X, part, x).axis(labelAngle=0), _category(alt.Y, part, y))
                .encode(tooltip=_tooltip(part, [x, y]))
            )
            fill = alt.Color("shade:Q", legend=None).scale(scheme=SCHEME, domain=[0, 1])
            ink = (
                alt.when("isValid(datum.shade) && datum.shade < 0.6")
                .then(alt.value("white"))
                .otherwise(alt.value("black"))
            )
            panels.append(base.mark_rect().encode(fill) + base.mark_text(fontSize=10).encode(text="text:N", color=ink))
    return alt.concat(*panels, data=shown, columns=2)


def dots(table: pd.DataFrame, y: str, x_title: str, color: str | None = None, style: str = ".3f") -> Any:
    """Estimates with intervals, a row for each value of ``y`` and a panel for each score."""
    shown = _labelled(table, [y, color], style)
    shown["panel"] = shown["score"].map(name)
    base = alt.Chart().encode(_category(alt.Y, shown, y).title(None), tooltip=_tooltip(shown, [y, color]))
    if color:
        paint = _colours(shown, color).legend(orient="top", columns=2, labelLimit=220)
        base = base.encode(paint, yOffset=_category(alt.YOffset, shown, color))
    x = alt.X("value:Q", title=x_title).axis(tickCount=4, format="%" if style.endswith("%") else "~f")
    marks = (
        base.mark_rule(strokeWidth=2, color=BLUE).encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=45, opacity=1, color=BLUE).encode(x),
    )
    height = shown[y].nunique(dropna=False) * max(22, 11 * (shown[color].nunique() if color else 1))
    return (
        alt.layer(*marks, data=shown, width=215, height=height)
        .facet(alt.Facet("panel:N", title=None, sort=list(shown["panel"].unique())), columns=2)
        .resolve_scale(x="independent")
    )


def beeswarms(table: pd.DataFrame) -> Any:
    """SHAP values from columns ``score, descriptor, shap, feature``, with the most important descriptor on top."""
    shown = _labelled(table, ["descriptor"])
    shown["rank"] = shown.groupby(["score", "descriptor"])["feature"].rank(pct=True)
    column = (shown["shap"] / shown.groupby("score")["shap"].transform(np.ptp) * 60).round().fillna(0)
    place = shown.groupby(["score", "descriptor", column]).cumcount()
    offset = (place + 1) // 2 * (-1) ** place  # Points of like value stack up on alternating sides.
    shown["offset"] = offset / offset.abs().groupby([shown["score"], shown["descriptor"]]).transform("max").clip(
        lower=5
    )
    panels = []
    for score, rows in shown.groupby("score"):
        order = rows["shap"].abs().groupby(rows["descriptor_label"]).mean().sort_values(ascending=False).index
        legend = alt.Legend(orient="top", format="%", gradientLength=140, titleLimit=260)
        panels.append(
            alt.Chart(width=200, height=310, title=name(score))
            .transform_filter(score=score)
            .mark_circle(size=12, opacity=0.85, aria=False)
            .encode(
                alt.X("shap:Q", title="Effect on the prediction (SHAP)").axis(tickCount=4),
                alt.Y("descriptor_label:N", title=None, sort=list(order)),
                alt.YOffset("offset:Q").scale(domain=[-1.2, 1.2]),
                alt.Color("rank:Q", title="Descriptor's value (percentile)", legend=legend).scale(scheme=SCHEME),
                tooltip=[alt.Tooltip("feature:Q", title="Value"), alt.Tooltip("shap:Q", title="Effect")],
            )
        )
    return alt.concat(*panels, data=shown, columns=2)


def _labelled(table: pd.DataFrame, keys: Sequence[str | None], style: str = ".3g") -> pd.DataFrame:
    labels = {f"{key}_label": table[key].map(level) for key in keys if key}
    if "value" in table:
        labels["estimate"] = [interval(row, style) for row in table.to_dict("records")]
    return table.assign(**labels)


def _panel_suffix(shown: pd.DataFrame, panel: str) -> pd.Series:
    return (f", {SYMBOLS[panel]} " if panel in SYMBOLS else ", ") + shown[f"{panel}_label"]


def _category(channel: Any, shown: pd.DataFrame, key: str) -> Any:
    ordered = shown.sort_values(key) if pd.api.types.is_numeric_dtype(shown[key]) else shown
    return channel(f"{key}_label:N", title=name(key), sort=list(ordered[f"{key}_label"].unique()))


def _colours(shown: pd.DataFrame, key: str) -> Any:
    """Colours as far apart as their number allows."""
    count = shown[key].nunique(dropna=False)
    picks = np.linspace(0, len(_LINES) - (3 if count < 3 else 2 if count < 5 else 1), count).round().astype(int)
    return _category(alt.Color, shown, key).scale(range=[_LINES[pick] for pick in picks])


def _tooltip(shown: pd.DataFrame, keys: Sequence[str | None]) -> list[alt.Tooltip]:
    tips = [alt.Tooltip(f"{key}_label:N", title=name(key)) for key in keys if key]
    tips.append(alt.Tooltip("estimate:N", title="Estimate (95% interval)"))
    return tips + [alt.Tooltip("trials:Q", title="Trials", format=",")] * ("trials" in shown)
