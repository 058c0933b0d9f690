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
_CHECKED_EDGES = 1_000_000  # In a larger graph, given communities are taken on trust.
_GOOD_ENOUGH = 0.9  # Their modularity, as a share of Leiden's.


@lru_cache(maxsize=2)
def structure_of(graph: Graph) -> NDArray[np.integer]:
    """Each node's community: the given one, unless there is none or it is a label that the edges do not follow."""
    if graph.communities is not None and not 0 < graph.n_edges <= _CHECKED_EDGES:
        return graph.membership
    found = leiden(graph.to_igraph(), 0)
    if graph.communities is not None and modularity(graph) >= _GOOD_ENOUGH * modularity(graph, found):
        return graph.membership
    return found


class Hosts:
    """The outsiders, by community. Of very many communities, the largest and those most tied to the group are kept.

    Attributes:
        residents: each host's nodes.
        sizes, shares: how many those are, and their share of all edge ends.
        ties: (members, hosts) how many edges join each pair.
        inside: (members, members) the group's own adjacency matrix.
    """

    def __init__(self, group: Group) -> None:
        graph, size = group.graph, len(group.members)
        self.adjacency = graph.to_scipy()
        self.inside = self.adjacency[group.members][:, group.members]
        home = np.unique(structure_of(graph)[group.outsiders], return_inverse=True)[1]
        member, outsider = np.divmod(group.ties, max(len(home), 1))
        sizes = np.bincount(home)
        ties = sparse.csc_array((np.ones(len(member)), (member, home[outsider])), shape=(size, len(sizes)))
        kept = np.argsort(-sizes * (1 + ties.sum(axis=0)), kind="stable")[:MAX_HOSTS]
        by_home, ends = group.outsiders[np.argsort(home, kind="stable")], sizes.cumsum()
        self.residents = [by_home[ends[host] - sizes[host] : ends[host]] for host in kept]
        self.sizes, self.ties = sizes[kept], ties[:, kept].toarray()
        self.shares = np.bincount(home, graph.degrees[group.outsiders])[kept] / max(2 * graph.n_edges, 1)


@lru_cache(maxsize=2)
def hosts_of(group: Group) -> Hosts:
    return Hosts(group)
