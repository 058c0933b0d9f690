"""A GNN as a detector: its settings, the features that it is given, and many fits in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.dmon import DMoN
from graphveil.detection.features import has_features, prepared
from graphveil.edits import Edits
from graphveil.graph import Graph


@dataclass(frozen=True)
class GNN:
    """``model`` with whatever k it is called with.

    Attributes:
        scale: it reads :func:`~graphveil.detection.features.prepared` features times this. With ``None`` it reads
            the graph's own, as the paper's model does.
    """

    model: DMoN
    scale: float | None = None

    def __call__(self, graph: Graph, k: int, seed: int) -> NDArray[np.int64]:
        return self.fit_edited(graph, [Edits()], k, np.array([seed]))[0]

    def fit_edited(self, graph: Graph, edits: Sequence[Edits], k: int, seeds: NDArray) -> NDArray[np.int64]:
        """(fits, n) labels of edited copies of a graph, trained as one batch on one core or the GPU."""
        seen = self.as_seen(graph)
        edits_seen = [self._edits_seen(graph, seen, each) for each in edits]
        return _engine().fit_batch(self.model.but(k=k), seen, edits_seen, seeds.astype(np.int64)).labels.numpy()

    def fit_best(self, graph: Graph, k: int, seeds: NDArray) -> NDArray[np.int64]:
        """For each row of (repeats, restarts) seeds, the labels of the fit with the least loss. It uses all cores."""
        repeats, restarts = seeds.shape
        fits = _engine().cluster(self.model.but(k=k), self.as_seen(graph), [Edits()] * seeds.size, seeds.ravel())
        best = fits.loss.numpy().reshape(repeats, restarts).argmin(axis=1)
        return fits.labels.numpy()[best + restarts * np.arange(repeats)]

    def but(self, k: int, device: str = "auto") -> "GNN":
        """The same with this k, and on another device unless that is ``auto``."""
        return replace(self, model=self.model.but(k=k, device=self.model.device if device == "auto" else device))

    @property
    def on_gpu(self) -> bool:
        return _engine().on_gpu(self.model)

    def cpu_workers(self, graph: Graph) -> int:
        """How many batches this machine's cores and memory can train at a time."""
        return _engine().cpu_workers(self.model, self.as_seen(graph))

    def batch_size(self, graph: Graph, sharers: int) -> int:
        """How many fits to train together, when ``sharers`` workers use the device."""
        return _engine().batch_size(self.model, self.as_seen(graph), self.model.backend, sharers)

    def as_seen(self, graph: Graph) -> Graph:
        """The graph with the features that the model reads."""
        return graph if self.scale is None else graph.with_features(self.scale * prepared(graph))

    def _edits_seen(self, graph: Graph, seen: Graph, edits: Edits) -> Edits:
        """An adversary has only the edited graph, and prepares its features from that."""
        reads_the_same = self.scale is None or (not len(edits.nodes) and (not len(edits) or has_features(graph)))
        return edits if reads_the_same else seen.edits_to(self.as_seen(graph.apply(edits)))


def _engine() -> ModuleType:
    from graphveil.detection.engine import batches  # It imports PyTorch, which takes seconds.

    return batches
