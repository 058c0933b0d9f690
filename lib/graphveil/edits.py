"""An ordered, replayable list of changes to a graph."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


def _no_indices() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Edits:
    """Edge flips in the order they were made, and the feature rows rewritten along the way.

    ``len(edits)`` counts the flips, and ``edits[:b]`` is the state after the first ``b`` of them.
    ``Edits()`` changes nothing.

    Attributes:
        pairs: (b, 2) distinct node pairs.
        adds: (b,) whether each pair is added; the others are removed.
        nodes: (r,) nodes whose features are rewritten. A node's last entry wins.
        rows: (r, d) their new features.
        steps: (r,) how many flips have been made when each row is rewritten; ascending.
    """

    pairs: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    adds: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    nodes: NDArray[np.int64] = field(default_factory=_no_indices)
    rows: NDArray[np.floating] = field(default_factory=lambda: np.empty((0, 0)))
    steps: NDArray[np.int64] = field(default_factory=_no_indices)

    def __post_init__(self) -> None:
        if self.pairs.shape != (len(self.adds), 2) or self.pairs.dtype.kind != "i" or self.adds.dtype != bool:
            raise ValueError("edits need integer pairs of shape (b, 2) and b Booleans in adds")
        if not len(self.nodes) == len(self.rows) == len(self.steps):
            raise ValueError("edits need one row and one step for each rewritten node")

    @classmethod
    def of(cls, removed: NDArray[np.int64], added: NDArray[np.int64]) -> "Edits":
        """Remove some (b, 2) pairs, then add others."""
        pairs = np.concatenate([removed, added])
        return cls(pairs, np.arange(len(pairs)) >= len(removed))

    @property
    def added(self) -> NDArray[np.int64]:
        return self.pairs[self.adds]

    @property
    def removed(self) -> NDArray[np.int64]:
        return self.pairs[~self.adds]

    @property
    def rewritten(self) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
        """The distinct nodes whose features change, and the rows that they end with."""
        if not len(self.nodes):
            return self.nodes, self.rows
        nodes, last = np.unique(self.nodes[::-1], return_index=True)
        return nodes, self.rows[::-1][last]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, prefix: slice) -> "Edits":
        if not isinstance(prefix, slice) or prefix.start not in (None, 0) or prefix.step not in (None, 1):
            raise TypeError("only a prefix of the edits can be replayed, as in edits[:10]")
        pairs = self.pairs[prefix]
        made = self.steps <= len(pairs)
        return Edits(pairs, self.adds[prefix], self.nodes[made], self.rows[made], self.steps[made])

    def __repr__(self) -> str:
        return f"Edits(removed={len(self.removed)}, added={len(self.added)}, feature_rows={len(self.rewritten[0])})"
