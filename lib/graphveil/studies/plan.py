"""The parameters of a sweep. A file under ``params`` and a chapter's parameters cell both hold exactly these."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from graphveil.datasets.networks import NETWORKS
from graphveil.detection.dmon import DMoN
from graphveil.hiding import METHODS
from graphveil.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Plan(Settings):
    """Every combination of the listed values is run. One value may stand for a list of one."""

    study: Literal["sweep"] = Field("sweep", description="the kind of study that the parameters are for")
    mu: list[Annotated[float, Field(ge=0.01, le=1)]] = Field(
        [0.3], min_length=1, description="LFR mixing parameters, from 0.01 to 1"
    )
    sigma_c: list[Annotated[float, Field(ge=0, le=1000)] | Literal["original"]] = Field(
        [1.0],
        min_length=1,
        description="spreads of the feature centroids, from 0 to 1000, or 'original' for a real network's features",
    )
    min_community: list[Annotated[int, Field(ge=2, le=85)]] = Field(
        [10], min_length=1, description="smallest LFR community sizes, from 2 to 85"
    )
    networks: list[str] = Field([], description=f"real networks to use in place of LFR graphs: {', '.join(NETWORKS)}")
    edges: str | None = Field(None, description="a graph file of your own, in place of LFR graphs and networks")
    nodes: list[str] | None = Field(None, description="node tables for the file in edges")
    members: str | None = Field(None, description="a file of node ids: the one group to hide in your graph")
    column: str | None = Field(None, description="the node column that holds your graph's communities")
    value: str | int | float | bool | None = Field(None, description="with column: the value of the one group to hide")
    methods: list[str] = Field(["dice", "fcom_dice"], min_length=1, description="concealment methods, by name")
    budgets: list[Share] = Field(
        [0.0, 0.2, 0.5, 1.0],
        min_length=1,
        description="edge edits as shares of the target's internal edges, from 0 to 1",
    )
    p: list[Share] = Field([0.5], min_length=1, description="shares of the budget spent on deletions, from 0 to 1")
    repeats: int = Field(1, ge=1, le=10_000, description="trials for each combination, from 1 to 10,000")
    targets: list[int] | None = Field(
        None, min_length=1, description="labels of the communities to hide; by default all with two nodes or more"
    )
    n_targets: int | None = Field(
        None, ge=1, description="hide only this many communities of each graph, spread over their sizes; 1 or more"
    )
    setup: Literal["published", "printed"] = Field(
        "published", description="'published', which made the paper's numbers, or 'printed', which its text describes"
    )
    graph_seed: Seed | None = Field(None, description="seed of the LFR graphs, from 0; by default the paper's")
    feature_seed: Seed | None = Field(None, description="seed of the Gaussian features, from 0; by default the paper's")
    seed: Seed = Field(0, description="seed from which each trial's own is derived, from 0")
    detector: dict[str, Any] = Field({}, description="changes to the DMoN settings, such as {steps: 400, device: cpu}")

    @field_validator("mu", "sigma_c", "min_community", "networks", "methods", "budgets", "p", "targets")
    @classmethod
    def _distinct(cls, values: list | None, info: ValidationInfo) -> list | None:
        if values is None:
            return None
        known = {"methods": METHODS, "networks": NETWORKS}.get(info.field_name or "")
        if known is not None and not set(values := [v if v in known else v.lower() for v in values]) <= set(known):
            raise ValueError(f"choose from {', '.join(known)}")
        # 0.1 + 0.2 and 0.3 must be one trial.
        return list(dict.fromkeys(round(value, 10) if isinstance(value, float) else value for value in values))

    @field_validator("detector")
    @classmethod
    def _valid_model(cls, changes: dict[str, Any]) -> dict[str, Any]:
        DMoN(**{"k": 1} | changes)
        return changes

    @property
    def names_group(self) -> bool:
        return self.members is not None or self.value is not None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "original" in self.sigma_c and not (self.networks or self.edges):
            raise ValueError("sigma_c can be 'original' only with networks or edges; LFR graphs take 0 to 1000")
        if self.edges and self.networks:
            raise ValueError("give edges or networks, not both")
        if not self.edges and (self.nodes or self.column or self.names_group):
            raise ValueError("nodes, members, column and value describe a graph of your own; name its file in edges")
        return self
