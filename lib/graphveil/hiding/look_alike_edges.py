"""Edges for look-alikes: the ties of a model and its kin are pooled, and other nodes play the neighbours' roles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.hiding.stand_ins import Candidates, Nodes, Wanted, stand_ins
from graphveil.measures.wedges import wedges

# How far each number of a stand-in's role may stray. The last is a share of the surpluses' spread over the graph.
TOLERANCE = (0.25, 0.2, 0.1, 0.3)
RESIDENTS = 96  # Nodes of its community that are compared with a model, besides those within two steps.
PEERS = 48  # The most nodes that count as like the model.
KIN = 4  # The most peers whose ties are pooled. A look-alike of a single node could be paired with it.
# A peer is as remote from the model as the log of its rank, plus their log degrees' difference in these units.
DEGREE_TOLERANCE = 0.2
REMOTEST = 6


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
        peers = self._peers(model)
        wanted = self._wanted(model, self._kin(peers))
        neighbours = np.unique(stand_ins(graph, graph.community[model], wanted, self.random.integers(2**31)))
        graph.degrees[neighbours] += 1
        graph.surplus[neighbours] += self._outward(model, neighbours) - self.mixing
        return Imitation(neighbours, peers)

    def _peers(self, model: int) -> Nodes:
        """The model; those of its community within two steps, by falling share of common neighbours; and others."""
        graph = self.graph
        own = self._neighbours([model])
        near, paths = np.unique(np.append(self._neighbours(own), own), return_counts=True)
        similarity = paths / np.sqrt(self.degrees[near] + 1)
        order = np.lexsort((self.random.random(len(near)), -similarity))

        home = graph.community[model]
        first, last = graph.stub_starts[home : home + 2]
        residents = graph.stubs[self.random.integers(first, last, RESIDENTS)]
        similar = np.append(near[order], self.random.permutation(np.setdiff1d(residents, near)))
        is_peer = (graph.community[similar] == home) & (graph.side[similar] == graph.side[model]) & (similar != model)
        return np.append(model, similar[is_peer])[:PEERS]

    def _kin(self, peers: Nodes) -> Nodes:
        """The model and its closest peers of about its degree."""
        log_degrees = np.log1p(self.degrees[peers])
        remoteness = np.abs(log_degrees - log_degrees[0]) / DEGREE_TOLERANCE + np.log1p(np.arange(len(peers)))
        closest = remoteness.argsort(kind="stable")[:KIN]
        return peers[closest[remoteness[closest] <= REMOTEST]]

    def _wanted(self, model: int, kin: Nodes) -> Wanted:
        """The roles of some of the kin's neighbours. One of the kin gives the degree, and one the outward share."""
        graph = self.graph
        degree = self.degrees[self.random.choice(kin)]
        outward = self._outward(model, self._neighbours([self.random.choice(kin)]))
        n_outward = int(degree * outward.sum() / max(len(outward), 1) + self.random.random())
        pool = self.random.permutation(self._entries(kin))
        is_outward = self._outward(model, graph.neighbours[pool]) == 1
        entries = np.append(_first(pool[is_outward], n_outward), _first(pool[~is_outward], degree - n_outward))

        owners = graph.starts.searchsorted(entries, "right") - 1
        stretch = max(degree - 1, 1) / np.maximum(self.degrees[owners] - 1, 1)  # Cycles grow with the other ties.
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
        return Wanted(neighbours, outward, outward - self.mixing, roles, self.tolerance)

    def _outward(self, model: int, nodes: Nodes) -> NDArray[np.int64]:
        return (self.graph.community[nodes] != self.graph.community[model]).astype(np.int64)

    def _neighbours(self, nodes: Nodes | list[int]) -> Nodes:
        return self.graph.neighbours[self._entries(nodes)]

    def _entries(self, nodes: Nodes | list[int]) -> NDArray[np.int64]:
        """The places of some nodes' edges in the CSR arrays."""
        starts = self.graph.starts[nodes]
        counts = self.degrees[nodes]
        return np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)


def _first(entries: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Repeated if there are too few, unless there is none."""
    return np.resize(entries, count if len(entries) else 0)
