"""A chart or table as notebook output: one tab for each run, with the numbers behind it to download.

A chart carries its Vega-Lite specification, which ``_static/graphveil.js`` brings to life on the site. The first
tab also holds a drawing, for notebook viewers and for readers without JavaScript.
"""

import base64
import json
from html import escape
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from IPython.display import display

VEGA_LITE = ".".join(alt.VEGALITE_VERSION.split(".")[:2])
_DRAWING_AIDS = ("panel", "top", "bottom", "part", "shade", "text", "estimate", "rank", "offset")
_STYLE = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#e9e9e9", "titleFontWeight": "normal", "labelFontSize": 11, "labelLimit": 190},
    "legend": {"titleFontWeight": "normal", "labelFontSize": 11},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelPadding": 4},
    "title": {"fontSize": 12},
}


def show(name: str, views: dict[str, Any], title: str = "") -> None:
    """Display charts, tables or notes under their tabs' labels. ``name`` starts the downloads' file names."""
    tabs = "".join(_tab(name, label, content, first=not i) for i, (label, content) in enumerate(views.items()))
    heading = f'<p class="gv-title">{escape(title)}</p>' if title else ""
    display({"text/html": f'<div class="gv-views">{heading}{tabs}</div>', "text/plain": title or name}, raw=True)


def note(text: str, warning: bool = False) -> None:
    html = f'<div class="admonition {"warning" if warning else "note"} gv-note"><p>{escape(text)}</p></div>'
    display({"text/html": html, "text/plain": text}, raw=True)


def _tab(name: str, label: str, content: Any, first: bool) -> str:
    if isinstance(content, str):
        body = f"<p>{escape(content)}</p>"
    else:
        table = content if isinstance(content, pd.DataFrame) else content.data
        body = _table(content) if table is content else _chart(content, first)
        body += _download(f"{name}-{label.partition(':')[0].lower().replace(' ', '-')}.csv", table)
    return f'<div class="gv-view"><p class="gv-label">{escape(label)}</p>{body}</div>'


def _table(table: pd.DataFrame) -> str:
    html = table.to_html(index=False, border=0, justify="left", na_rep="n/a").replace(
        'class="dataframe"', 'class="table"'
    )
    return f'<div class="gv-table" tabindex="0">{html}</div>'


def _chart(chart: Any, draw: bool) -> str:
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False) | {"config": _STYLE}
    text = json.dumps(
        json.loads(json.dumps(spec), parse_float=lambda x: float(f"{float(x):.4g}")), separators=(",", ":")
    )
    drawing = vl_convert.vegalite_to_svg(text, vl_version=VEGA_LITE) if draw else ""
    attribute = escape(text, quote=False).replace("'", "&#39;")
    return f"<div class=\"gv-chart\" data-spec='{attribute}'>{drawing}</div>"


def _download(file: str, table: pd.DataFrame) -> str:
    data = table[[column for column in table if column not in _DRAWING_AIDS and not column.endswith("_label")]]
    content = base64.b64encode(data.to_csv(index=False, float_format="%.5g").encode("utf-8-sig")).decode()
    return f'<a class="gv-download" download="{escape(file)}" href="data:text/csv;base64,{content}">Download as CSV</a>'
