"""What an adversary makes of a graph, and the F1 with which that recovers a group."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Nodes = NDArray[np.int64]
ARBITRARY_SEED = 0x9E3779B97F4A7C15  # A user's random group may well come from seed 0, and would then win every tie.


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

    def recovery(self, members: Nodes) -> float:
        return self.best_guess(members)[0]

    def best_guess(self, members: Nodes) -> tuple[float, Nodes]:
        """The F1, and the members that it names."""
        clusters, shared = np.unique(self.labels[members], return_counts=True)
        scores = 2 * shared / (self.sizes[clusters] + len(members))
        return float(scores.max()), members[self.labels[members] == clusters[scores.argmax()]]


@dataclass(frozen=True, eq=False)
class Suspects:
    """Lists of nodes, most suspect first, scored by the best one on the members that were not ``known`` already.

    A list is cut to the number of those, which the adversary is assumed to know, unless ``whole`` is set.

    >>> Suspects([np.array([4, 0, 1])]).recovery(np.array([0, 1]))
    0.5
    """

    lists: list[Nodes]
    whole: bool = False
    known: Nodes = field(default_factory=lambda: np.empty(0, np.int64))
    failed: bool = False

    def recovery(self, members: Nodes) -> float:
        return self.best_guess(members)[0]

    def best_guess(self, members: Nodes) -> tuple[float, Nodes]:
        """The F1, and the members that it names."""
        sought = np.setdiff1d(members, self.known) if len(self.known) else members
        guesses = []
        for nodes in self.lists:
            flagged = nodes if self.whole else nodes[: len(sought)]
            named = flagged[np.isin(flagged, sought)]
            guesses.append((2 * len(named) / max(len(flagged) + len(sought), 1), named))
        return max(guesses, key=lambda guess: guess[0])


Finding = Clusters | Suspects


def ranking(scores: NDArray) -> Nodes:
    """The nodes by falling score, without those whose score is NaN. Ties are shuffled: numbering is no evidence."""
    shuffled = np.random.default_rng(ARBITRARY_SEED).permutation(len(scores))
    order = shuffled[np.argsort(-scores[shuffled], kind="stable")]
    return order[: np.count_nonzero(~np.isnan(scores))]
