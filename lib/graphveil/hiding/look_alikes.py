"""New nodes that look like a graph's own: each imitates a random node, its *model*."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.classical import leiden
from graphveil.graph import Graph
from graphveil.hiding.decoys import Seed
from graphveil.hiding.look_alike_rows import RowCrosser

# Two nodes can stand in for each other when these counts agree to within about this factor.
DEGREE_FACTOR = 2.0
COMMON_NEIGHBOUR_FACTOR = 1.5
STRANGERS = 8  # Stand-ins drawn for each of a model's neighbours, besides the nodes within two steps.
PEERS = 48  # The most nodes whose rows a new row is drawn from.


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


class Imitation(NamedTuple):
    neighbours: NDArray[np.int64]
    peers: NDArray[np.int64]  # The model, and then the nodes most like it.


class Roles:
    """Which nodes can stand in for a model's neighbour.

    They are those of the neighbour's *class* (its Leiden community, its side and about its degree) that have about as
    many neighbours in common with the model. A look-alike takes as many nodes from each role as its model has. So it
    has the model's degree, clustering and mix of communities, without being its twin.
    """

    def __init__(self, graph: Graph, sides: NDArray, random: np.random.Generator) -> None:
        self.adjacency = graph.to_scipy()
        self.degrees = graph.degrees
        self.random = random
        self.two_mode = bool(sides.any())
        community = leiden(graph.to_igraph(), int(random.integers(2**31)))
        self.home = community * (sides.max() + 1) + sides
        degree_band = self._band(graph.degrees, DEGREE_FACTOR)
        self.classes = Partition(self.home * (degree_band.max() + 1) + degree_band)
        self.homes = Partition(self.home)

    def imitate(self, model: int) -> Imitation:
        own = self._neighbours(model)
        two_steps = np.concatenate([own[:0], *map(self._neighbours, own)])
        strangers = self.classes.draw(np.repeat(own, STRANGERS), self.random)
        residents = self.homes.draw(np.repeat(model, 2 * PEERS), self.random)
        candidates, place = np.unique(np.concatenate([two_steps, own, strangers, residents]), return_inverse=True)
        common = np.bincount(place[: len(two_steps)], minlength=len(candidates))

        order = self.random.permutation(np.flatnonzero(candidates != model))
        candidates = candidates[order]
        common = common[order]
        is_neighbour = np.isin(candidates, own)

        # The candidates are in random order, so each neighbour is replaced by a random other node of its role.
        band = self._band(common, COMMON_NEIGHBOUR_FACTOR)
        roles = Partition(self.classes.labels[candidates] * (band.max(initial=0) + 1) + band)
        neighbours = candidates[roles.following(np.flatnonzero(is_neighbour))]

        similarity = (common + is_neighbour) / np.sqrt(self.degrees[candidates] + 1)
        closest = np.argsort(-similarity, kind="stable")
        # It is linked to its model if the model is to the node most like it, unless edges keep to two sides.
        if is_neighbour[closest[:1]].any() and not self.two_mode:
            neighbours = np.append(neighbours, model)
        at_home = closest[self.home[candidates[closest]] == self.home[model]]
        return Imitation(neighbours.astype(np.int64), np.append(model, candidates[at_home[: PEERS - 1]]))

    def _neighbours(self, node: int) -> NDArray[np.int32]:
        return self.adjacency.indices[self.adjacency.indptr[node] : self.adjacency.indptr[node + 1]]

    def _band(self, counts: NDArray, factor: float) -> NDArray[np.int64]:
        """Bands of equal width on a log scale, shifted at random. Zero has a band of its own."""
        bands = 1 + np.log(np.maximum(counts, 1)) / np.log(factor) + self.random.random()
        return np.where(counts > 0, bands, 0).astype(np.int64)


class Partition:
    """Nodes by label, to draw from."""

    def __init__(self, labels: NDArray) -> None:
        _, self.labels, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.order = self.labels.argsort(kind="stable")
        self.starts = self.sizes.cumsum() - self.sizes

    def draw(self, nodes: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
        """For each node, a random one with the same label."""
        labels = self.labels[nodes]
        return self.order[self.starts[labels] + random.integers(self.sizes[labels])]

    def following(self, nodes: NDArray) -> NDArray[np.int64]:
        """For each node, the next one with the same label, and for the last the first."""
        labels = self.labels[nodes]
        rank = self.order.argsort()[nodes] - self.starts[labels]
        return self.order[self.starts[labels] + (rank + 1) % self.sizes[labels]]


def _models(graph: Graph, sides: NDArray, new_sides: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """A node of the same side for each new one: with an edge where possible, and none twice until all are used."""
    models = np.empty(len(new_sides), np.int64)
    for side in np.unique(new_sides):
        linked = (sides == side) & (graph.degrees > 0)
        pool = np.flatnonzero(linked if linked.any() else sides == side)
        models[new_sides == side] = np.resize(random.permutation(pool), (new_sides == side).sum())
    return models
