"""A chart or table as notebook output, with a view for each run and the numbers behind it to download.

A chart carries its Vega-Lite specification, which ``_static/graphveil.js`` brings to life on the site. The first
view also holds a drawing, for Jupyter and for readers without JavaScript.
"""

import base64
import json
import re
from collections.abc import Mapping
from html import escape
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from IPython.display import display

from graphveil.report.theme import styled
from graphveil.report.words import MISSING

VEGA_LITE = ".".join(alt.VEGALITE_VERSION.split(".")[:2])
RECORDED = "Recorded run"  # How the label of a recorded run's view starts.
_DRAWING_AIDS = ("about", "estimate", "text", "offset")


def show(name: str, views: Mapping[str, Any], title: str = "") -> None:
    """Display Altair charts, DataFrames or sentences, each under its label. The first is open.

    ``name`` starts the downloads' file names.
    """
    parts = [f'<p class="gv-title">{escape(title)}</p>'] if title else []
    for label, content in views.items():
        is_first = label == next(iter(views))
        run = "recorded" if label.startswith(RECORDED) else "own"
        file = f"{name}-{run}.csv" if len(views) > 1 else f"{name}.csv"
        if isinstance(content, str):
            body = f"<p>{escape(content)}</p>"
        elif isinstance(content, pd.DataFrame):
            body = _html_table(content) + _download(file, content)
        else:
            body = _chart(content, name, draw=is_first)
            if isinstance(content.data, pd.DataFrame):
                body += _download(file, content.data)
        attributes = f' data-run="{run}"' if len(views) > 1 else ""
        attributes += "" if is_first else " hidden"
        heading = f'<p class="gv-label">{escape(label)}</p>' if label else ""
        parts.append(f'<div class="gv-view"{attributes}>{heading}{body}</div>')
    display({"text/html": f'<div class="gv-views">{"".join(parts)}</div>', "text/plain": title or name}, raw=True)


def note(text: str, warning: bool = False) -> None:
    html = f'<div class="admonition {"warning" if warning else "note"} gv-note"><p>{escape(text)}</p></div>'
    display({"text/html": html, "text/plain": text}, raw=True)


def plain(value: object) -> str:
    """Any value as Markdown that shows just its text. Use it on names from a user's files."""
    text = MISSING if pd.isna(value) else " ".join(str(value).split())
    return re.sub(r"[\\`*_{}\[\]<>#|$&~!]", r"\\\g<0>", text)


def markdown_table(table: pd.DataFrame) -> str:
    """A pipe table of cells that are Markdown already."""
    rows = [map(plain, table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _html_table(table: pd.DataFrame) -> str:
    html = table.to_html(index=False, border=0, justify="left", na_rep=MISSING)
    html = html.replace('class="dataframe"', 'class="table"')
    return f'<div class="gv-table" tabindex="0">{html}</div>'


def _chart(chart: Any, name: str, draw: bool) -> str:
    # Four digits are finer than a pixel, and make the page half as heavy.
    spec = json.loads(json.dumps(styled(chart)), parse_float=lambda text: float(f"{float(text):.4g}"))
    attribute = escape(json.dumps(spec, separators=(",", ":")), quote=False).replace("'", "&#39;")
    image = ""
    if draw:
        # No screen reader looks inside an image, and a label for each mark would double its weight.
        svg = vl_convert.vegalite_to_svg(spec | {"config": spec["config"] | {"aria": False}}, vl_version=VEGA_LITE)
        image = f'<img alt="{escape(name.replace("_", " "))}" src="data:image/svg+xml;base64,{_base64(svg.encode())}">'
    return f"<div class=\"gv-chart\" data-spec='{attribute}'>{image}</div>"


def _download(file: str, table: pd.DataFrame) -> str:
    data = table.drop(columns=list(_DRAWING_AIDS), errors="ignore")
    content = _base64(data.to_csv(index=False, float_format="%.5g").encode("utf-8-sig"))
    return f'<a class="gv-download" download="{escape(file)}" href="data:text/csv;base64,{content}">Download as CSV</a>'


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
