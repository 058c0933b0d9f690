"""What an adversary makes of a graph, without knowing the target; and the F1 with which that recovers one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Clusters:
    """A partition, scored by the cluster that best matches the target.

    >>> Clusters(np.array([0, 0, 0, 1, 1])).recovery(np.array([0, 1]))
    0.8
    """

    labels: NDArray[np.integer]
    failed: bool = False

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.labels)

    def recovery(self, members: NDArray[np.int64]) -> float:
        clusters, shared = np.unique(self.labels[members], return_counts=True)
        return float((2 * shared / (self.sizes[clusters] + len(members))).max())


@dataclass(frozen=True, eq=False)
class Suspects:
    """Lists of nodes, most suspect first, scored by the best one.

    A list is cut to the target's size, which the adversary is assumed to know, unless ``whole`` is set.

    >>> Suspects([np.array([4, 0, 1])]).recovery(np.array([0, 1]))
    0.5
    """

    lists: list[NDArray[np.int64]]
    whole: bool = False
    failed = False

    def recovery(self, members: NDArray[np.int64]) -> float:
        flagged = (nodes if self.whole else nodes[: len(members)] for nodes in self.lists)
        return max(2 * int(np.isin(nodes, members).sum()) / (len(nodes) + len(members)) for nodes in flagged)


Finding = Clusters | Suspects
