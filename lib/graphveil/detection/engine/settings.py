"""What the engine trains: a GNN, its loss and its optimiser."""

from typing import ClassVar, Literal

from pydantic import Field

from graphveil.settings import Settings

Device = Literal["auto", "cpu", "cuda", "mps", "cpu-torch", "cuda-torch"]
Objective = Literal["dmon", "mincut", "diffpool"]


class GnnSettings(Settings):
    """Graph convolutions and a softmax over k clusters. Each detector's subclass names its objective."""

    objective: ClassVar[Objective]

    k: int = Field(ge=1, description="the most clusters that it may use")
    layers: int = Field(1, ge=1, le=8, description="graph convolutions, each followed by SELU")
    hidden: Literal[16, 32, 64, 128] = Field(64, description="their width")
    bias: bool = Field(True, description="whether they have a bias")
    skip: Literal["none", "matrix", "channel"] = Field(
        "none", description="how a layer's input bypasses the graph: by its own matrix, or by a weight per channel"
    )
    head_layers: Literal[1, 2] = Field(2, description="linear layers from the last convolution to the k logits")
    dropout: bool = Field(True, description="whether half of the logits are dropped at each step")
    collapse: float = Field(1.0, ge=0, description="weight of the collapse term")
    orthogonality: float = Field(1.0, ge=0, description="weight of the orthogonality term")
    steps: int = Field(201, ge=1, le=100_000, description="full-batch Adam steps")
    learning_rate: float = Field(0.005, gt=0, description="Adam's step size")
    weight_decay: float = Field(5e-4, ge=0, description="added to the gradient")
    rescale: bool = Field(True, description="whether features in very large or small units are standardised first")
    device: Device = Field("auto", description="auto takes the fastest backend that works")

    @property
    def term_weights(self) -> list[float]:
        """The loss is the sum of its terms with these weights. The first term is the objective's own."""
        return [1.0, self.collapse, self.orthogonality]
