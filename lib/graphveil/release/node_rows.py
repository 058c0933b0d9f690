"""New node rows. Each copies the whole row of one *donor*, so that its cells agree with each other.

Only measurements are not copied, since a copy of one would stand out. They get the hiding method's own numbers, and
the row of a sparse matrix is pieced together from those of the donor's peers.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from graphveil.io.columns import Column
from graphveil.release.tables import Tables

MATRIX_FROM = 20  # So many columns of numbers are a feature matrix, in which a copied row would be a rare duplicate.
TIED_FROM = 0.99  # The share of a column's variance that the other columns explain.
PEERS = 8  # The nodes from whose rows a sparse row is pieced together.
SAMPLE = 500  # Cells from which a column's number format is read.


def measurements(tables: Tables) -> list[str]:
    """All columns of a feature matrix; or else fractions that seldom repeat, and that no other column restates."""
    columns = tables.node_columns
    numeric = [name for name in tables.features(columns) if columns[name].numbers is not None]
    varying = [name for name in numeric if np.ptp(columns[name].features()) > 0]
    if not varying or len(varying) >= MATRIX_FROM:
        return varying
    values = np.hstack([columns[name].features() for name in varying])
    explained = np.maximum(_explained(values), _explained(stats.rankdata(values, axis=0)))
    free = [name for name, share in zip(varying, explained, strict=True) if share < TIED_FROM]
    return [name for name in free if _printer(columns[name])]


class NormalScores:
    """Measurements on a scale on which blends and noise keep each column's distribution, however skewed it is.

    A feature matrix stays as it is, and so does a column with zeros, which get no noise.
    """

    def __init__(self, table: NDArray | None) -> None:
        self.scores = table
        self.knots: dict[int, tuple[NDArray, NDArray]] = {}  # A column's sorted scores and values.
        if table is not None and table.shape[1] < MATRIX_FROM:
            self.scores = table.copy()
            for column in np.flatnonzero(table.all(axis=0)).tolist():
                # The quarter of a rank keeps the median's score from being a zero.
                self.scores[:, column] = stats.norm.ppf((stats.rankdata(table[:, column]) + 0.25) / (len(table) + 1))
                self.knots[column] = np.sort(self.scores[:, column]), np.sort(table[:, column])

    def values(self, scores: NDArray) -> NDArray:
        values = scores.copy()
        for column, knots in self.knots.items():
            values[:, column] = np.interp(scores[:, column], *knots)
        return values


def identifies(column: Column) -> bool:
    """Whether it is text that mostly differs from node to node, as names and addresses do."""
    return column.numbers is None and not column.width and 2 * len(column.values) > len(column.codes)


def new_nodes(
    tables: Tables, ids: pd.Index, donors: NDArray[np.int64], numbers: dict[str, NDArray], random: np.random.Generator
) -> Tables:
    """Nodes with their donors' rows, except for other numbers in some columns. A donor's blank stays blank."""
    copies = tables.take(donors)
    cells = {name: column.array for name, column in copies.nodes.items()}
    for name, values in numbers.items():
        column = tables.node_columns[name]
        printer = _printer(column)
        written = [printer(value) for value in values.tolist()] if printer else _nearest(column, values)
        blank = column.blank[column.codes[donors]]
        cells[name] = pd.Series(np.where(blank, cells[name], written), dtype=copies.nodes[name].dtype).array
    matrices = {name: _pieced(matrix, _peers(tables, donors, random)) for name, matrix in tables.matrices.items()}
    return replace(copies, nodes=pd.DataFrame(cells, ids), edges=tables.edges[:0], matrices=matrices)


def _peers(tables: Tables, donors: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
    """For each donor, itself and the ends of random walks from it. Two steps keep to its side."""
    graph = tables.structure
    adjacency = graph.to_scipy()
    peers = np.repeat(donors[:, None], PEERS, axis=1)
    walks = graph.degrees[peers] > 0
    walks[:, 0] = False
    for _ in range(2):
        here = peers[walks]
        peers[walks] = adjacency.indices[adjacency.indptr[here] + random.integers(graph.degrees[here])]
    return random.permuted(peers, axis=1)


def _pieced(matrix: sparse.csr_array, peers: NDArray[np.int64]) -> sparse.csr_array:
    """Rows in which each peer gives one stretch of columns. Rows with a fixed sum or length are copied whole."""
    sizes = (abs(matrix).sum(axis=1), matrix.power(2).sum(axis=1))
    if not matrix.nnz or any(np.allclose(size[size > 0], size.max(), rtol=1e-4) for size in sizes):
        return matrix[peers[:, 0]]
    entries = np.bincount(matrix.indices, minlength=matrix.shape[1])
    stretch = (entries.cumsum() - entries) * PEERS // matrix.nnz
    pieces = [matrix[rows].multiply(stretch == place) for place, rows in enumerate(peers.T)]
    rows = sparse.csr_array(sum(pieces), dtype=matrix.dtype)
    rows.eliminate_zeros()
    return rows


def _explained(values: NDArray) -> NDArray[np.float64]:
    """For each column, the R² of a linear fit to the others."""
    correlations = np.atleast_2d(np.corrcoef(values, rowvar=False))
    ridge = 1e-9 * np.eye(len(correlations))
    return 1 - 1 / np.diag(np.linalg.inv(correlations + ridge))


def _nearest(column: Column, numbers: NDArray) -> NDArray:
    """The column's own cells that are closest to some numbers."""
    assert column.numbers is not None
    codes = column.numbers.argsort(kind="stable")[: (~column.blank).sum()]
    places = np.interp(numbers, column.numbers[codes], np.arange(len(codes)))
    return column.values[codes[np.rint(places).astype(int)]]


def _printer(column: Column) -> Callable[[float], str | float] | None:
    """How to write a new number, in a column of fractions that seldom repeat and are all written alike."""
    assert column.numbers is not None
    filled = np.flatnonzero(~column.blank & (column.numbers != 0))
    if not (column.numbers[filled] % 1).any() or 2 * len(filled) < column.counts[filled].sum():
        return None
    if not column.is_text:
        return float
    sample = filled[:: len(filled) // SAMPLE + 1]
    cells = column.values[sample].tolist()
    point = column.marks[1]
    decimals = max(len(re.split("[eE]", cell)[0].partition(point)[2]) for cell in cells)
    styles: list[Callable[[float], str]] = [
        lambda x: f"{x:.{decimals}f}".replace(".", point),
        lambda x: f"{x:.{decimals}e}".replace(".", point),
        lambda x: str(np.float32(round(x, decimals))).replace(".", point),
        lambda x: str(round(x, decimals)).replace(".", point),
        lambda x: str(round(x, decimals)).removesuffix(".0").replace(".", point),
        lambda x: str(x).replace(".", point),
        lambda x: str(np.float32(x)).replace(".", point),
    ]
    return next((style for style in styles if list(map(style, column.numbers[sample].tolist())) == cells), None)
