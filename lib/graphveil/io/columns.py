"""What a column of attributes holds, and the features that it gives."""

import itertools
import re
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

MAX_CATEGORIES = 500
MOST_DENSE = 10_000_000  # Cells.
DIRECTIONS = 128
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "inf", "-inf")
LIST_MARK = re.compile(r"\s*[,;|\[\]'\"]\s*")  # What stands between the items of a cell that lists several.
_NOTATIONS = {
    (group, point): re.compile(
        rf"[-+]?(\d+|[1-9]\d?\d?({re.escape(group)}\d{{3}})+)({re.escape(point)}\d+)?([eE][-+]?\d+)?"
    )
    for group, point in [("", ","), (",", "."), (".", ","), *itertools.product(" \xa0\u202f'", ",.")]
}


def plain(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


class Column:
    """Cells as positions ``codes`` in the distinct ``values``, which are sorted and occur ``counts`` times."""

    def __init__(self, cells: pd.Series) -> None:
        self.codes, values = pd.factorize(cells, sort=True, use_na_sentinel=False)
        self.is_text = not pd.api.types.is_numeric_dtype(cells)
        self.values = values.to_numpy(object if self.is_text else None)
        self.counts = np.bincount(self.codes)

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """For each value, whether it stands for no number."""
        if self.is_text:
            return np.array([value.lower() in MISSING for value in self.values], bool)
        return ~np.isfinite(self.values)

    @cached_property
    def blank(self) -> NDArray[np.bool_]:
        """For each value, whether it is missing. Among categories, "NA" and "None" are categories too."""
        return self.missing if self.numbers is not None else self.values == ""

    @cached_property
    def marks(self) -> tuple[str, str]:
        """The thousands and decimal marks of its numbers. "1,234" alone could be either, and stays text."""
        known = self.values[~self.missing] if self.is_text else ()
        if not re.search(r"[,' \xa0\u202f]|\.\d+\.", "\n".join(known)):
            return "", "."
        fitting = [marks for marks, pattern in _NOTATIONS.items() if all(map(pattern.fullmatch, known))]
        ambiguous = ("", ",") in fitting and (",", ".") in fitting
        return fitting[0] if fitting and not ambiguous else ("", ".")

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """Each value as a number, NaN where it is missing; or None if some value is not one."""
        known = self.values[~self.missing]
        numbers = np.full(len(self.values), np.nan)
        if self.marks != ("", "."):
            known = [value.replace(self.marks[0], "").replace(self.marks[1], ".") for value in known]
        try:
            numbers[~self.missing] = known
        except ValueError:
            return None
        return numbers if len(known) and np.isfinite(numbers[~self.missing]).all() else None

    @cached_property
    def stray(self) -> str | None:
        """A value that keeps a column of mostly numbers from being read as numbers."""
        if self.numbers is not None:
            return None
        known = self.values[~self.missing]
        sample = known[:: len(known) // 10_000 + 1]
        numeric = np.array([bool(re.fullmatch(r"[-+$€£]?[\d.,' \xa0]*\d ?%?", value)) for value in sample])
        if len(known) < 3 or numeric.mean() < 0.8:
            return None
        return known[np.isnan(pd.to_numeric(known, errors="coerce")).argmax()]

    @cached_property
    def is_serial(self) -> bool:
        """Whether it numbers the rows."""
        if self.numbers is None or len(self.values) != len(self.codes) or len(self.codes) < 10:
            return False
        return bool((self.numbers % 1 == 0).all() and np.ptp(self.numbers) == len(self.codes) - 1)

    @cached_property
    def width(self) -> int:
        """How many features it gives: one for numbers, one for each category, and none for names and free text."""
        if self.numbers is not None:
            return int(not self.is_serial)
        count = (~self.blank).sum()
        filled = self.counts[~self.blank].sum()
        return int(count) if count <= MAX_CATEGORIES and count < filled and count <= max(filled / 2, 5) else 0

    def features(self, cells: "Column | None" = None) -> NDArray[np.float64]:
        """A number or a one-hot row for each cell; or for other ``cells``, by this column's categories.

        A missing number becomes the median, and a missing category all zeros.
        """
        cells = cells or self
        if self.numbers is None:
            return (cells.values[:, None] == self.values[~self.blank])[cells.codes].astype(float)
        numbers = (np.full(len(cells.values), np.nan) if cells.numbers is None else cells.numbers)[cells.codes]
        if np.isnan(numbers).any():
            numbers[np.isnan(numbers)] = np.nanquantile(self.numbers[self.codes], 0.5, method="lower")
        return numbers[:, None]


class SparseFeatures:
    """A wide, sparse matrix as features: its own columns or, if it is large, its main singular directions."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self.is_large = matrix.shape[0] * matrix.shape[1] > MOST_DENSE

    def dense(self, rows: sparse.csr_array) -> NDArray[np.float32]:
        """The features of the matrix's rows, or of others like them."""
        rows = _finite(rows)
        rows.resize(rows.shape[0], self.matrix.shape[1])
        return rows @ self._directions if self.is_large else rows.toarray()

    @cached_property
    def _directions(self) -> NDArray[np.float32]:
        from sklearn.utils.extmath import randomized_svd

        return randomized_svd(_finite(self.matrix), DIRECTIONS, n_iter=3, random_state=0)[2].T


def _finite(matrix: sparse.csr_array) -> sparse.csr_array:
    copy = matrix.astype(np.float32, copy=True)
    copy.data[~np.isfinite(copy.data)] = 0
    return copy
