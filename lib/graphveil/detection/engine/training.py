"""The fused backends' training loop: many independent fits, advanced together with a hand-derived gradient."""

from typing import NamedTuple

import torch
from torch import Tensor

from graphveil.detection.engine.backend import Backend, padded
from graphveil.detection.engine.encoder import AffineEncoder, DeepEncoder, is_affine
from graphveil.detection.engine.objective import OBJECTIVES
from graphveil.detection.engine.randomness import stream_keys
from graphveil.detection.engine.settings import GnnSettings
from graphveil.detection.engine.weights import Weights, layout


class Evaluation(NamedTuple):
    labels: Tensor  # (fits, n)
    terms: Tensor  # (fits, terms): see Objective.terms
    loss: Tensor  # (fits,) their weighted sum


class Fits:
    """One model for each graph of a backend's batch. No number passes from one fit to another."""

    def __init__(self, model: GnnSettings, backend: Backend, n_features: int, seeds: Tensor) -> None:
        self.model, self.backend = model, backend
        blocks = layout(model, n_features, backend.alignment)
        affine = is_affine(model, n_features)
        keys = stream_keys(seeds.to(backend.device), len(blocks) + model.steps)
        self.dropout_keys = keys[len(blocks) :]
        self.weights = Weights(blocks, keys[: len(blocks)], joined=affine)
        self.encoder = (AffineEncoder if affine else DeepEncoder)(model, backend, self.weights)
        self.objective = OBJECTIVES[model.objective](model, backend.degrees, padded(model.k, backend.alignment))

    def train(self) -> Evaluation:
        for step, keys in enumerate(self.dropout_keys, 1):
            self.differentiate(keys if self.model.dropout else None)
            self.backend.adam(self.weights.state, step, self.model.learning_rate, self.model.weight_decay)
        return self.evaluate()

    def differentiate(self, keys: Tensor | None) -> None:
        """Fill ``weights.gradients``, with the dropout that ``keys`` stand for."""
        (inputs, layer), head = self.encoder.forward(), self._head()
        assignment = self.backend.assign(inputs, layer, head, self.model.k, keys)
        gradient = self.objective.gradient(assignment, self.backend.propagate(assignment.soft))
        below, for_head = self.backend.assign_back(inputs, layer, head, self.model.k, keys, assignment.soft, gradient)
        self._head_back(for_head)
        self.encoder.backward(below)

    def evaluate(self) -> Evaluation:
        """The clusters and the loss, without dropout."""
        inputs, layer = self.encoder.forward()
        assignment = self.backend.assign(inputs, layer, self._head(), self.model.k, None)
        terms = self.objective.terms(assignment, self.backend.propagate(assignment.soft))
        loss = (terms * terms.new_tensor(self.model.term_weights)).sum(dim=1)
        return Evaluation(assignment.soft.argmax(dim=2), terms, loss)

    def _head(self) -> Tensor:
        """The head as one affine map. It has no activation, so its layers multiply before they meet a node."""
        values = self.weights.values
        if self.model.head_layers == 1:
            return values["out"]
        head = torch.bmm(values["mix"], values["out"][:, :-1])
        head[:, -1] += values["out"][:, -1]
        return head

    def _head_back(self, gradient: Tensor) -> None:
        values, gradients = self.weights.values, self.weights.gradients
        if self.model.head_layers == 1:
            gradients["out"].copy_(gradient)
            return
        torch.bmm(gradient, values["out"][:, :-1].mT, out=gradients["mix"])
        torch.bmm(values["mix"].mT, gradient, out=gradients["out"][:, :-1])
        gradients["out"][:, -1] = gradient[:, -1]
