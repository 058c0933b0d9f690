"""Several plans for one budget, each tried against Leiden and Infomap on the graph or a small stand-in for it."""

from collections.abc import Iterator
from typing import NamedTuple

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr

from graphveil.detection.classical import infomap, leiden
from graphveil.edits import Edits
from graphveil.hiding.group import Group, deletion_count
from graphveil.hiding.hosts import Hosts
from graphveil.hiding.placement import Placement, peel, split
from graphveil.hiding.rewiring import cuts, links, quotas

_RESOLUTIONS = (0.1, 0.3, 0.6, 1, 1.6, 2.4, 3.5)
_FEWER, _MORE = 0.45, 0.65  # Shares of deletions to try.
_HIDDEN = 0.25  # The F1 below which a plan earns nothing more.
_CROWD, _SPREAD = 0.6, 1.0  # The F1 that M2 = 1 and M1 = 1 are worth.
_SMALL = 16_384  # Edges up to which the graph itself is quick enough to rehearse on.


class Scheme(NamedTuple):
    placement: Placement
    cut: NDArray[np.int64]  # See rewiring.cuts.
    joined: NDArray[np.int64]  # See rewiring.links.

    def flips(self, members: NDArray[np.int64]) -> Edits:
        return Edits.of(members[self.cut], np.column_stack([members[self.joined[:, 0]], self.joined[:, 1]]))


def best_scheme(
    group: Group, hosts: Hosts, allowance: int, p: float | None, wide: bool, random: np.random.Generator
) -> Scheme:
    """The edge changes that did best in rehearsal; or with ``wide`` the first, which move single members."""
    graph, seed, tried = group.graph, int(random.integers(2**31)), []

    def carried_out(placement: Placement, cut: NDArray, quota: NDArray) -> Scheme:
        return Scheme(placement, cut, links(group, hosts, placement.host, quota, cut, np.random.default_rng(seed)))

    for placement, deletions, additions in _placements(group, hosts, allowance, p):
        cut = cuts(group, placement, deletions, random)
        draft = placement, cut, quotas(group, hosts, placement, cut, additions)
        if wide:
            return carried_out(*draft)
        floor = max(_HIDDEN, _starved(group, *draft[1:]))
        if graph.n_edges <= _SMALL:
            edited = graph.with_features(None).apply(carried_out(*draft).flips(group.members))
            risk = _risk(edited.to_igraph(), np.ones(graph.n_nodes), group.members, range(seed, seed + 3), floor)
        else:
            risk = _risk(*_stand_in(hosts, *draft), range(seed, seed + 1), floor)
        tried.append((risk, draft))
    return carried_out(*min(tried, key=lambda each: each[0])[1])


def _placements(group: Group, hosts: Hosts, allowance: int, p: float | None) -> Iterator[tuple[Placement, int, int]]:
    """Placements with their counts of deletions and additions: by single members, then by the group's own blocks."""

    def counts(share: float) -> tuple[int, int]:
        room = len(group.members) * len(group.outsiders) - len(group.ties)
        wanted = max(deletion_count(allowance, share), allowance - room) if p is None else deletion_count(allowance, p)
        deletions = min(wanted, len(group.inside))
        return deletions, 0 if p == 1 else min(allowance - deletions, len(group.members) * len(group.outsiders))

    budget = allowance / max(len(group.inside), 1)
    for edits in dict.fromkeys(map(counts, (min(budget, _FEWER), _FEWER, _MORE))):
        yield (placement := peel(group, hosts, *edits)), *edits
        if placement.leaves.all():
            yield peel(group, hosts, *edits, whole=False), *edits
    if group.graph.n_edges <= _SMALL:
        yield peel(group, hosts, *counts(0.5), merge=False), *counts(0.5)
    ends = group.members.searchsorted(group.inside)
    inner, last = igraph.Graph(len(group.members), ends), 0
    for resolution in _RESOLUTIONS:
        block = leiden(inner, 0, resolution)
        across = np.not_equal(*block[ends.T]).sum()
        if across > allowance:
            break
        if block.max() > last:
            last = block.max()
            yield split(group, hosts, block), *counts(min(across / max(allowance, 1), _MORE))


def _starved(group: Group, cut: NDArray, quota: NDArray) -> float:
    """The F1 of an adversary who picks the nodes of the lowest degree."""
    degrees, size = group.graph.degrees.copy(), len(quota)
    degrees[group.members] += quota - np.bincount(cut.ravel(), minlength=size)
    return float((degrees[group.members] < np.partition(degrees, size)[size]).mean())


def _stand_in(
    hosts: Hosts, placement: Placement, cut: NDArray, quota: NDArray
) -> tuple[igraph.Graph, NDArray, NDArray]:
    """The edited graph with each host shrunk to a node; how many nodes each of its own stands for; and the members."""
    members = len(hosts.sizes) + 1 + np.arange(len(quota))
    ends = np.vstack([np.sort(members[cut], axis=1), np.column_stack([placement.host, members])])
    changes = sparse.csr_array((np.append(-np.ones(len(cut)), quota), ends.T), shape=hosts.coarse.shape)
    edited = (hosts.coarse + changes).tocoo()
    network = igraph.Graph(edited.shape[0], np.column_stack(edited.coords), edge_attrs={"weight": edited.data.tolist()})
    return network, np.bincount(hosts.home), members


def _risk(network: igraph.Graph, people: NDArray, members: NDArray, seeds: range, floor: float) -> float:
    """The two detectors' mean F1, each at least ``floor``, less rewards for the members' crowd (M2) and spread (M1)."""

    def risk(labels: NDArray) -> float:
        sizes = np.bincount(labels, people)
        inside = np.bincount(labels[members], minlength=len(sizes))
        crowd = (sizes - inside) @ (inside > 0) / (people.sum() - len(members))
        spread = np.count_nonzero(inside) / len(sizes) / inside.max()
        return max((2 * inside / (sizes + len(members))).max(), floor) - _CROWD * crowd - _SPREAD * spread

    # One run of Infomap can miss the group where another would find it, so the group is put to it as a module too.
    found = infomap(network, seeds[0])
    together = found.copy()
    together[members] = found.max() + 1
    flow = min(found, together, key=lambda labels: _code_length(network, labels))
    return float(np.mean([risk(leiden(network, seed)) for seed in seeds]) + risk(flow)) / 2


def _code_length(network: igraph.Graph, labels: NDArray) -> float:
    """The map equation, up to a factor and a constant that do not depend on the partition."""
    ends = labels[np.array(network.get_edgelist(), int).reshape(-1, 2)]
    weights = np.array(network.es["weight"]) if network.is_weighted() else np.ones(len(ends))
    volumes, exits = (np.bincount(ends.ravel(), w.repeat(2)) for w in (weights, weights * np.not_equal(*ends.T)))
    return float(2 * entr(exits).sum() - entr(exits.sum()) - entr(exits + volumes).sum())
