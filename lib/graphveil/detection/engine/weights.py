"""The weights of a batch of fits in one flat buffer."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from graphveil.detection.engine.backend import padded
from graphveil.detection.engine.randomness import uniform
from graphveil.detection.engine.settings import GnnSettings

CHANNEL_SKIP_START = 0.1


class Block(NamedTuple):
    """A matrix whose first ``rows`` and ``columns`` start as U(−bound, bound) + centre, and the rest as zero."""

    name: str
    shape: tuple[int, int]
    rows: int
    columns: int
    bound: float
    centre: float = 0.0

    def draw(self, keys: Tensor) -> Tensor:
        """The (fits, rows, columns) initial values, without the padding."""
        return uniform(keys, self.rows, self.columns, self.bound) + self.centre


def layout(model: GnnSettings, n_features: int, alignment: int) -> list[Block]:
    """Every weight matrix, initialised as PyG does: Glorot in ``GCNConv``, U(±1/√fan-in) in the head."""
    width, blocks = model.hidden, []
    for layer, fan_in in enumerate([n_features] + [width] * (model.layers - 1)):
        glorot = Block("", (padded(fan_in, alignment), width), fan_in, width, math.sqrt(6 / (fan_in + width)))
        blocks.append(glorot._replace(name=f"conv{layer}"))
        if model.skip == "matrix":
            blocks.append(glorot._replace(name=f"skip{layer}"))
        if model.skip == "channel":
            blocks.append(Block(f"skip{layer}", (1, width), 1, width, 0, CHANNEL_SKIP_START))
        blocks.append(Block(f"bias{layer}", (1, width), 1, width, 0))
    if model.head_layers == 2:
        blocks.append(Block("mix", (width + 1, width), width + 1, width, width**-0.5))
    blocks.append(Block("out", (width + 1, padded(model.k, alignment)), width + 1, model.k, width**-0.5))
    return blocks


class Weights:
    """``values[name]`` and ``gradients[name]`` are (fits, rows, columns) views, for each block of the layout.

    With ``joined``, the first layer's blocks lie together as one affine map, ``values["layer"]``.
    """

    def __init__(self, blocks: list[Block], keys: Tensor, joined: bool) -> None:
        fits = keys.shape[1]
        sizes = [math.prod(block.shape) for block in blocks]
        self.state = torch.zeros(4, fits * sum(sizes), device=keys.device)  # Values, gradients and Adam's moments.
        self.values, self.gradients = (_views(flat, blocks, fits, joined) for flat in self.state[:2])
        for block, key in zip(blocks, keys, strict=True):
            self.values[block.name][:, : block.rows, : block.columns] = block.draw(key)


def _views(flat: Tensor, blocks: list[Block], fits: int, joined: bool) -> dict[str, Tensor]:
    first = [block for block in blocks if joined and block.name.endswith("0")]
    shapes = {"layer": (sum(block.shape[0] for block in first), blocks[0].shape[1])}
    shapes |= {block.name: block.shape for block in blocks[len(first) :]}
    parts = flat.split([fits * math.prod(shape) for shape in shapes.values()])
    views = {name: part.view(fits, *shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}
    if first:
        rows = views["layer"].split([block.shape[0] for block in first], dim=1)
        views |= {block.name: view for block, view in zip(first, rows, strict=True)}
    return views
