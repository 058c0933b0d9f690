"""Edges for look-alikes: for each of the model's neighbours, another node that plays the same role."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from graphveil.detection.classical import leiden
from graphveil.graph import Graph

Nodes = NDArray[np.int64]
# Two nodes can stand in for each other when these counts agree to within about this factor.
DEGREE_FACTOR = 2.0
COMMON_NEIGHBOUR_FACTOR = 1.5
STRANGERS = 8  # Stand-ins drawn for each neighbour, besides the nodes within two steps.
PEERS = 48  # The most nodes that count as like the model.
# Each option keeps this share of the model's ties to other communities where they are, and borrows the rest.
KEPT_SHARES = np.linspace(0, 1, 16)[:, None] ** 2


class Imitation(NamedTuple):
    neighbours: Nodes
    peers: Nodes  # The model, and then the nodes of its community that are most like it.


class Roles:
    """Which nodes can stand in for a model's neighbour.

    They are those of the neighbour's *class* (its Leiden community, its side and about its degree) that have about as
    many neighbours in common with the model. So a look-alike has its model's degree and clustering, without being its
    twin. The mix of other communities that a node has ties to is a fingerprint, so that is crossed with its peers'.
    """

    def __init__(self, graph: Graph, sides: NDArray, random: np.random.Generator) -> None:
        self.adjacency = graph.to_scipy()
        self.degrees = graph.degrees
        self.random = random
        self.two_mode = bool(np.ptp(sides))
        self.community = leiden(graph.to_igraph(), int(random.integers(2**31)))
        self.homes = Partition(self.community * (sides.max() + 1) + sides)
        degree_band = self._band(graph.degrees, DEGREE_FACTOR)
        self.classes = Partition(self.homes.labels * (degree_band.max() + 1) + degree_band)

    def imitate(self, model: int) -> Imitation:
        own = self._neighbours([model])
        two_steps = np.sort(self._neighbours(own))
        strangers = self.classes.draw(np.repeat(own, STRANGERS), self.random)
        residents = self.homes.draw(np.repeat(model, 2 * PEERS), self.random)
        candidates = self.random.permutation(
            np.setdiff1d(np.concatenate([two_steps, own, strangers, residents]), model)
        )
        common = _occurrences(candidates, two_steps)
        is_neighbour = np.isin(candidates, own)

        # The candidates are in random order, so each neighbour is replaced by a random other node of its role.
        band = self._band(common, COMMON_NEIGHBOUR_FACTOR)
        roles = Partition(self.classes.labels[candidates] * (band.max(initial=0) + 1) + band)
        neighbours = candidates[roles.following(np.flatnonzero(is_neighbour))]

        similarity = (common + is_neighbour) / np.sqrt(self.degrees[candidates] + 1)
        closest = np.argsort(-similarity, kind="stable")
        at_home = closest[self.homes.labels[candidates[closest]] == self.homes.labels[model]]
        peers = np.append(model, candidates[at_home[: PEERS - 1]])

        outward = self.community[neighbours] != self.community[model]
        neighbours[outward] = self._crossed(neighbours[outward], peers, two_steps)
        # It is linked to its model if the model is to the node most like it.
        if is_neighbour[closest[:1]].any() and not self.two_mode:
            neighbours = np.append(neighbours, model)
        return Imitation(np.unique(neighbours), peers)

    def _crossed(self, ties: Nodes, peers: Nodes, two_steps: Nodes) -> Nodes:
        """Ties to other communities, some moved to where the peers have theirs."""
        theirs = self._neighbours(peers[1:])
        owner = np.repeat(np.arange(len(peers) - 1), self.degrees[peers[1:]])
        outward = self.community[theirs] != self.community[peers[0]]
        theirs = theirs[outward]
        if not len(ties) or not len(theirs):
            return ties

        # The closest peers' ties come first. Some options borrow from those alone, and most from nearly all.
        shape = (len(KEPT_SHARES), len(ties))
        circle = np.ceil(len(theirs) * self.random.random(KEPT_SHARES.shape) ** 0.5).astype(int)
        borrowed = theirs[self.random.integers(np.maximum(circle, 1), size=shape)]
        is_kept = self.random.random(shape) < KEPT_SHARES
        options = np.where(is_kept, ties, borrowed)

        # Keep the option whose mix of communities is as far from any real one as the model's is.
        owners = [owner[outward], np.full(len(ties), len(peers) - 1), len(peers) + np.arange(shape[0]).repeat(shape[1])]
        _, column = np.unique(self.community[np.concatenate([theirs, ties, options.ravel()])], return_inverse=True)
        counts = np.zeros((len(peers) + len(options), column.max() + 1))
        np.add.at(counts, (np.concatenate(owners), column), 1)
        real, made = np.split(np.sqrt(counts), [len(peers)])
        best = np.abs(cdist(made, real).min(axis=1) - cdist(real[-1:], real[:-1]).min()).argmin()
        return np.where(is_kept[best], ties, self._stand_ins(borrowed[best], ties, two_steps))

    def _stand_ins(self, borrowed: Nodes, replaced: Nodes, two_steps: Nodes) -> Nodes:
        """Nodes of the borrowed ones' classes, with as many neighbours in common with the model as the replaced."""
        classmates = self.classes.draw(np.repeat(borrowed, STRANGERS), self.random).reshape(-1, STRANGERS)
        options = np.column_stack([classmates, borrowed])
        gap = np.abs(_occurrences(options, two_steps) - _occurrences(replaced, two_steps)[:, None])
        return options[np.arange(len(options)), gap.argmin(axis=1)]

    def _neighbours(self, nodes: Nodes | list[int]) -> Nodes:
        starts, indices = self.adjacency.indptr, self.adjacency.indices
        return np.concatenate([indices[:0], *(indices[starts[node] : starts[node + 1]] for node in nodes)], dtype=int)

    def _band(self, counts: NDArray, factor: float) -> NDArray[np.int64]:
        """Bands of equal width on a log scale, shifted at random. Zero has a band of its own."""
        bands = 1 + np.log(np.maximum(counts, 1)) / np.log(factor) + self.random.random()
        return np.where(counts > 0, bands, 0).astype(np.int64)


def _occurrences(nodes: Nodes, among: Nodes) -> NDArray[np.int64]:
    """How often each node stands in a sorted list."""
    return among.searchsorted(nodes, side="right") - among.searchsorted(nodes)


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
