"""The statistics of real networks in the paper's Table 4, as a study, so that they can be recorded."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from graphveil.datasets import networks
from graphveil.graph import Graph
from graphveil.measures.scores import modularity
from graphveil.runs.comparison import Criteria
from graphveil.runs.executors import Local
from graphveil.runs.jobs import Job
from graphveil.runs.runner import Run
from graphveil.settings import Settings


class NetworksPlan(Settings):
    study: Literal["network_statistics"] = Field("network_statistics", description="the kind of study")
    networks: list[str] = Field(min_length=1, description="real networks, by name")


class NetworksRun(Run):
    name = "network_statistics"
    criteria = Criteria(
        ["network"], {"nodes": 0.1, "edges": 0.1, "communities": 1, "consensus_modularity": 0.001}, groups=["network"]
    )

    def jobs(self) -> list[Job]:
        return [
            Job(_measure, {"network": name}, (networks.as_provided(name), networks.load(name)))
            for name in self.plan.networks
        ]

    def local(self, count: int) -> Local:
        return Local(1)  # Loading the networks was all the work.


def _measure(provided: Graph, graph: Graph, **_: Any) -> pd.DataFrame:
    n, labelled = graph.n_nodes, provided.communities is not None
    row = {
        "nodes": n,
        "edges": graph.n_edges,
        "density": 2 * graph.n_edges / (n * (n - 1)),
        "original_features": np.nan if graph.features is None else graph.features.shape[1],
        "provided_labels": len(provided.labels) if labelled else np.nan,
        "provided_modularity": modularity(provided) if labelled else np.nan,
        "communities": len(graph.labels),
        "possible_targets": (np.bincount(graph.membership) > 1).sum(),
        "consensus_modularity": modularity(graph),
    }
    return pd.DataFrame([row], dtype=float)
