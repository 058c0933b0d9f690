"""A graph as an adversary has it."""

from collections.abc import Iterator
from functools import cached_property

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans

from graphveil.detection.classical import leiden
from graphveil.detection.features import has_features, is_sparse, prepared
from graphveil.exposure import statistics
from graphveil.exposure.cells import Cells
from graphveil.exposure.edge_table import EdgeTable, Statistic
from graphveil.graph import Graph

LARGE_FROM = 10_000  # Nodes. In a larger graph Leiden makes one round, and most detectors see only a part.
FINE_RESOLUTION = 4  # Leiden's, for a second view in which small groups are not merged into their hosts.
MAX_ROW_CLUSTERS = 64


class Observed:
    """A graph without its communities and ids, and what several adversaries compute from it."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self.graph = Graph(graph.edges, graph.features, n_nodes=graph.n_nodes)
        self.seed = seed
        self.is_large = graph.n_nodes > LARGE_FROM

    @cached_property
    def network(self) -> igraph.Graph:
        return self.graph.to_igraph()

    @cached_property
    def edges(self) -> EdgeTable:
        return EdgeTable(self.graph)

    @cached_property
    def cells(self) -> Cells | None:
        features = self.graph.features
        return Cells(sparse.csr_array(features)) if features is not None and is_sparse(features) else None

    @cached_property
    def communities(self) -> NDArray[np.int32]:
        return leiden(self.network, self.seed, rounds=1 if self.is_large else 2)

    @cached_property
    def fine_communities(self) -> NDArray[np.int32]:
        return leiden(self.network, self.seed, FINE_RESOLUTION, rounds=1)

    @cached_property
    def row_clusters(self) -> NDArray[np.int32]:
        """k-means on the features, with as many clusters as there are communities."""
        k = min(self.communities.max() + 1, MAX_ROW_CLUSTERS)
        return MiniBatchKMeans(k, n_init=1, random_state=self.seed % 2**32).fit_predict(prepared(self.graph))

    @cached_property
    def statistics(self) -> dict[str, NDArray[np.float16]]:
        """Each node's plain statistics by name, as standard scores."""
        return {name: statistics.standardised(values) for name, values in self._statistics()}

    def spare_memory(self) -> None:
        """Free a large graph's tables. They are computed again if they are needed."""
        if self.is_large:
            for name in ("network", "edges", "cells", "statistics"):
                vars(self).pop(name, None)

    def _statistics(self) -> Iterator[Statistic]:
        yield from statistics.of_degrees(self.edges, self.network.coreness())
        yield from statistics.of_cycles(self.edges)
        yield from statistics.of_partition(self.edges, self.communities)
        yield from _fine(statistics.of_partition(self.edges, self.fine_communities))
        if has_features(self.graph):
            yield from statistics.of_rows(self.edges, self.graph, self.communities)
        if self.cells:
            yield from self.cells.statistics()
            yield from self.cells.within(self.communities)
            yield from _fine(self.cells.within(self.fine_communities))


def _fine(found: Iterator[Statistic]) -> Iterator[Statistic]:
    return ((f"fine {name}", values) for name, values in found)
