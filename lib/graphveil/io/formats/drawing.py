"""Attributes that only say how a graph was drawn. Colours, sizes and positions were made from the original edges."""

from dataclasses import replace

import pandas as pd

from graphveil.io.columns import plain
from graphveil.io.formats.parsed import ParsedFile

_COLOURS = {"color", "colour", "fill", "fillcolor"}
_ONLY_DRAWING = {"framecolor", "bordercolor", "labelcolor", "labelcex", "labeldist", "labelsize", "arrowsize"}
_MAYBE_DRAWING = {"r", "g", "b", "a", "size", "shape", "width", "x", "y", "z"} | _COLOURS
_COLOUR_CODE = r"#[0-9a-fA-F]{3,8}|rgba?\(.*\)|"
_SHAPES = ["circle", "ellipse", "box", "diamond", "sphere", "csquare", ""]


def without_drawing(parsed: ParsedFile) -> ParsedFile:
    of_nodes = _drawing_columns(parsed.nodes)
    of_edges = [name for name in _drawing_columns(parsed.edges) if name not in parsed.ends]
    return replace(
        parsed,
        nodes=None if parsed.nodes is None else parsed.nodes.drop(columns=of_nodes),
        edges=None if parsed.edges is None else parsed.edges.drop(columns=of_edges),
        skipped=list(dict.fromkeys(parsed.skipped + of_nodes + of_edges)),
    )


def _drawing_columns(table: pd.DataFrame | None) -> list[str]:
    """A size or a colour may be data. It is not where the table shows signs of a drawing program."""
    if table is None:
        return []
    columns = {plain(name): name for name in table if plain(name) in _ONLY_DRAWING | _MAYBE_DRAWING}
    cells = {kind: table[name].astype("str") for kind, name in columns.items()}
    colours = _COLOURS.intersection(columns)
    is_drawn = (
        columns.keys() >= {"r", "g", "b"}  # Gephi.
        or _ONLY_DRAWING.intersection(columns)  # igraph.
        or (columns.keys() >= {"x", "y"} and colours)
        or any(cells[kind].str.fullmatch(_COLOUR_CODE).all() and (cells[kind] != "").any() for kind in colours)
        or (columns.keys() >= {"x", "y", "shape"} and cells["shape"].isin(_SHAPES).all())  # Pajek, by way of others.
    )
    return list(columns.values()) if is_drawn else []
