"""Seeded Louvain, Leiden and Infomap, from igraph. Each uses the edge attribute ``weight`` if there is one."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph

if TYPE_CHECKING:
    import igraph

_GENERATOR_LOCK = threading.Lock()


@dataclass(frozen=True)
class OnEdges:
    """A function ``(igraph graph, seed) -> labels``, such as those below, as a detector. It chooses its own k."""

    function: Callable[["igraph.Graph", int], NDArray]

    def __call__(self, graph: Graph, k: int, seed: int) -> NDArray:
        return self.function(graph.to_igraph(), seed)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    import igraph

    with _GENERATOR_LOCK:  # igraph has one generator for the whole process.
        igraph.set_random_number_generator(random.Random(int(seed)))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


def louvain(graph: "igraph.Graph", seed: int) -> NDArray[np.int32]:
    """Louvain's partition."""
    with _seeded(seed):
        return np.array(graph.community_multilevel(_weights(graph)).membership, np.int32)


def leiden(graph: "igraph.Graph", seed: int, resolution: float = 1, rounds: int = 2) -> NDArray[np.int32]:
    """Leiden's partition under the modularity objective."""
    with _seeded(seed):
        found = graph.community_leiden("modularity", _weights(graph), resolution, n_iterations=rounds)
        return np.array(found.membership, np.int32)


def infomap(graph: "igraph.Graph", seed: int) -> NDArray[np.int32]:
    """The partition from one run of two-level Infomap."""
    with _seeded(seed):
        return np.array(graph.community_infomap(_weights(graph), trials=1).membership, np.int32)


def _weights(graph: "igraph.Graph") -> str | None:
    return "weight" if graph.is_weighted() else None
