"""The record of a detector, which keeps the true communities from it and checks its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.gnn import GNN
from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.records import Record

Kind = Literal["gnn", "edges", "features"]


@dataclass(frozen=True)
class Detector(Record):
    """A function ``(graph, k, seed) -> a label for each node``, and its description.

    k is the number of communities to look for, which a detector may ignore. The seed is below 2³², which any library
    takes, unless the function is a :class:`GNN`.

    Attributes:
        kind: what it reads: ``edges``, ``features``, or both, as a ``gnn`` does.
    """

    kind: Kind = field(default="gnn", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind not in get_args(Kind):
            raise ValueError(f"kind cannot be {self.kind!r}: choose from {', '.join(get_args(Kind))}")

    def __call__(self, graph: Graph, k: int, seed: int) -> NDArray[np.int64]:
        """Each node's cluster, as a number from 0 to n − 1."""
        if isinstance(self.function, GNN):
            return self.function(graph, k, seed)
        unlabelled = graph if graph.communities is None else graph.with_communities(None)
        answer = self.function(unlabelled, k, int(seed) % 2**32)
        labels = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
        if labels.shape != (graph.n_nodes,) or (labels != labels).any():
            raise ValueError(
                f"the detector {self.name} must return a label, never NaN, for each of the {graph.n_nodes:,} nodes; "
                f"it returned {type(answer).__name__} of shape {labels.shape}"
            )
        return np.unique(labels, return_inverse=True)[1]

    def fit_edited(self, graph: Graph, edits: Sequence[Edits], k: int, seeds: NDArray) -> NDArray[np.int64]:
        """(fits, n) labels of edited copies of a graph, each with its seed."""
        if isinstance(self.function, GNN):
            return self.function.fit_edited(graph, edits, k, seeds)
        return np.stack([self(graph.apply(each), k, seed) for each, seed in zip(edits, seeds, strict=True)])

    def fit_best(self, graph: Graph, k: int, seeds: NDArray) -> NDArray[np.int64]:
        """(repeats, n) labels from (repeats, restarts) seeds. Only a :class:`GNN` has a loss to restart for."""
        if isinstance(self.function, GNN):
            return self.function.fit_best(graph, k, seeds)
        return np.stack([self(graph, k, seed) for seed in seeds[:, 0]])
