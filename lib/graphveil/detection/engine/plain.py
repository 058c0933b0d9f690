"""The plain backend: the model of ``model.py`` under autograd, on any device that PyTorch supports.

A step takes the same number of launches for any number of fits, and never waits for the device.
"""

import torch
from torch import Tensor

from graphveil.detection.engine.graphs import GraphBatch
from graphveil.detection.engine.model import TERMS, soft_clusters
from graphveil.detection.engine.randomness import dropout_mask, stream_keys
from graphveil.detection.engine.settings import GnnSettings
from graphveil.detection.engine.training import Evaluation
from graphveil.detection.engine.weights import layout


class PlainFits:
    """One model for each graph of a batch. A seed gives the same initial weights and dropout as on every backend."""

    def __init__(self, model: GnnSettings, graphs: GraphBatch, seeds: Tensor) -> None:
        self.model, self.graphs = model, graphs
        blocks = layout(model, graphs.features.shape[2], alignment=1)
        keys = stream_keys(seeds.to(graphs.features.device), len(blocks) + model.steps)
        self.weights = {block.name: block.draw(key).requires_grad_() for block, key in zip(blocks, keys, strict=False)}
        self.dropout_keys = keys[len(blocks) :]

    def train(self) -> Evaluation:
        model = self.model
        optimiser = torch.optim.Adam(self.weights.values(), model.learning_rate, weight_decay=model.weight_decay)
        for keys in self.dropout_keys:
            optimiser.zero_grad()
            self.differentiate(keys if model.dropout else None)
            optimiser.step()
        return self.evaluate()

    def differentiate(self, keys: Tensor | None) -> None:
        """Fill the weights' gradients. The fits share no weight, so the sum of their losses trains each alone."""
        kept = None if keys is None else dropout_mask(keys, self.graphs.features.shape[1], self.model.k)
        soft = soft_clusters(self.model, self.weights, self.graphs, kept)
        self._loss(TERMS[self.model.objective](soft, self.graphs)).sum().backward()

    @torch.no_grad()
    def evaluate(self) -> Evaluation:
        """The clusters and the loss, without dropout."""
        soft = soft_clusters(self.model, self.weights, self.graphs, None)
        terms = TERMS[self.model.objective](soft, self.graphs)
        return Evaluation(soft.argmax(dim=2), torch.stack(terms, dim=1), self._loss(terms))

    def _loss(self, terms: list[Tensor]) -> Tensor:
        weighted = [weight * term for weight, term in zip(self.model.term_weights, terms, strict=True) if weight]
        return torch.stack(weighted).sum(dim=0)
