"""Edges for look-alikes: for each of the model's neighbours, another node that plays the same role."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.hiding.stand_ins import Candidates, Nodes, Wanted, stand_ins
from graphveil.measures.wedges import wedges

# How far each number of a stand-in's role may stray. The last is a share of the surpluses' spread over the graph.
TOLERANCE = (0.25, 0.2, 0.1, 0.3)
DEGREE_BLUR = 0.15  # How far a look-alike's log degree strays from its model's. An equal degree would pair the two.
RESIDENTS = 96  # Nodes of its community that are compared with a model, besides those within two steps.
PEERS = 48  # The most nodes that count as like the model.
RIVALS = 4  # A look-alike shares no more neighbours with its model than one of so many most similar nodes does.


class Imitation(NamedTuple):
    neighbours: Nodes
    peers: Nodes  # The model, and then the nodes of its community that are most like it.


class Imitator:
    """Draws neighbours that give a new node about its model's degree, clustering and mixing, without making it a twin.

    A tie changes the neighbour too. So roles are compared as they would be afterwards, and a node that has lost ties
    of some kind is the likelier to be given one. :mod:`~graphveil.hiding.stand_ins` says what a role is.
    """

    def __init__(self, graph: Graph, community: NDArray, sides: NDArray, random: np.random.Generator) -> None:
        self.wedges = wedges(graph)
        self.degrees = graph.degrees
        self.random = random
        self.two_mode = bool(np.ptp(sides))

        node, neighbour = self.wedges.ends
        outward = np.bincount(node, community[node] != community[neighbour], graph.n_nodes)
        self.mixing = outward.sum() / max(len(node), 1)
        surplus = outward - self.mixing * graph.degrees
        self.tolerance = np.array(TOLERANCE)
        self.tolerance[-1] *= (surplus / np.sqrt(graph.degrees + 1)).std() or 1

        by_community = community.argsort(kind="stable")
        stubs = by_community.repeat(graph.degrees[by_community] + 1)
        self.graph = Candidates(
            starts=self.wedges.adjacency.indptr.astype(np.int64),
            neighbours=neighbour.astype(np.int64),
            community=community.astype(np.int64),
            side=sides.astype(np.int64),
            stubs=stubs,
            stub_starts=np.append(0, np.bincount(community[stubs]).cumsum()),
            degrees=graph.degrees.astype(float),
            surplus=surplus,
        )

    def imitate(self, model: int) -> Imitation:
        graph = self.graph
        own = self._neighbours([model])
        similar = self._most_similar(model)
        is_peer = (graph.community[similar] == graph.community[model]) & (graph.side[similar] == graph.side[model])
        peers = np.append(model, similar[is_peer])[:PEERS]

        rival = self.random.permutation(similar[:RIVALS])[:1]
        shared = np.intersect1d(own, self._neighbours(rival))
        wanted = self._wanted(model, self._degree_like(peers), shared)
        neighbours = np.unique(stand_ins(graph, model, wanted, self.random.integers(2**31)))
        # It is linked to its model if the model is to the node most like it.
        if np.isin(similar[:1], own).any() and not self.two_mode:
            neighbours = np.append(neighbours, model)

        graph.degrees[neighbours] += 1
        graph.surplus[neighbours] += self._outward(model, neighbours) - self.mixing
        return Imitation(neighbours, peers)

    def _most_similar(self, model: int) -> Nodes:
        """The nodes within two steps, by falling share of common neighbours; then some others of the community."""
        own = self._neighbours([model])
        near, paths = np.unique(np.append(self._neighbours(own), own), return_counts=True)
        similarity = paths / np.sqrt(self.degrees[near] + 1)
        order = np.lexsort((self.random.random(len(near)), -similarity))

        home = self.graph.community[model]
        first, last = self.graph.stub_starts[home : home + 2]
        residents = self.graph.stubs[self.random.integers(first, last, RESIDENTS)]
        similar = np.append(near[order], self.random.permutation(np.setdiff1d(residents, near)))
        return similar[similar != model]

    def _degree_like(self, peers: Nodes) -> int:
        """A peer's degree that is near the model's. Any other might lie outside the range of real ones."""
        degrees = self.degrees[peers]
        aim = np.log1p(degrees[0]) + DEGREE_BLUR * self.random.normal()
        return degrees[np.abs(np.log1p(degrees) - aim).argmin()]

    def _wanted(self, model: int, degree: int, shared: Nodes) -> Wanted:
        """The roles of the model's neighbours, of which some are skipped or repeated to make up ``degree``."""
        graph = self.graph
        entries = self.random.permutation(np.arange(graph.starts[model], graph.starts[model + 1]))
        entries = entries[self._outward(model, graph.neighbours[entries]).argsort(kind="stable")]
        stretch = max(degree - 1, 1) / max(len(entries) - 1, 1)  # Triangles and cycles grow with the other ties.
        if len(entries):  # Picks at even steps keep the share of outward ties.
            places = (np.arange(degree) + self.random.random()) / max(degree, 1)
            entries = entries[(places * len(entries)).astype(int)]

        neighbours = graph.neighbours[entries]
        roles = np.column_stack(
            [
                np.log(graph.degrees[neighbours]),
                np.sqrt(stretch * self.wedges.common[entries]),
                np.log((stretch * self.wedges.squares[entries] + 1) / self.degrees[neighbours]),
                graph.surplus[neighbours] / np.sqrt(graph.degrees[neighbours]),
            ]
        )
        roles += self.tolerance * self.random.normal(size=roles.shape)  # Or stand-ins would drift towards the mean.
        outward = self._outward(model, neighbours)
        allowance = np.bincount(self._outward(model, shared), minlength=2)
        return Wanted(neighbours, outward, outward - self.mixing, roles, self.tolerance, allowance)

    def _outward(self, model: int, nodes: Nodes) -> NDArray[np.int64]:
        return (self.graph.community[nodes] != self.graph.community[model]).astype(np.int64)

    def _neighbours(self, nodes: Nodes | list[int]) -> Nodes:
        starts, neighbours = self.graph.starts, self.graph.neighbours
        return np.concatenate([neighbours[:0], *(neighbours[starts[node] : starts[node + 1]] for node in nodes)])
