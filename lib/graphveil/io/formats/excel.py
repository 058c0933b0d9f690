"""Excel workbooks, through openpyxl: a sheet of edges, a sheet of nodes, or both."""

import io
import re
import zipfile
from dataclasses import replace
from itertools import zip_longest
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from graphveil.io.columns import plain
from graphveil.io.formats.archives import check_zip
from graphveil.io.formats.delimited import LISTS, Rows
from graphveil.io.formats.edge_lists import edge_list
from graphveil.io.formats.node_tables import node_table
from graphveil.io.formats.parsed import Contents, Hints, ParsedFile, check_unpacked
from graphveil.io.formats.typed import Codec

_EDGE_SHEETS = ("edges", "edgelist", "links", "ties", "connections")
_NODE_SHEETS = ("nodes", "nodelist", "vertices", "elements")
_CELL = 16  # Bytes that a cell counts for. A file need not store the empty ones.
Sheet = list[list[Any]]


def workbook(content: bytes, hints: Hints) -> ParsedFile:
    """The sheet with a usual name, or else the first. Beside edges, a sheet with a usual name for nodes is read too."""
    sheets = read_sheets(content)
    node_sheet = next((name for name in sheets if plain(name) in _NODE_SHEETS), None)
    layouts = hints.layout or {}
    by_sheet = {}
    ids = hints.ids
    if ids is None:
        others = [name for name in sheets if name != node_sheet] or list(sheets)
        edge_sheet = next((name for name in others if plain(name) in _EDGE_SHEETS), others[0])
        rows = _rows(saved_values(content, edge_sheet, sheets[edge_sheet]))
        by_sheet[edge_sheet] = edge_list(rows, replace(hints, layout=layouts.get(edge_sheet)))
        ids = by_sheet[edge_sheet].ids
    else:
        node_sheet = node_sheet or next(iter(sheets))
    if node_sheet is not None and node_sheet not in by_sheet:
        rows = _rows(saved_values(content, node_sheet, sheets[node_sheet]))
        by_sheet[node_sheet] = node_table(rows, Hints(ids=ids, layout=layouts.get(node_sheet)))

    def write(tables: Contents) -> bytes:
        return _save({name: by_sheet[name].write(tables) for name in sheets if name in by_sheet})

    read = list(by_sheet.values())
    return replace(
        read[0],
        write=write,
        nodes=read[-1].nodes,
        skipped=[f"the sheet {name}" for name in sheets if name not in by_sheet],
        notes=[note for parsed in by_sheet.values() for note in parsed.notes],
        layout={name: parsed.layout for name, parsed in by_sheet.items()},
    )


def read_sheets(content: bytes) -> dict[str, Sheet]:
    """The sheets that hold anything. Formulas stay formulas; see :func:`saved_values`."""
    import openpyxl

    check_zip(content)
    sheets = {}
    size = 0
    for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True).worksheets:
        sheet.reset_dimensions()  # Many writers state them wrongly.
        rows = []
        for row in sheet.iter_rows(values_only=True):
            rows.append([normalize("NFC", cell) if isinstance(cell, str) else cell for cell in row] or [None])
            size += _CELL * len(row)
            check_unpacked(size)
        if any(cell is not None for row in rows for cell in row):
            sheets[sheet.title] = rows
    if not sheets:
        raise ValueError("it is empty")
    return sheets


def saved_values(content: bytes, title: str, sheet: Sheet) -> Sheet:
    """The sheet with each formula's saved value in its place. Only a spreadsheet program computes those."""
    import openpyxl

    formulas = [(i, j) for i, row in enumerate(sheet) for j, cell in enumerate(row) if _may_be_formula(cell)]
    if not formulas:
        return sheet
    computed = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[title]
    computed.reset_dimensions()
    cells = list(computed.iter_rows())
    # XlsxWriter saves 0 for every formula, and asks the program that opens the file to compute them all.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', zipfile.ZipFile(io.BytesIO(content)).read("xl/workbook.xml"))
    values = [list(row) for row in sheet]
    for i, j in formulas:
        cell = cells[i][j]
        is_empty_text = cell.data_type == "str"
        if (cell.value is None and not is_empty_text) or (is_stale and cell.value == 0):
            raise ValueError(
                f"the formula in cell {cell.coordinate} of the sheet {title} has no saved value; "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )
        values[i][j] = cell.value
    return values


def _may_be_formula(cell: Any) -> bool:
    """Text may begin with = too, and is then its own saved value. An array's formula is an object with a range."""
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")


def _rows(sheet: Sheet) -> Rows:
    check_unpacked(_CELL * len(sheet) * max(map(len, sheet)))
    # Read from the bottom, a column's first value is data and not its title, so new cells get that type.
    codecs = [Codec(pd.Series(column[::-1], dtype=object)) for column in zip_longest(*sheet)]
    texts = pa.array(list(zip(*(codec.text.tolist()[::-1] for codec in codecs), strict=True)), LISTS)

    def save(header: list[str] | None, table: pd.DataFrame) -> Sheet:
        columns = [codecs[min(place, len(codecs) - 1)].values(cells).tolist() for place, cells in table.items()]
        body = [[None if pd.isna(cell) else cell for cell in row] for row in zip(*columns, strict=True)]
        return body if header is None else [[title or None for title in header], *body]

    return Rows.of(texts, np.arange(1, len(sheet) + 1), save)


def _save(sheets: dict[str, Sheet]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cells in sheet.iter_rows():
            for cell in cells:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # Otherwise text that begins with = becomes a formula.
    sink = io.BytesIO()
    book.save(sink)
    return sink.getvalue()
