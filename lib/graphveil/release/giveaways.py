"""Proxies: columns that pick out a group, however well the edges were changed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from graphveil.io.columns import Column
from graphveil.release.tables import Tables

# Correlations with membership: of a column that no edit would mend, and of one that may not stay as it is.
BEYOND_REPAIR_FROM = 0.8
PROXY_FROM = 0.5
SIGNIFICANCE = 0.001  # Of a fit, after allowing for all the rules that were tried. A perfect one needs only 0.05.
FEW_ROWS = 40  # Among fewer, no fit is significant, so one value that fits closely counts without a test.
MOST_BOUNDS = 48  # The values at which a range may start or end.


class Rules(NamedTuple):
    """Rules of one kind: the marked rows and all rows that each picks, and how many could have been tried."""

    found: NDArray
    picked: NDArray
    tries: int


def proxies(columns: dict[str, Column], marked: NDArray[np.bool_], least: float) -> dict[str, str]:
    """The columns that pick out the marked rows with at least this correlation, each with the reason in words."""
    scores = {name: rule_correlation(column, marked) for name, column in columns.items()}
    return {name: f"it picks out the group by itself (correlation {x:.2f})" for name, x in scores.items() if x >= least}


def proxy_features(matrix: sparse.csr_array, marked: NDArray[np.bool_], least: float) -> NDArray[np.bool_]:
    """For each column of a sparse matrix, whether having an entry in it picks out the marked rows."""
    n, width = matrix.shape
    size = int(marked.sum())
    picked = (matrix != 0).sum(axis=0)
    found = (matrix[np.flatnonzero(marked)] != 0).sum(axis=0)
    by_chance = width * stats.hypergeom.sf(found - 1, n, size, picked)
    return (_correlation(found, picked, size, n) >= least) & (by_chance < SIGNIFICANCE)


def proxy_in_ids(
    tables: Tables, members: pd.Index, among: pd.Index, least: float = PROXY_FROM, only_labels: bool = False
) -> str:
    """What it is about the ids or labels that picks the members out of some nodes, if anything."""
    nodes = np.flatnonzero(tables.ids.isin(among))
    ids = tables.ids[nodes].to_series()
    clues: dict[str, pd.Series] = {}
    if not only_labels:
        clues |= {"ids": pd.Series(nodes), "spelling of the ids": ids, "numbers in the ids": _last_number(ids)}
    if tables.name_column in tables.nodes:
        labels = tables.names[nodes].to_series()
        clues |= {"labels": labels, "numbers in the labels": _last_number(labels)}
    columns = {what: Column(cells) for what, cells in clues.items()}
    return next(iter(proxies(columns, ids.isin(members).to_numpy(), least)), "")


def _last_number(cells: pd.Series) -> pd.Series:
    """As text, n1 to n16 lie far apart."""
    return cells.str.extract(r"([0-9]+)[^0-9]*$", expand=False).fillna("")


def rule_correlation(column: Column, marked: NDArray[np.bool_]) -> float:
    """How well a simple rule on one column picks out the marked rows, as a Matthews correlation from 0 to 1.

    The rules are: one value, or all but one; the values that other marked rows mostly have; a range, in numeric or
    alphabetical order; and a word. One that might fit by chance does not count.
    """
    n = len(marked)
    size = int(marked.sum())
    if len(column.values) < 2 or not 0 < size < n:
        return 0.0
    hits = np.bincount(column.codes[marked], minlength=len(column.values))
    one_value = float(abs(_correlation(hits, column.counts, size, n)).max())
    best = one_value if n < FEW_ROWS and one_value >= BEYOND_REPAIR_FROM else 0.0
    for found, picked, tries in _rules(column, hits):
        correlations = _correlation(found, picked, size, n)
        score = correlations.max(initial=0)
        if score < max(best, PROXY_FROM):
            continue
        rule = correlations.argmax()
        by_chance = tries * stats.hypergeom.sf(found[rule] - 1, n, size, picked[rule])
        significance = 0.05 if score > 0.99 else SIGNIFICANCE
        if by_chance < significance:
            best = float(score)
    return best


def _rules(column: Column, hits: NDArray[np.int64]) -> Iterator[Rules]:
    counts = column.counts
    yield Rules(np.append(hits, hits.sum() - hits), np.append(counts, counts.sum() - counts), len(counts))
    if len(counts) == 2:
        return

    # A row is picked when most of the other rows with its value are marked.
    picks_marked = 2 * (hits - 1) > counts - 1
    picks_others = (2 * hits > counts - 1) & (counts > 1)
    found = hits[picks_marked].sum(keepdims=True)
    yield Rules(found, found + (counts - hits)[picks_others].sum(), len(counts))

    order = np.arange(len(counts)) if column.numbers is None else column.numbers.argsort(kind="stable")
    found_below, picked_below = (np.append(0, each[order].cumsum()) for each in (hits, counts))
    bounds = np.flatnonzero(hits[order])
    if len(bounds) > MOST_BOUNDS:
        bounds = bounds[np.linspace(0, len(bounds) - 1, MOST_BOUNDS).astype(int)]
    low, high = (bounds[each] for each in np.triu_indices(len(bounds)))
    yield Rules(found_below[high + 1] - found_below[low], picked_below[high + 1] - picked_below[low], len(counts))

    if column.numbers is None:
        words = pd.Series(column.values).str.lower().str.findall(r"[^\W\d_]+|\d+").map(set).map(list).explode().dropna()
        totals = pd.DataFrame({"found": hits, "picked": counts}).loc[words.index].groupby(words.to_numpy()).sum()
        yield Rules(totals["found"].to_numpy(), totals["picked"].to_numpy(), len(totals))


def _correlation(found: NDArray, picked: NDArray, size: int, n: int) -> NDArray[np.float64]:
    spread = np.sqrt(picked * (n - picked.astype(float)) * size * (n - size))
    return (found * float(n) - picked * float(size)) / np.where(spread > 0, spread, np.inf)
