"""The communities that could take in a group's members."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.classical import leiden
from graphveil.graph import Graph
from graphveil.hiding.group import Group
from graphveil.measures.scores import modularity

MAX_HOSTS = 256
_FEATURE_SHARE = 0.7  # Of the affinity; the rest comes from the edges alone.
_CHECKED_EDGES = 1_000_000  # In a larger graph, given communities are taken on trust, and Leiden makes one round.
_GOOD_ENOUGH = 0.9  # Their modularity, as a share of Leiden's.


@lru_cache(maxsize=2)
def structure_of(graph: Graph) -> NDArray[np.integer]:
    """Each node's community: the given one, unless there is none or it is a label that the edges do not follow."""
    if graph.communities is not None and not 0 < graph.n_edges <= _CHECKED_EDGES:
        return graph.membership
    found = leiden(graph.to_igraph(), 0, rounds=2 if graph.n_edges <= _CHECKED_EDGES else 1)
    if graph.communities is not None and modularity(graph) >= _GOOD_ENOUGH * modularity(graph, found):
        return graph.membership
    return found


class Hosts:
    """The outsiders, by community. Of very many communities, the largest and those most tied to the group are kept.

    Attributes:
        residents: each host's nodes.
        sizes, shares: how many those are, and their share of all edge ends.
        place, at_home: (n,) a resident's position in its host, and how many neighbours it has there.
        edge_counts: (members, hosts) how many edges join each pair.
        affinity: (members, hosts) how strongly those edges draw a member there, in edges beyond chance. With
            features, it is mostly what a graph convolution would see: how far its outside neighbours lean that way.
        inside, outward: the members' rows of the adjacency matrix: (members, members), and (members, n) for the rest.
        home, coarse: the quotient graph, with one node for each host, one for all other outsiders and one
            for each member. They are each node's place in it, and the upper triangle of its edge counts.
        centroids: (hosts, d) mean features.
        middle, unit: (d,) each feature's mean, and what it is divided by before columns are compared.
    """

    def __init__(self, group: Group) -> None:
        self.graph = graph = group.graph
        self.members = group.members
        self.adjacency = graph.to_scipy()
        self.inside = self.adjacency[group.members][:, group.members]
        self._choose_hosts(group)
        self._coarsen()
        self.affinity = self.edge_counts - graph.degrees[group.members, None] * self.shares
        if graph.features is not None:
            self.centroids = np.array([graph.features[nodes].mean(axis=0) for nodes in self.residents])
            self.middle = graph.features.mean(axis=0)
            spread = graph.features.std(axis=0)
            # Columns in larger units must not decide alone, nor may rare words, so only large spreads are scaled.
            self.unit = np.maximum(spread, np.median(spread) or 1)
            self.directions = (self.centroids - self.middle) / self.unit**2
            self.affinity += _FEATURE_SHARE * (self._leaning() - self.affinity)

    def _choose_hosts(self, group: Group) -> None:
        graph = self.graph
        size = len(group.members)
        community = np.unique(structure_of(graph)[group.outsiders], return_inverse=True)[1]
        sizes = np.bincount(community)
        member, outsider = np.divmod(group.boundary, max(len(community), 1))
        ones = np.ones(len(member), np.float32)
        self.outward = sparse.csr_array((ones, (member, group.outsiders[outsider])), shape=(size, graph.n_nodes))
        edge_counts = sparse.csc_array((ones, (member, community[outsider])), shape=(size, len(sizes)))
        kept = np.argsort(-sizes * (1 + edge_counts.sum(axis=0)), kind="stable")[:MAX_HOSTS]

        by_community = group.outsiders[np.argsort(community, kind="stable")]
        ends = sizes.cumsum()
        self.residents = [by_community[ends[host] - sizes[host] : ends[host]] for host in kept]
        self.sizes = sizes[kept]
        self.edge_counts = edge_counts[:, kept].toarray()
        volumes = np.bincount(community, graph.degrees[group.outsiders])
        self.shares = volumes[kept] / max(2 * graph.n_edges, 1)

    def _coarsen(self) -> None:
        graph = self.graph
        n_hosts = len(self.sizes)
        self.home = np.full(graph.n_nodes, n_hosts)
        self.place = np.zeros(graph.n_nodes, np.int32)
        for host, nodes in enumerate(self.residents):
            self.home[nodes] = host
            self.place[nodes] = np.arange(len(nodes))
        self.home[self.members] = n_hosts + 1 + np.arange(len(self.members))
        ends = np.sort(self.home[graph.edges], axis=1).T
        n_coarse = n_hosts + 1 + len(self.members)
        self.coarse = sparse.csr_array((np.ones(graph.n_edges), ends), shape=(n_coarse, n_coarse))
        self.at_home = np.bincount(graph.edges[ends[0] == ends[1]].ravel(), minlength=graph.n_nodes)

    def friends(self, cut: NDArray) -> sparse.csr_array:
        """``inside`` once some pairs of members, as positions, are unlinked."""
        return self.inside - Graph(cut, n_nodes=len(self.members)).to_scipy()

    def typical(self, host: int) -> NDArray[np.floating]:
        """How far each resident's features lie in the host's direction, in standard deviations."""
        if self.graph.features is None:
            return np.zeros(self.sizes[host])
        along = self.graph.features[self.residents[host]] @ self.directions[host]
        return (along - along.mean()) / (along.std() or 1)

    def _leaning(self) -> NDArray[np.floating]:
        degrees = self.graph.degrees
        weighted = self.outward * np.sqrt(degrees.mean() / np.maximum(degrees, 1))
        seen = weighted @ self.graph.features - weighted.sum(axis=1)[:, None] * self.middle
        lengths = np.sqrt(np.vecdot(self.centroids - self.middle, self.directions))
        return seen @ self.directions.T / np.maximum(lengths * lengths.mean(), 1e-30)


@lru_cache(maxsize=2)
def hosts_of(group: Group) -> Hosts:
    return Hosts(group)


def neighbours(matrix: sparse.csr_array, row: int | np.integer) -> NDArray[np.int32]:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
