"""The graph convolutions, up to the last SELU."""

import torch
from torch import Tensor

from graphveil.detection.engine.backend import Backend
from graphveil.detection.engine.settings import GnnSettings
from graphveil.detection.engine.weights import Weights

_NARROW = 64


def is_affine(model: GnnSettings, n_features: int) -> bool:
    """Whether the encoder is one affine map of a narrow matrix that training never changes."""
    return model.layers == 1 and model.skip != "channel" and n_features <= _NARROW


class AffineEncoder:
    """ÂXW + XW_skip + b = [ÂX, X] · layer, so ÂX is computed once and the backend applies the layer as it goes."""

    def __init__(self, model: GnnSettings, backend: Backend, weights: Weights) -> None:
        self.model, self.weights = model, weights
        features = backend.features()
        inputs = backend.propagate(features, normalized=True)
        self.inputs = backend.pack(torch.cat([inputs, features], dim=2) if model.skip == "matrix" else inputs)

    def forward(self) -> tuple[Tensor, Tensor | None]:
        return self.inputs, self.weights.values["layer"]

    def backward(self, gradient: Tensor) -> None:
        self.weights.gradients["layer"].copy_(gradient)
        if not self.model.bias:
            self.weights.gradients["bias0"].zero_()


class DeepEncoder:
    """Any number of layers Z = ÂHW + skip + b, where the skip is HW_skip or s ∘ HW, and H is X or SELU(Z)."""

    def __init__(self, model: GnnSettings, backend: Backend, weights: Weights) -> None:
        self.model, self.backend, self.weights = model, backend, weights
        self.saved: list[tuple[Tensor | None, Tensor]] = []

    def forward(self) -> tuple[Tensor, Tensor | None]:
        model, values, hidden = self.model, self.weights.values, None
        self.saved = []
        for layer in range(model.layers):
            mapped = self._map(hidden, values[f"conv{layer}"])
            self.saved.append((hidden, mapped))
            output = self.backend.propagate(mapped, normalized=True)
            if model.skip == "matrix":
                output += self._map(hidden, values[f"skip{layer}"])
            if model.skip == "channel":
                output.addcmul_(mapped, values[f"skip{layer}"])
            if model.bias:
                output += values[f"bias{layer}"]
            if layer + 1 < model.layers:
                hidden = self.backend.selu_(output)
        return output, None

    def backward(self, gradient: Tensor) -> None:
        model, values, gradients = self.model, self.weights.values, self.weights.gradients
        for layer, (hidden, mapped) in reversed(list(enumerate(self.saved))):
            conv, skip = f"conv{layer}", f"skip{layer}"
            # Â is symmetric, so the way back is the way there.
            through = {conv: self.backend.propagate(gradient, normalized=True)}
            if model.skip == "matrix":
                through[skip] = gradient
            if model.skip == "channel":
                through[conv].addcmul_(gradient, values[skip])
                torch.sum(mapped.mul_(gradient), dim=1, keepdim=True, out=gradients[skip])
            if model.bias:
                torch.sum(gradient, dim=1, keepdim=True, out=gradients[f"bias{layer}"])
            for name, part in through.items():
                if hidden is None:
                    self.backend.map_features_back(part, out=gradients[name])
                else:
                    torch.bmm(hidden.mT, part, out=gradients[name])
            if hidden is not None:
                below = through[conv] @ values[conv].mT
                if model.skip == "matrix":
                    below += gradient @ values[skip].mT
                gradient = self.backend.selu_back_(below, hidden)

    def _map(self, hidden: Tensor | None, matrix: Tensor) -> Tensor:
        return self.backend.map_features(matrix) if hidden is None else hidden @ matrix
