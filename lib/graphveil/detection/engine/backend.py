"""What a fused backend must provide: the passes over nodes and edges. All else is shared PyTorch code."""

from collections.abc import Sequence
from typing import ClassVar, Protocol

from torch import Tensor

from graphveil.detection.engine.objective import Assignment, LossGradient
from graphveil.edits import Edits
from graphveil.graph import Graph

SELU_SCALE = 1.0507009873554805
SELU_FLOOR = 1.7580993408473766  # The scale times alpha: SELU tends to minus this.
BETAS, EPSILON = (0.9, 0.999), 1e-8


class Backend(Protocol):
    """A batch of edited copies of one graph, laid out for a device.

    An affine map is a (fits, rows + 1, columns) tensor whose last row is the bias. Every column count is a
    multiple of ``alignment``.
    """

    device: ClassVar[str]
    alignment: ClassVar[int]
    degrees: Tensor  # (fits, n)

    def __init__(self, graph: Graph, edits: Sequence[Edits]) -> None: ...

    def features(self) -> Tensor:
        """(fits, n, d) X, with zero columns up to a multiple of ``alignment``."""

    def map_features(self, weights: Tensor) -> Tensor:
        """X · weights."""

    def map_features_back(self, gradient: Tensor, out: Tensor) -> None:
        """out = Xᵀ · gradient."""

    def propagate(self, values: Tensor, normalized: bool = False) -> Tensor:
        """A · values, which may overwrite the last such product; or D^-½ A D^-½ · values."""

    def selu_(self, values: Tensor) -> Tensor:
        """SELU, in place."""

    def selu_back_(self, gradient: Tensor, hidden: Tensor) -> Tensor:
        """The gradient below a SELU that gave ``hidden``. It may overwrite ``gradient``."""

    def pack(self, inputs: Tensor) -> Tensor:
        """The inputs of a ``layer``, in the form that the next two methods read."""

    def assign(self, inputs: Tensor, layer: Tensor | None, head: Tensor, k: int, keys: Tensor | None) -> Assignment:
        """S = softmax(dropout(head(SELU(layer(inputs))))), and its sums. It may overwrite the last S.

        Without ``layer`` the inputs go straight to SELU. The logits kept are those of ``dropout_mask``, or without
        ``keys`` all.
        """

    def assign_back(
        self,
        inputs: Tensor,
        layer: Tensor | None,
        head: Tensor,
        k: int,
        keys: Tensor | None,
        soft: Tensor,
        gradient: LossGradient,
    ) -> tuple[Tensor, Tensor]:
        """The gradients of the last ``assign``: for ``layer``, or without one for ``inputs``; and for ``head``."""

    def adam(self, state: Tensor, step: int, rate: float, decay: float) -> None:
        """One step of ``torch.optim.Adam`` on the four rows of ``state``: values, gradients and the two moments."""


def padded(columns: int, alignment: int) -> int:
    return -(-columns // alignment) * alignment
