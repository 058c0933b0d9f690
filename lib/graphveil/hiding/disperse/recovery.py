"""An edited graph, or its quotient by the hosts, and the F1 with which Leiden and Infomap recover the group there."""

from typing import Self

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, softmax

from graphveil.detection.classical import infomap, leiden
from graphveil.graph import Graph
from graphveil.hiding.disperse.hosts import Hosts
from graphveil.hiding.disperse.placement import Placement

_DOUBT = 0.1  # The gap in code length, for each edge end of the group, within which Infomap could go either way.


class EditedGraph:
    """Weighted edges between nodes, each of which stands for some ``people``."""

    def __init__(self, ends: NDArray, weights: NDArray, people: NDArray, members: NDArray) -> None:
        self.ends = ends
        self.weights = weights
        self.people = people
        self.members = members
        self.network = igraph.Graph(
            len(people), zip(*ends.T.tolist(), strict=True), edge_attrs={"weight": weights.tolist()}
        )

    @classmethod
    def whole(cls, graph: Graph, members: NDArray) -> Self:
        return cls(graph.edges, np.ones(graph.n_edges), np.ones(graph.n_nodes), members)

    @classmethod
    def quotient(cls, hosts: Hosts, placement: Placement, cut: NDArray, quota: NDArray) -> Self:
        """The graph after a plan's edits, with each host as one node."""
        members = len(hosts.sizes) + 1 + np.arange(len(quota))
        ends = np.vstack([np.sort(members[cut], axis=1), np.column_stack([placement.host, members])])
        changes = sparse.csr_array((np.append(-np.ones(len(cut)), quota), ends.T), shape=hosts.coarse.shape)
        edited = (hosts.coarse + changes).tocoo()
        # igraph's Leiden leaves loops out of the degrees, so a host's own edges lead to a twin that stands for nobody.
        first, second = edited.coords
        twins = edited.shape[0]  # The number of the first.
        ends = np.column_stack([first, np.where(first == second, twins + first, second)])
        return cls(ends, edited.data, np.bincount(hosts.home, minlength=twins + members[0]), members)

    def leiden_f1(self, seeds: range) -> float:
        return float(np.mean([self._f1(leiden(self.network, seed)) for seed in seeds]))

    def infomap_f1(self, seed: int) -> float:
        """One run can miss what another would find, so the group and its largest part are tried as modules too."""
        members = self.members
        found = infomap(self.network, seed)
        new_module = found.max() + 1
        whole = found.copy()
        whole[members] = new_module
        largest_part = found.copy()
        largest_part[members[found[members] == np.bincount(found[members]).argmax()]] = new_module
        options = [found, whole, largest_part]
        volume = np.isin(self.ends, members).sum(axis=1) @ self.weights
        lengths = np.array([self._code_length(labels) for labels in options])
        return float(softmax(-lengths / (_DOUBT * max(volume, 1))) @ [self._f1(labels) for labels in options])

    def _f1(self, labels: NDArray) -> float:
        sizes = np.bincount(labels, self.people)
        return (2 * np.bincount(labels[self.members], minlength=len(sizes)) / (sizes + len(self.members))).max()

    def _code_length(self, labels: NDArray) -> float:
        """The map equation, up to a factor and a constant that do not depend on the partition."""
        modules = labels[self.ends]
        crossing = self.weights * (modules[:, 0] != modules[:, 1])
        volumes = np.bincount(modules.ravel(), self.weights.repeat(2))
        exits = np.bincount(modules.ravel(), crossing.repeat(2))
        return float(2 * entr(exits).sum() - entr(exits.sum()) - entr(exits + volumes).sum())
