"""Cross-fitting over the nodes, so that none is scored by a model that saw it in any trial."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from graphveil.exposure.evidence import Columns
from graphveil.exposure.findings import Nodes
from graphveil.exposure.simulation import Trial

FOLDS = 4
BLOCK = 2**15  # Nodes that are scored at a time.


@dataclass(frozen=True)
class Folds:
    """The trials' examples, each node's fold, and the nodes that are not to be trusted as unedited examples."""

    trials: list[Trial]
    fold_of: NDArray[np.int64]
    suspects: Nodes = field(default_factory=lambda: np.empty(0, np.int64))

    def can_learn(self) -> bool:
        """Whether each fold's model has edited and unedited examples."""
        return bool(self.trials) and all(len(np.unique(self._labels()[kept])) == 2 for kept in self._training())

    def without(self, suspects: Nodes) -> Self:
        """With other suspects, unless that leaves too little to learn from."""
        changed = replace(self, suspects=suspects[: len(self.fold_of) // FOLDS])
        return changed if changed.can_learn() else self

    def fit(self, model: Any, tables: list[Columns]) -> list[Any]:
        """A fit for each fold. The tables begin with one for each trial."""
        examples = np.vstack([_rows(table, trial.nodes) for table, trial in zip(tables, self.trials, strict=False)])
        labels = self._labels()
        return [clone(model).fit(examples[kept], labels[kept]) for kept in self._training()]

    def log_odds(self, fits: list[Any], table: Columns) -> NDArray[np.float32]:
        log_odds = np.empty(len(self.fold_of), np.float32)
        for start in range(0, len(log_odds), BLOCK):
            block = slice(start, start + BLOCK)
            rows = _rows(table, block)
            for fold in np.unique(self.fold_of[block]):
                held_out = self.fold_of[block] == fold
                log_odds[block][held_out] = fits[fold].decision_function(rows[held_out])
        return log_odds

    def _labels(self) -> NDArray[np.bool_]:
        return np.concatenate([trial.is_edited for trial in self.trials])

    def _training(self) -> list[NDArray[np.bool_]]:
        """For each fold, the examples that its model learns from."""
        nodes = np.concatenate([trial.nodes for trial in self.trials])
        is_trusted = self._labels() | ~np.isin(nodes, self.suspects)
        return [is_trusted & (self.fold_of[nodes] != fold) for fold in range(FOLDS)]


def _rows(table: Columns, nodes: Nodes | slice) -> NDArray[np.float32]:
    return np.array([column[nodes] for column in table], np.float32).T
