"""New nodes that look like a graph's own: each imitates a random node, its *model*."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph
from graphveil.hiding.decoys import Seed
from graphveil.hiding.look_alike_edges import Roles
from graphveil.hiding.look_alike_rows import RowCrosser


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
    roles = Roles(graph, sides, random)
    drawn = [roles.imitate(model) for model in models]
    n_new = len(models)

    new_node = np.repeat(np.arange(n_new), [len(each.neighbours) for each in drawn])
    old_node = np.concatenate([each.neighbours for each in drawn])
    to_old = sparse.csr_array((np.ones(len(old_node)), (new_node, old_node)), shape=(n_new, graph.n_nodes))
    # Two new nodes are linked where the first is linked to the second's model.
    among_new = sparse.triu(to_old[:, models], 1).tocoo()
    edges = [
        graph.edges,
        np.column_stack([graph.n_nodes + new_node, old_node]),
        graph.n_nodes + np.column_stack(among_new.coords).astype(np.int64),
    ]
    features = None
    if graph.features is not None:
        crosser = RowCrosser(graph, random)
        features = np.vstack([graph.features, *(crosser.row(each.peers) for each in drawn)])
    return LookAlikes(Graph(np.concatenate(edges), features, n_nodes=graph.n_nodes + n_new), models)


def _models(graph: Graph, sides: NDArray, new_sides: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """A node of the same side for each new one: with an edge where possible, and none twice until all are used."""
    models = np.empty(len(new_sides), np.int64)
    for side in np.unique(new_sides):
        linked = (sides == side) & (graph.degrees > 0)
        pool = np.flatnonzero(linked if linked.any() else sides == side)
        models[new_sides == side] = np.resize(random.permutation(pool), (new_sides == side).sum())
    return models
