"""From rows of cells to a table with named columns, and from a table to edges or nodes."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphveil.io.columns import plain
from graphveil.io.formats.delimited import Rows
from graphveil.io.formats.parsed import ParsedFile, positions_in

ID_NAMES = re.compile(r"(node|vertex|user|member|tx|person)?s?(id|name|label)?s?")
TOP = 20  # A header lies within this many rows.
_SAMPLE = 2000


class Table(NamedTuple):
    """Cells as text, indexed by the number of the line or row (the ``unit``), and the way to write others like them."""

    cells: pd.DataFrame
    write: Callable[[pd.DataFrame], Any]
    unit: str = "line"


class Layout(NamedTuple):
    """How a text file or a sheet was understood. ``ids`` are the columns that name nodes."""

    separator: str
    header: bool
    cells: pd.DataFrame
    ids: tuple[str, ...]


def names_ids(title: str) -> bool:
    return bool(plain(title) and ID_NAMES.fullmatch(plain(title)))


def without_titles(rows: Rows) -> Rows:
    """A title fills one cell where the rows below fill more, or it begins like a comment and has another width."""
    top = list(rows[:TOP])
    usual_width = np.bincount(rows.widths[:_SAMPLE]).argmax()
    for start, row in enumerate(top):
        is_lone = sum(map(bool, row)) == 1 and not names_ids(row[0])
        is_comment = row[0][:1] in ("#", "%") and len(row) != usual_width
        if not is_lone and not is_comment:
            return rows[start:]
    return rows


def has_row_names(rows: Rows) -> bool:
    """Whether the header has no cell above the first column, as in R's write.table."""
    if len(rows) < 2 or rows.widths[1:].max() != rows.widths[0] + 1:
        return False
    names = rows[1:_SAMPLE].column(0)
    counts_rows = names.tolist() == [str(i + 1) for i in range(len(names))]
    is_wording = not all(cell.isdecimal() for cell in rows.first)
    return names.is_unique and (rows.quoted or (counts_rows and is_wording))


def table_of(rows: Rows, header: bool, original: Layout | None = None) -> Table:
    """Columns without a title are called "column 1" and so on, or in a copy as they were in the ``original``."""
    row_names = header and has_row_names(rows)
    titles = [""] * row_names + rows.first if header else []
    body = rows[1:] if header else rows
    # Joined files repeat their header, but among numbered nodes a second 0,1 is a row like any other.
    if header and len(body) and not (titles[0] == "0" and body[-1:].first[0].isdecimal()):
        body = body[~body.equal_to(rows.first)]
    if not len(body):
        raise ValueError("it has a header and no rows")
    width = int(body.widths.max())
    # One long row is a mistake, such as a comma inside a name. Many are a column that lacks a title.
    expected = len(titles) if header else int(np.bincount(body.widths).argmax())
    too_long = body.widths > expected
    if too_long.any() and (too_long.mean() < 0.01 or (header and rows.separator)):
        row = too_long.argmax()
        raise ValueError(f"line {body.lines[row]} has {body.widths[row]} cells, but the table has {expected} columns")
    titles += [""] * (width - len(titles))

    columns = {place: body.column(place) for place in range(len(titles))}
    columns = {place: cells for place, cells in columns.items() if titles[place] or (cells != "").any()}
    names = [titles[place] or f"column {place + 1}" for place in columns]
    if original is not None and not header:
        names = _original_names(list(columns.values()), original.cells)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"it has more than one column called {repeated[0]!r}")
    place_of = dict(zip(names, columns, strict=True))

    def write(cells: pd.DataFrame) -> Any:
        places = [place_of[name] for name in cells]
        top = [titles[place] for place in places if place or not row_names]
        return rows.save(top if header else None, cells.set_axis(places, axis=1))

    return Table(pd.DataFrame(columns).set_axis(names, axis=1).set_axis(body.lines), write)


def _original_names(columns: list[pd.Series], original: pd.DataFrame) -> list[str]:
    """A copy keeps the order of the columns but may lack some, so each is told by the values that it shares."""
    candidates = list(original)
    names = []
    for place, cells in enumerate(columns):
        spare = len(candidates) - (len(columns) - place)
        if spare < 0:
            raise ValueError("it has more columns than the original")
        sample = cells.iloc[:: len(cells) // _SAMPLE + 1]
        shares = [sample.isin(original[name].unique()).mean() for name in candidates[: spare + 1]] if spare else [1]
        best = int(np.argmax(shares))
        names.append(candidates[best])
        candidates = candidates[best + 1 :]
    return names


def parsed_edges(table: Table, ends: tuple[str, str]) -> ParsedFile:
    cells = table.cells
    blank = (cells[ends[0]] == "") | (cells[ends[1]] == "")
    if blank.any():
        row = " ".join(cells.loc[blank.idxmax()])
        raise ValueError(f"{table.unit} {blank.idxmax()} does not name two nodes: {row[:60]!r}")
    # Gephi's tables have a column that says so.
    undirected = any((cells[name].str.lower() == "undirected").all() for name in cells if plain(name) == "type")
    edges = cells.reset_index(drop=True)
    return ParsedFile(lambda tables: table.write(tables.edges), edges=edges, ends=ends, undirected=undirected)


def id_column(cells: pd.DataFrame, ids: pd.Index) -> str:
    """The column that names the most nodes of the edges. On a tie, one with a usual name, or else the first."""
    names = list(cells)
    candidates = [name for name in names if plain(name) == "id"] + [name for name in names if names_ids(name)]
    candidates = list(dict.fromkeys(candidates + names[:10] + names[-1:]))
    sample = ids[:: len(ids) // _SAMPLE + 1]
    return max(candidates, key=lambda name: np.count_nonzero(np.unique(positions_in(sample, cells[name])) >= 0))


def parsed_nodes(table: Table, key: str) -> ParsedFile:
    ids = table.cells[key]
    if (blank := ids == "").any():
        raise ValueError(f"{table.unit} {blank.idxmax()} has no node id in the column {key!r}")
    if (repeated := ids.duplicated()).any():
        line = repeated.idxmax()
        raise ValueError(f"{table.unit} {line} lists the node {ids[line]!r} a second time")

    def write(tables: Any) -> Any:
        cells = tables.nodes.reset_index(names=key)
        return table.write(cells[[name for name in table.cells if name in cells]])

    return ParsedFile(write, table.cells.set_index(key))
