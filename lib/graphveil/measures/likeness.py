"""How feature rows compare."""

import numpy as np
from numpy.typing import NDArray


def row_hash(row: NDArray[np.floating]) -> int:
    """Equal for equal rows, within one process."""
    return hash((row + 0.0).tobytes())  # Adding zero turns −0 into 0.


def unlikeness(rows: NDArray[np.floating], others: NDArray[np.floating]) -> NDArray[np.floating]:
    """(2, n) the cosine distance and the squared Euclidean distance from each row to its counterpart.

    >>> unlikeness(np.array([[2.0, 0], [0, 1]]), np.array([1.0, 0])).tolist()
    [[0.0, 1.0], [1.0, 2.0]]
    """
    lengths = np.linalg.norm(rows, axis=-1) * np.linalg.norm(others, axis=-1)
    return np.stack([1 - np.vecdot(rows, others) / np.maximum(lengths, 1e-30), np.square(rows - others).sum(axis=-1)])
