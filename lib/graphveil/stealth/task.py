"""A node classification task: a graph whose communities are the classes, and a split of its nodes."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphveil.datasets import networks, planetoid
from graphveil.edits import Edits
from graphveil.graph import Graph, checked_nodes
from graphveil.paths import data_folder


@dataclass(frozen=True, eq=False)
class Task:
    """Classifiers learn from ``train``, keep their best epoch on ``validation``, and are scored on ``test``.

    Each part is a list of node indices or a Boolean mask, and no node may be in two of them.
    """

    graph: Graph
    train: NDArray[np.int64]
    validation: NDArray[np.int64]
    test: NDArray[np.int64]

    def __post_init__(self) -> None:
        if self.graph.communities is None:
            raise ValueError("a task needs each node's class; give them with graph.with_communities(classes)")
        for part in ("train", "validation", "test"):
            object.__setattr__(self, part, checked_split(getattr(self, part), self.graph.n_nodes, part))
        if (uses := np.bincount(np.concatenate([self.train, self.validation, self.test]))).max() > 1:
            raise ValueError(f"node {uses.argmax()} is in more than one of train, validation and test")

    @classmethod
    def load(cls, name: str) -> "Task":
        """``cora``, ``citeseer`` or ``pubmed`` from the data folder, with its classes and Planetoid's public split."""
        if (name := name.lower()) not in networks.CITATIONS:
            raise ValueError(f"there is no task {name!r}; choose from {', '.join(networks.CITATIONS)}")
        graph = networks.as_provided(name)
        return cls(graph, *planetoid.read_split(name, data_folder() / networks.CITATIONS[name].folder))

    @classmethod
    def split(cls, graph: Graph, seed: int = 0) -> "Task":
        """A tenth of the nodes at random for training, a tenth for validation, and the rest for testing."""
        order = np.random.default_rng(seed).permutation(graph.n_nodes)
        tenth = -(-graph.n_nodes // 10)
        return cls(graph, *np.split(order, [tenth, 2 * tenth]))

    @property
    def classes(self) -> NDArray[np.int64]:
        """Each node's class, as a position in ``graph.labels``."""
        return self.graph.membership

    def apply(self, edits: Edits) -> "Task":
        return replace(self, graph=self.graph.apply(edits))

    def accuracy(self, predictions: NDArray[np.int64]) -> float:
        return float((predictions[self.test] == self.classes[self.test]).mean())


def checked_split(nodes: ArrayLike, n: int, name: str) -> NDArray[np.int64]:
    try:
        return checked_nodes(nodes, n)
    except ValueError:
        raise ValueError(f"{name} must be a non-empty list of nodes from 0 to {n - 1}, or a mask of {n}") from None


def checked_count(n_edits: int) -> int:
    if not isinstance(n_edits, Integral) or n_edits < 0:
        raise ValueError(f"n_edits must be a whole number from 0 up, not {n_edits!r}")
    return int(n_edits)
