"""The parameters of a sweep. A file under ``params`` and a chapter's parameters cell both hold exactly these."""

import math
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from graphveil.datasets.networks import NETWORKS
from graphveil.datasets.paper import NODES
from graphveil.detection import DETECTORS
from graphveil.detection.dmon import DMoN
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.records import Registry
from graphveil.settings import Settings
from graphveil.studies.trials import CLEAN

# A run holds all of its graphs, and the seeds of all of its trials, in memory.
MAX_GRAPHS = 10_000
MAX_NODES = 20_000_000  # In all of its LFR graphs together.
MAX_SERIES = 200_000  # Combinations of a graph, a method, p and a detector.
MAX_TRIALS = 200_000_000
_REGISTRIES: dict[str | None, Registry] = {"methods": METHODS, "detectors": DETECTORS}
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
    n: list[Annotated[int, Field(ge=10)]] | None = Field(
        None, min_length=1, description="nodes of the LFR graphs, from 10; by default the graphs are the paper's"
    )
    average_degree: list[Annotated[float, Field(ge=1)]] | None = Field(
        None, min_length=1, description="mean degrees of the LFR graphs, from 1; by default the graphs are the paper's"
    )
    networks: list[str] = Field([], description=f"real networks to use in place of LFR graphs: {', '.join(NETWORKS)}")
    graphs: dict[str, Any] = Field({}, description="graphs by name, each a Graph or the module:function that makes one")
    edges: str | None = Field(None, description="a graph file of your own, in place of LFR graphs and networks")
    nodes: list[str] | None = Field(None, description="node tables for the file in edges")
    members: str | None = Field(None, description="a file of node ids: the one group to hide in your graph")
    column: str | None = Field(None, description="the node column that holds your graph's communities")
    value: str | int | float | bool | None = Field(None, description="with column: the value of the one group to hide")
    methods: list[Any] = Field(
        ["dice", "fcom_dice"], min_length=1, description="ways to hide: names, module:function, or functions"
    )
    detectors: list[Any] = Field(["dmon"], min_length=1, description="ways to find communities, given like the methods")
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

    def __init__(self, **values: Any) -> None:
        if isinstance(values.get("graphs"), Graph):
            values["graphs"] = {"graph": values["graphs"]}
        if values.get("graphs"):  # A graph's own features are never replaced unasked.
            values.setdefault("sigma_c", "original")
        super().__init__(**values)

    @field_validator("mu", "sigma_c", "min_community", "n", "average_degree", "budgets", "p", "targets")
    @classmethod
    def _distinct(cls, values: list | None) -> list | None:
        if values is None:
            return None
        # 0.1 + 0.2 and 0.3 must be one trial.
        return list(dict.fromkeys(round(value, 10) if isinstance(value, float) else value for value in values))

    @field_validator("networks")
    @classmethod
    def _known_networks(cls, names: list[str]) -> list[str]:
        distinct = list(dict.fromkeys(name.lower() for name in names))
        if not set(distinct) <= set(NETWORKS):
            raise ValueError(f"choose from {', '.join(NETWORKS)}")
        return distinct

    @field_validator("graphs")
    @classmethod
    def _named_graphs(cls, graphs: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        for name, graph in graphs.items():
            if name in ("lfr", *info.data.get("networks", ())):
                raise ValueError(f"the name {name} is taken; give your graph another")
            if not isinstance(graph, Graph) and not (isinstance(graph, str) and ":" in graph):
                raise ValueError(f"{name} is neither a Graph nor module:function")
        return graphs

    @field_validator("methods", "detectors")
    @classmethod
    def _resolvable(cls, choices: list, info: ValidationInfo) -> list:
        """Each once: by its name if it was given by name, and otherwise as it was given."""
        kept, records = [], []
        for choice in choices:
            record = _REGISTRIES[info.field_name].resolve(choice)
            if record not in records:
                records.append(record)
                kept.append(record.name if isinstance(choice, str) else choice)
        for name, count in Counter([CLEAN, *(record.name for record in records)]).items():
            if count > 1:
                kind = type(record).__name__
                raise ValueError(f"the name {name} is taken twice; give another with gv.{kind}(function, name=...)")
        return kept

    @field_serializer("methods", "detectors")
    def _as_names(self, choices: list, info: Any) -> list[str]:
        return [_REGISTRIES[info.field_name].resolve(choice).name for choice in choices]

    @field_serializer("graphs")
    def _as_text(self, graphs: dict[str, Any]) -> dict[str, str]:
        return {name: str(graph) for name, graph in graphs.items()}

    @field_validator("detector")
    @classmethod
    def _valid_model(cls, changes: dict[str, Any]) -> dict[str, Any]:
        DMoN(**{"k": 1} | changes)
        return changes

    @property
    def names_group(self) -> bool:
        return self.members is not None or self.value is not None

    @property
    def on_lfr(self) -> bool:
        return not (self.networks or self.graphs or self.edges)

    def check_size(self, targets: int) -> None:
        """Refuse a plan with too many trials, given how many targets its graphs have at least."""
        trials = targets * math.prod(map(len, (self.budgets, self.methods, self.p, self.detectors))) * self.repeats
        _at_most(MAX_TRIALS, trials, "trials")

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if self.on_lfr:
            sizes = self.n or [NODES]
            each_size = len(self.mu) * len(self.sigma_c) * len(self.min_community) * len(self.average_degree or [0])
            graphs = each_size * len(sizes)
            nodes = each_size * sum(sizes)
        else:
            graphs = (len(self.networks) + len(self.graphs) + bool(self.edges)) * len(self.sigma_c)
            nodes = 0
        _at_most(MAX_GRAPHS, graphs, "graphs")
        _at_most(MAX_NODES, nodes, "nodes")
        series = graphs * math.prod(map(len, (self.methods, self.p, self.detectors)))
        _at_most(MAX_SERIES, series, "combinations of a graph, a method, p and a detector")
        self.check_size(targets=graphs)
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "original" in self.sigma_c and self.on_lfr:
            raise ValueError("sigma_c can be 'original' only with networks, graphs or edges; LFR takes 0 to 1000")
        if (self.n or self.average_degree) and not self.on_lfr:
            raise ValueError("n and average_degree describe LFR graphs, so they go without networks, graphs and edges")
        if self.edges and (self.networks or self.graphs):
            raise ValueError("give edges, or networks and graphs, not both")
        if not self.edges and (self.nodes or self.column or self.names_group):
            raise ValueError("nodes, members, column and value describe a graph of your own; name its file in edges")
        return self


def _at_most(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise ValueError(f"the plan has at least {count:,} {things}, and one run takes at most {limit:,}")
