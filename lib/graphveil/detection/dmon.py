"""DMoN, Deep Modularity Networks (Tsitsulin et al. 2023): its presets, and the way in to the engine."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.engine.scaling import rescaled
from graphveil.detection.engine.settings import GnnSettings, Objective
from graphveil.edits import Edits
from graphveil.graph import Graph

PRESETS: dict[str, dict[str, Any]] = {
    "published": {},
    "printed": {"skip": "matrix", "bias": False, "head_layers": 1, "orthogonality": 0.0},
    "real": {"layers": 2, "skip": "channel", "bias": False, "learning_rate": 0.001},
}


class DMoN(GnnSettings):
    """A graph convolution and a softmax over k clusters, trained without labels to maximise modularity.

    The defaults are the ``published`` model, which made the paper's numbers. See :meth:`preset` for the others.

    >>> from graphveil import ecs, paper_lfr
    >>> graph = paper_lfr(mu=0.1)
    >>> ecs(graph.communities, DMoN(k=25).detect(graph, seed=0)) > 0.5
    True
    """

    objective: ClassVar[Objective] = "dmon"

    def __init__(self, k: int | None = None, **settings: Any) -> None:
        super().__init__(k=k, **settings)

    @classmethod
    def preset(cls, name: str, k: int, **changes: Any) -> Self:
        """The ``published`` model, the one ``printed`` in the paper's text, or the one used on ``real`` networks."""
        if name not in PRESETS:
            raise ValueError(f"there is no model {name!r}; choose from {', '.join(PRESETS)}")
        return cls(k, **PRESETS[name] | changes)

    @property
    def backend(self) -> str:
        """What trains it on this machine, as a value of ``device``. After a fallback, the one that took over."""
        from graphveil.detection.engine.devices import device_for

        return device_for(self)

    def detect(self, graphs: Graph | Sequence[Graph], seed: int | Sequence[int] = 0) -> Any:
        """Train one model on each graph, and return each node's cluster.

        Args:
            seed: one number gives each distinct graph an independent fit, which is the same in any batch.
                A list gives each graph its own seed; repeat a seed to pair fits on the same initial weights
                and dropout.

        Returns:
            (n,) labels for one graph, and (graphs, n) for a list. Graphs of different sizes give a list of arrays.
        """
        from graphveil.detection.engine.batches import cluster  # PyTorch takes a second to import.

        batch = [graphs] if isinstance(graphs, Graph) else list(graphs)
        if not batch or not all(isinstance(graph, Graph) for graph in batch):
            raise ValueError("detect takes a Graph or a non-empty list of them")
        if not all(graph.n_edges for graph in batch):
            raise ValueError("DMoN needs a graph with at least one edge")
        seeds = _seeds(batch, seed)
        if self.rescale:  # Each by its own units, whatever else is in the batch.
            scaled = {graph: rescaled(graph)[0] for graph in set(batch)}
            batch = [scaled[graph] for graph in batch]
        alike = defaultdict(list)
        for index, graph in enumerate(batch):
            alike[graph.need_features("DMoN").shape].append(index)
        labels: dict[int, NDArray] = {}
        for indices in alike.values():
            base = batch[indices[0]]
            edits = [base.edits_to(batch[index]) if batch[index] is not base else Edits() for index in indices]
            fits = cluster(self.but(rescale=False), base, edits, seeds[indices])
            labels.update(zip(indices, fits.labels.numpy(), strict=True))
        rows = [labels[index] for index in range(len(batch))]
        return rows[0] if isinstance(graphs, Graph) else np.stack(rows) if len(alike) == 1 else rows


def _seeds(graphs: list[Graph], seed: Any) -> NDArray[np.int64]:
    if isinstance(seed, Integral):
        hashes = (hashlib.sha256(f"{seed} {graph.fingerprint}".encode()).digest() for graph in graphs)
        return np.array([int.from_bytes(digest[:8]) >> 1 for digest in hashes])
    seeds = np.asarray(seed)
    if seeds.shape != (len(graphs),) or seeds.dtype.kind not in "iu":
        raise ValueError(f"seed must be a whole number, or a list of {len(graphs)}: one for each graph")
    return seeds.astype(np.int64)
