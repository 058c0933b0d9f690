"""New nodes that look like a graph's own: each imitates a random node, its *model*."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.graph import Graph
from graphveil.hiding.decoys import Seed
from graphveil.hiding.look_alike_edges import Imitator
from graphveil.hiding.look_alike_rows import RowCrosser
from graphveil.hiding.stand_ins import Nodes

# Look-alikes come in waves of this share of the graph, and can link to those of earlier waves as to any other node.
WAVE_SHARE = 0.01


class LookAlikes(NamedTuple):
    """The graph with its redrawn nodes put back, and the remaining node that each of them imitates."""

    graph: Graph
    model: NDArray[np.int64]


def look_alikes(graph: Graph, redrawn: NDArray[np.int64], seed: Seed, sides: NDArray | None = None) -> LookAlikes:
    """Erase the edges and rows of some sorted nodes, and put each back as a look-alike of the remaining ones.

    The result depends on the remaining graph, ``redrawn``, ``sides`` and the seed, and on nothing else.
    """
    kept = np.delete(np.arange(graph.n_nodes), redrawn)
    sides = np.zeros(graph.n_nodes, int) if sides is None else sides
    if not np.isin(sides[redrawn], sides[kept]).all():
        raise ValueError("no node of their kind would remain for the redrawn nodes to imitate")
    rows = None if graph.features is None else graph.features[kept]
    remaining = Graph.from_scipy(graph.to_scipy()[kept][:, kept], rows)

    # From here on the original is out of sight. In the grown graph, the new nodes follow the remaining ones.
    grown, model = grow(remaining, sides[kept], sides[redrawn], np.random.default_rng(seed))
    number = np.concatenate([kept, redrawn])
    features = None if grown.features is None else grown.features[number.argsort()]
    return LookAlikes(Graph(number[grown.edges], features, n_nodes=len(number)), kept[model])


def grow(graph: Graph, sides: NDArray, new_sides: NDArray, random: np.random.Generator) -> LookAlikes:
    """The graph with a new node for each entry of ``new_sides``."""
    models = _models(graph, sides, new_sides, random)
    # They come in random order, so that a node's wave says nothing of its number.
    order = random.permutation(len(models))
    edges, peers = _linked(graph, sides, models[order], random)
    number = np.concatenate([np.arange(graph.n_nodes), graph.n_nodes + order])

    features = None
    if graph.features is not None:
        crosser = RowCrosser(graph, random)
        features = np.vstack([graph.features, *(crosser.row(peers[turn]) for turn in order.argsort())])
    return LookAlikes(Graph(number[edges], features, n_nodes=len(number)), models)


def _linked(graph: Graph, sides: NDArray, models: Nodes, random: np.random.Generator) -> tuple[NDArray, list[Nodes]]:
    """All edges once there is a new node for each model; and each model's peers among the old nodes."""
    community = leiden(graph.to_igraph(), int(random.integers(2**31)))
    grown = graph.with_features(None)
    peers = []
    wave_size = math.ceil(WAVE_SHARE * graph.n_nodes)
    for start in range(0, len(models), wave_size):
        wave = models[start : start + wave_size]
        imitator = Imitator(grown, community, sides, random)
        drawn = [imitator.imitate(model) for model in wave]
        peers += [each.peers[each.peers < graph.n_nodes] for each in drawn]

        new_node = grown.n_nodes + np.repeat(np.arange(len(wave)), [len(each.neighbours) for each in drawn])
        new_edges = np.column_stack([new_node, np.concatenate([each.neighbours for each in drawn])])
        grown = Graph(np.concatenate([grown.edges, new_edges]), n_nodes=grown.n_nodes + len(wave))
        community = np.append(community, community[wave])
        sides = np.append(sides, sides[wave])
    return grown.edges, peers


def _models(graph: Graph, sides: NDArray, new_sides: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """A node of the same side for each new one: with an edge where possible, and none twice until all are used."""
    models = np.empty(len(new_sides), np.int64)
    for side in np.unique(new_sides):
        linked = (sides == side) & (graph.degrees > 0)
        pool = np.flatnonzero(linked if linked.any() else sides == side)
        models[new_sides == side] = np.resize(random.permutation(pool), (new_sides == side).sum())
    return models
