"""An array with a row for each node as attributes, and the way back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphveil.io.formats.parsed import MAX_NODES, Contents, check_size

MOST_COLUMNS = 200  # A wider array that is mostly zeros stays one sparse matrix.


class Block:
    """The array is either in ``table``, as the columns name[0], name[1] and so on, or in ``matrices``."""

    def __init__(self, name: str, array: Any, ids: pd.Index, titles: Sequence[Any] | None = None) -> None:
        self.name = name
        self.array = array
        n = len(ids)
        self.width = int(np.prod(array.shape)) // n
        if self.width > MAX_NODES:
            raise ValueError(f"{name} has {self.width:,} columns, and the limit is {MAX_NODES:,}")
        rows = array.reshape(n, self.width)
        is_sparse = sparse.issparse(rows) or (rows.dtype.kind != "U" and 4 * np.count_nonzero(rows) < rows.size)
        self.table = pd.DataFrame(index=ids)
        self.matrices: dict[str, sparse.csr_array] = {}
        if is_sparse and self.width > MOST_COLUMNS:
            self.matrices[name] = sparse.csr_array(rows)
            self.matrices[name].check_format()
        else:
            check_size(n, self.width)
            names = [name] if self.width == 1 else [f"{name}[{title}]" for title in titles or range(self.width)]
            self.table = pd.DataFrame(rows.toarray() if sparse.issparse(rows) else rows, ids, names)

    def is_in(self, tables: Contents) -> bool:
        return self.name in tables.matrices or bool(self.table.columns.isin(tables.nodes.columns).any())

    def rows_of(self, tables: Contents) -> Any:
        """The edited rows, sparse if the array is. A column that is gone becomes zeros, so the rest stay in place."""
        if self.matrices:
            empty = sparse.csr_array((len(tables.nodes), self.width))
            rows = sparse.csr_array(tables.matrices.get(self.name, empty), dtype=self.array.dtype, copy=True)
            # Stored zeros, or the order of a row's entries, would show which rows were edited.
            rows.eliminate_zeros()
            rows.sort_indices()
            return rows if sparse.issparse(self.array) else rows.toarray()
        values = tables.nodes.reindex(columns=self.table.columns, fill_value=0).to_numpy().astype(self.array.dtype)
        return sparse.csr_array(values) if sparse.issparse(self.array) else values

    def array_of(self, tables: Contents, places: NDArray[np.int64], n: int) -> Any:
        """An array like the original with n rows, of which the edited ones stand at ``places``."""
        rows = self.rows_of(tables)
        length = self.array.shape[0]
        is_row_vector = self.array.ndim == 2 and length == 1
        shape = (1, n) if is_row_vector else (n, *self.array.shape[1:])
        if sparse.issparse(rows):
            entries = rows.tocoo()
            placed = sparse.csr_array((entries.data, (places[entries.row], entries.col)), shape=(n, self.width))
            return type(self.array)(placed.reshape(shape))
        placed = np.zeros((n, self.width), rows.dtype)
        placed[places] = rows
        return placed.reshape(shape)
