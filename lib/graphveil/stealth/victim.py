"""A trained node classifier, whose weights then stay frozen."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from graphveil.detection.engine.runtime import ENGINE_SETTINGS
from graphveil.graph import Graph
from graphveil.stealth.architectures import ARCHITECTURES, Classifier, Wiring, wiring
from graphveil.stealth.devices import Device, chosen_device, seeded
from graphveil.stealth.matrices import feature_matrix
from graphveil.stealth.saint import subgraphs
from graphveil.stealth.task import Task

EPOCHS, LEARNING_RATE, WEIGHT_DECAY, VALIDATE_EVERY = 200, 0.01, 5e-4, 5


class _Batch(NamedTuple):
    """What one training step sees, on the victim's device."""

    features: Any
    wires: Wiring
    labelled: Tensor  # The rows that count in the loss.
    classes: Tensor
    shares: Tensor  # Each of those rows' weight in it.


class Victim:
    """A classifier trained on a task with Adam, as it was at its best accuracy on the validation nodes.

    ``victim.accuracy(edited)`` is the **frozen** accuracy on an edited graph, and
    ``Victim(task.apply(edits)).accuracy()`` the **retrained** one.

    Args:
        architecture: ``gcn``, ``gat``, ``graphsage``, ``graphsaint``, ``gcn_jaccard`` or ``chebnet``.
        device: where it trains: ``auto``, ``cpu`` or ``cuda``. Once frozen, it predicts on the CPU.
    """

    def __init__(
        self, task: Task, architecture: str = "gcn", seed: int = 0, epochs: int = EPOCHS, *, device: Device = "auto"
    ) -> None:
        if not isinstance(task, Task):
            raise ValueError("a victim trains on a Task, such as gv.Task.split(graph)")
        if architecture not in ARCHITECTURES:
            raise ValueError(f"there is no architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}")
        if epochs < 1:
            raise ValueError(f"epochs must be 1 or more, not {epochs}")
        self.task = task
        self.architecture = architecture
        self.features = feature_matrix(task.graph)
        self._design = ARCHITECTURES[architecture]
        n, d = self.features.shape
        self.device = chosen_device(device, needed_bytes=8 * n * d)  # The dense features, and a subgraph's.
        with seeded(int(seed), self.device), ENGINE_SETTINGS, torch.enable_grad():
            self.classifier = Classifier(self._design, d, len(task.graph.labels)).to(self.device)
            self._train(epochs, np.random.default_rng(seed))
        self.classifier.cpu()

    def logits(self, graph: Graph | None = None) -> NDArray[np.float32]:
        """(n, classes) outputs of the last layer, on the task's graph or an edited one."""
        own = self.task.graph
        graph = own if graph is None else graph
        if not isinstance(graph, Graph):
            raise ValueError("give the edited Graph, as in graph.apply(edits)")
        if graph.n_nodes != own.n_nodes or np.shape(graph.features) != np.shape(own.features):  # type: ignore[arg-type]
            raise ValueError("the graph must have the nodes and feature columns that the victim was trained on")
        features = self.features if graph.features is own.features else feature_matrix(graph)
        with ENGINE_SETTINGS:
            return self._logits(features, self._design.wire(graph, features))

    def predict(self, graph: Graph | None = None) -> NDArray[np.int64]:
        """Each node's class, as a position in ``graph.labels``."""
        return self.logits(graph).argmax(axis=1)

    def accuracy(self, graph: Graph | None = None) -> float:
        """The share of test nodes that these weights get right."""
        return self.task.accuracy(self.predict(graph))

    def _logits(self, features: Any, wires: Wiring) -> NDArray[np.float32]:
        with torch.no_grad():
            return self.classifier.eval()(features, wires).cpu().numpy()

    def _train(self, epochs: int, random: np.random.Generator) -> None:
        task, classifier, best = self.task, self.classifier, -1
        features = self.features
        if self.device != "cpu":
            features = self._send(features.toarray() if sparse.issparse(features) else features)
        wires = tuple(map(self._send, self._design.wire(task.graph, self.features)))
        optimizer = torch.optim.Adam(classifier.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        for epoch, batch in enumerate(self._batches(features, wires, epochs, random), 1):
            optimizer.zero_grad()
            logits = classifier.train()(batch.features, batch.wires)[batch.labelled]
            losses = torch.nn.functional.cross_entropy(logits, batch.classes, reduction="none")
            (losses @ batch.shares).backward()
            optimizer.step()
            if epoch % VALIDATE_EVERY == 0 or epoch == epochs:
                right = (self._logits(features, wires).argmax(axis=1) == task.classes)[task.validation].sum()
                if right >= best:
                    best = right
                    weights = deepcopy(classifier.state_dict())
        classifier.load_state_dict(weights)
        if best <= np.bincount(task.classes[task.validation]).max(initial=0):
            warnings.warn("the victim does no better than guessing; try standardising the features", stacklevel=3)

    def _batches(self, features: Any, wires: Wiring, count: int, random: np.random.Generator) -> Iterator[_Batch]:
        task = self.task
        shares = np.bincount(task.train, minlength=task.graph.n_nodes) / len(task.train)
        if not self._design.sampled:
            yield from [self._batch(features, wires, task.classes, shares)] * count
            return
        for nodes, edges, edge_weights, node_weights in subgraphs(task.graph, count, random):
            sampled_wires = tuple(map(self._send, wiring(edges, edge_weights)))
            sampled_features = features[nodes if self.device == "cpu" else self._send(nodes)]
            yield self._batch(sampled_features, sampled_wires, task.classes[nodes], shares[nodes] * node_weights)

    def _batch(self, features: Any, wires: Wiring, classes: NDArray, shares: NDArray) -> _Batch:
        labelled = np.flatnonzero(shares)
        parts = (labelled, classes[labelled], shares[labelled].astype(np.float32))
        return _Batch(features, wires, *map(self._send, parts))

    def _send(self, array: NDArray | Tensor) -> Tensor:
        return torch.as_tensor(array, device=self.device)
