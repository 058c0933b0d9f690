"""A square adjacency matrix in text or on a sheet."""

import re
from typing import Any

import numpy as np
import pandas as pd

from graphveil.io.formats.delimited import Rows
from graphveil.io.formats.ends import NUMBER, named_ends
from graphveil.io.formats.parsed import Contents, ParsedFile

_NO_EDGE = ("", "-", "NA")
_SMALL = 4  # So many edges with weights or times may fill a square by chance.


def text_matrix(rows: Rows) -> ParsedFile | None:
    """The rows as a matrix, if they are a square of numbers: bare, with a header, or labelled alike on both sides."""
    width = int(rows.widths.max())
    if width < 3 or len(rows) not in (width, width + 1):
        return None
    ids, has_header, has_labels = _margins(rows, width)
    body = rows[1:] if has_header else rows
    n = len(body)
    if len(ids) != n or n + has_labels != width or not ids.is_unique:
        return None
    cells = np.column_stack([body.column(place).to_numpy(object) for place in range(width - n, width)])
    codes, texts = pd.factorize(cells.ravel())
    numbers = pd.to_numeric(["0" if text in _NO_EDGE else text.replace(",", ".") for text in texts], errors="coerce")
    if np.isnan(numbers).any():
        return None
    matrix = numbers[codes].reshape(n, n)
    undirected = bool((matrix == matrix.T).all())
    diagonal = matrix.diagonal()
    is_plain = (
        has_labels or not diagonal.any() or (undirected and not np.ptp(diagonal)) or np.isin(matrix, (0, 1)).all()
    )
    if not matrix.any() or (n <= _SMALL and not is_plain):
        return None

    sources, targets = np.nonzero(np.triu(matrix) if undirected else matrix)
    edges = pd.DataFrame({"source": ids[sources], "target": ids[targets]})
    weights = pd.Series(cells[sources, targets], dtype="str")
    if weights.nunique() > 1:
        edges["weight"] = weights
    corner = rows.first[:-n]
    no_edge = pd.Series([*cells[matrix == 0][: 10 * n], "0"]).mode()[0]

    def write(tables: Contents) -> Any:
        # The original order is not kept, since matrices are often sorted by group. Without a header it is the ids.
        names = tables.nodes.index if has_header else ids.append(tables.nodes.index.difference(ids, sort=False))
        sources, targets = (names.get_indexer(tables.edges[end]) for end in ("source", "target"))
        grid = np.full((len(names), len(names)), no_edge, object)
        grid[sources, targets] = tables.edges.get("weight", "1" if "weight" in edges else weights[0])
        if undirected:
            grid[targets, sources] = grid[sources, targets]
        table = pd.DataFrame(np.column_stack([names, grid]) if has_labels else grid, dtype="str")
        return rows.save([*corner, *names] if has_header else None, table)

    note = "it is read as an adjacency matrix" + ("" if has_header else ", and its nodes are numbered from 0")
    return ParsedFile(write, pd.DataFrame(index=ids), edges, undirected=undirected, notes=[note])


def _margins(rows: Rows, width: int) -> tuple[pd.Index, bool, bool]:
    """The ids, whether a header lists them, and whether each row begins with its own."""
    first = rows.first
    labels = rows[1:].column(0).tolist()
    corner = first[: -len(labels)]
    titles = first[-len(labels) :]
    as_r_has_them = [label if label[:1].isalpha() else f"X{label}" for label in labels]
    # The first row and column of a symmetric matrix are alike too, but they meet in a number.
    if titles in (labels, as_r_has_them) and len(rows) == width and not re.fullmatch(NUMBER, "".join(corner)):
        return pd.Index(labels, dtype="str"), True, True
    counts_columns = first in (list(map(str, range(start, start + width))) for start in (0, 1))
    has_words = not all(re.fullmatch(NUMBER, cell) or cell in _NO_EDGE for cell in first)
    if len(rows) > width and (counts_columns or has_words) and not named_ends(first):
        return pd.Index(first, dtype="str"), True, False
    return pd.RangeIndex(width).astype("str"), False, False
