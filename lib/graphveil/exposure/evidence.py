"""All that the adversary who knows the method reads off one graph."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from graphveil.exposure.findings import Nodes
from graphveil.exposure.observed import Observed
from graphveil.exposure.statistics import standardised, within_community
from graphveil.exposure.ties import of_ties
from graphveil.exposure.twins import against_twin, profiles_of, twins_of

Columns = list[NDArray[np.floating]]  # Each holds a score for every node.


class Evidence:
    """``columns`` has each node's statistics: as they are, and against its neighbours, its community and its twins."""

    def __init__(self, observed: Observed) -> None:
        self.twins, against_twins = _twins(observed)  # First, since that needs the most memory.
        self.columns: Columns = list(observed.statistics.values())
        self.columns += [standardised(values) for _, values in of_ties(observed.edges, observed.communities)]
        self.columns += map(standardised, _against_surroundings(observed))
        self.columns += against_twins

        edges = observed.edges
        inside = edges.inside(observed.communities)
        self.walk = edges.walk
        self.partitions = [observed.communities, observed.fine_communities]
        self.kinds_of_tie = [_kept(edges.walk, kind) for kind in (inside, ~inside, edges.wedges.common == 0)]

    def company(self, log_odds: NDArray) -> Columns:
        """How suspect the nodes around each node are. Members stay linked, and an imitation has an innocent twin."""
        return list(map(standardised, self._company(log_odds)))

    def _company(self, log_odds: NDArray) -> Iterator[NDArray]:
        suspicion = expit(log_odds)
        around = self.walk @ suspicion
        yield around
        yield self.walk @ around
        yield self.walk @ (suspicion * around)
        yield np.sqrt(self.walk @ suspicion**2)
        yield around * np.diff(self.walk.indptr)
        for ties in self.kinds_of_tie:
            total = ties @ suspicion
            yield total
            yield total / np.maximum(np.diff(ties.indptr), 1)
        for labels in self.partitions:
            yield (np.bincount(labels, suspicion)[labels] - suspicion) / np.bincount(labels)[labels]
        for twin in self.twins:
            yield log_odds[twin]


def _twins(observed: Observed) -> tuple[list[Nodes], Columns]:
    """Each node's twin of each kind, and how it compares with them."""
    profiles = profiles_of(observed)
    twins = twins_of(observed, profiles)
    columns: Columns = [standardised(values) for twin in twins for values in against_twin(observed, twin, profiles)]
    return [twin.node.copy() for twin in twins], columns


def _against_surroundings(observed: Observed) -> Iterator[NDArray]:
    for column in observed.statistics.values():
        values = column.astype(np.float32)
        yield values - observed.edges.walk @ values
        yield within_community(values, observed.communities)


def _kept(matrix: sparse.csr_array, is_kept: NDArray[np.bool_]) -> sparse.csr_array:
    """A matrix of ones at some of another's entries."""
    kept = sparse.csr_array((is_kept.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape, copy=True)
    kept.eliminate_zeros()
    return kept
