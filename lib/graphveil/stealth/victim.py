"""A trained node classifier, whose weights then stay frozen."""

import threading
import warnings
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from graphveil.detection.engine.runtime import ENGINE_SETTINGS
from graphveil.graph import Graph
from graphveil.stealth.architectures import ARCHITECTURES, Network, Wiring, wiring
from graphveil.stealth.matrices import feature_matrix
from graphveil.stealth.saint import subgraphs
from graphveil.stealth.task import Task

EPOCHS, LEARNING_RATE, WEIGHT_DECAY, VALIDATE_EVERY = 200, 0.01, 5e-4, 5
_SEEDED = threading.Lock()  # PyG draws from PyTorch's one global generator.


class Victim:
    """A classifier trained on a task with Adam, as it was at its best accuracy on the validation nodes.

    ``victim.accuracy(edited)`` is the **frozen** accuracy on an edited graph, and
    ``Victim(task.apply(edits)).accuracy()`` the **retrained** one.

    Args:
        architecture: ``gcn``, ``gat``, ``graphsage``, ``graphsaint``, ``gcn_jaccard`` or ``chebnet``.
    """

    def __init__(self, task: Task, architecture: str = "gcn", seed: int = 0, epochs: int = EPOCHS) -> None:
        if not isinstance(task, Task):
            raise ValueError("a victim trains on a Task, such as gv.Task.split(graph)")
        if architecture not in ARCHITECTURES:
            raise ValueError(f"there is no architecture {architecture!r}; choose from {', '.join(ARCHITECTURES)}")
        if epochs < 1:
            raise ValueError(f"epochs must be 1 or more, not {epochs}")
        self.task, self.architecture, self.features = task, architecture, feature_matrix(task.graph)
        self._design = ARCHITECTURES[architecture]
        with _SEEDED, ENGINE_SETTINGS, torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(int(seed))
            self.network = Network(self._design, self.features.shape[1], len(task.graph.labels))
            self._train(epochs, np.random.default_rng(seed))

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
            return self.network.eval()(features, wires).numpy()

    def _train(self, epochs: int, random: np.random.Generator) -> None:
        task, network, best = self.task, self.network, -1
        wires, classes = self._design.wire(task.graph, self.features), torch.tensor(task.classes)
        optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        for epoch, (nodes, features, batch_wires, shares) in enumerate(self._batches(wires, epochs, random), 1):
            optimizer.zero_grad()
            labelled = np.flatnonzero(shares)
            logits = network.train()(features, batch_wires)[labelled]
            losses = torch.nn.functional.cross_entropy(logits, classes[nodes[labelled]], reduction="none")
            (losses @ torch.tensor(shares[labelled], dtype=torch.float32)).backward()
            optimizer.step()
            if epoch % VALIDATE_EVERY == 0 or epoch == epochs:
                right = (self._logits(self.features, wires).argmax(axis=1) == task.classes)[task.validation].sum()
                if right >= best:
                    best, weights = right, deepcopy(network.state_dict())
        network.load_state_dict(weights)
        if best <= np.bincount(task.classes[task.validation]).max(initial=0):
            warnings.warn("the victim does no better than guessing; try standardising the features", stacklevel=3)

    def _batches(self, wires: Wiring, count: int, random: np.random.Generator) -> Iterator[tuple]:
        """For each step: the nodes, their features and wiring, and each one's share of the loss."""
        graph, train = self.task.graph, self.task.train
        shares = np.bincount(train, minlength=graph.n_nodes) / len(train)
        if not self._design.sampled:
            yield from [(np.arange(graph.n_nodes), self.features, wires, shares)] * count
            return
        for nodes, edges, edge_weights, node_weights in subgraphs(graph, count, random):
            yield nodes, self.features[nodes], wiring(edges, edge_weights), shares[nodes] * node_weights
