"""Findings as a self-contained web page without scripts, and as lines for the terminal."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from graphveil.release.findings import Findings, label

MOST_LINES = 10
MOST_COMMUNITIES = 50


def page(found: Findings, drawings: list[list[dict[str, Any]]]) -> str:
    """``drawings`` has a list for each group."""
    return _template().render(found, drawings=drawings)


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"label": label, "score": _score, "options": _options}
    return templates.get_template("report.html")


def _options(text: str) -> Markup:
    """Text with the command's options as code, so that no line breaks inside one."""
    return Markup(re.sub(r"--[a-z-]+", r"<code class=option>\g<0></code>", str(escape(text))))


def _score(value: float | None, style: str = ".2f") -> str:
    return "n/a" if value is None else format(value, style).replace("-", "−")


def lines(found: Findings) -> Iterator[str]:
    """The decision comes first, and then what it rests on."""
    yield found["decision"]
    yield f"Next: {found['next_step']}"
    yield ""
    if "communities" in found:
        yield found["summary"].removeprefix(found["decision"]).strip()
        yield f"{'exposure':>8} {'chance':>6} {'size':>7}  community (strongest adversary)"
        rows = "{exposure:8.2f} {chance:6.2f} {size:7,}  {community!r} ({strongest})".format_map
        yield from _first(list(map(rows, found["communities"])), MOST_COMMUNITIES)
    for group in found.get("groups", []):
        yield group["summary"]
        for tier in group["tiers"]:
            interval = f"{_score(tier['low'])} to {_score(tier['high'])}"
            yield f"  {_score(tier['after'])} ({interval})  {label(tier['tier'])}: {label(tier['strongest'])}"
        if group.get("bound"):
            yield group["bound"]
    if "cost" in found:
        yield found["changes"]
        if left_out := [repr(each["column"]) for each in found["left_out"]]:
            yield f"Left out: {', '.join(_first(left_out))}."
    yield from _first([f"Warning: {warning}" for warning in found["warnings"]])
    yield found["caveat"]
    if "update" in found:
        yield found["update"]


def _first(items: list[str], most: int = MOST_LINES) -> list[str]:
    if len(items) <= most:
        return items
    return [*items[:most], f"{len(items) - most:,} more"]
