"""The search for edge changes: several candidates for one budget, each tried against Leiden and Infomap."""

from collections.abc import Iterator

import igraph
import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.hiding.disperse.hosts import Hosts
from graphveil.hiding.disperse.placement import Placement, place_by_blocks, place_one_by_one
from graphveil.hiding.disperse.recovery import EditedGraph
from graphveil.hiding.disperse.rewiring import Rewiring, cuts, links, quotas
from graphveil.hiding.group import Group, deletion_count

_RESOLUTIONS = (0.1, 0.3, 0.6, 1, 1.15, 1.3, 1.6, 2.4)  # At which Leiden cuts the group into blocks.
_FEWER, _MORE = 0.4, 0.65  # Shares of deletions to try.
_SCANT = 1 / 3  # Below this budget Infomap finds most of a group whatever is done, though a GNN may not.
_HIDDEN = 0.2  # The F1 below which a candidate earns nothing more.
# The weights of the highest F1, of Leiden's, and of a crowd of all other nodes (M2).
_WEIGHTS = (1, 0.5, 0.55)
_SCANT_WEIGHTS = (1, 0.125, 0.25)
_SMALL = 16_384  # Edges up to which candidates are tried on the graph itself, and not on its quotient.
_SEEDS_IF_SMALL = 3


def best_rewiring(
    group: Group,
    hosts: Hosts,
    allowance: int,
    p: float | None,
    wide: bool,
    rows_change: bool,
    random: np.random.Generator,
) -> tuple[Rewiring, float]:
    """The candidate of least risk, or with ``wide`` the first; and Leiden's F1 against it."""
    graph = group.graph
    seed = int(random.integers(2**31))
    scant = rows_change and allowance < _SCANT * len(group.inside)

    def carried_out(placement: Placement, cut: NDArray, quota: NDArray) -> Rewiring:
        return Rewiring(placement, cut, links(group, hosts, placement, quota, cut, np.random.default_rng(seed)))

    tried = []
    for placement, deletions, additions in _candidates(group, hosts, allowance, p, scant):
        cut = cuts(group, placement, deletions, random)
        quota = quotas(group, hosts, placement, cut, additions)
        if graph.n_edges <= _SMALL:
            flips = carried_out(placement, cut, quota).flips(group.members)
            edited = EditedGraph.whole(graph.with_features(None).apply(flips), group.members)
            leiden_f1 = edited.leiden_f1(range(seed, seed + _SEEDS_IF_SMALL))
        else:
            edited = EditedGraph.quotient(hosts, placement, cut, quota)
            leiden_f1 = edited.leiden_f1(range(seed, seed + 1))
        without_infomap = max(leiden_f1, _low_degree_f1(group, cut, quota), _HIDDEN)
        highest = max(edited.infomap_f1(seed), without_infomap)
        crowd = hosts.sizes[np.unique(placement.host)].sum() / hosts.sizes.sum()
        risk = np.dot(_SCANT_WEIGHTS if scant else _WEIGHTS, [highest, without_infomap, -crowd])
        tried.append((risk, leiden_f1, (placement, cut, quota)))
        if wide:
            break
    _, leiden_f1, best = min(tried, key=lambda each: each[0])
    return carried_out(*best), leiden_f1


def _candidates(
    group: Group, hosts: Hosts, allowance: int, p: float | None, scant: bool
) -> Iterator[tuple[Placement, int, int]]:
    """Placements with their counts of deletions and additions: by single members, then by the group's own blocks."""
    pairs = len(group.members) * len(group.outsiders)

    def counts(share: float) -> tuple[int, int]:
        """Deletions and additions, for a share of deletions that holds unless ``p`` is given."""
        if p is None:
            room = pairs - len(group.boundary)
            wanted = max(deletion_count(allowance, share), allowance - room)
        else:
            wanted = deletion_count(allowance, p)
        deletions = min(wanted, len(group.inside))
        return deletions, 0 if p == 1 else min(allowance - deletions, pairs)

    if scant:
        edits = counts(0)
        for price_share, merge in ((0.5, True), (1, True), (0.75, False), (1, False)):
            yield place_one_by_one(group, hosts, *edits, crowd_weight=2, price_share=price_share, merge=merge), *edits

    budget = allowance / max(len(group.inside), 1)
    for edits in dict.fromkeys(map(counts, (min(budget, _FEWER), _FEWER, _MORE))):
        placement = place_one_by_one(group, hosts, *edits)
        yield placement, *edits
        if placement.leaves.all():
            yield place_one_by_one(group, hosts, *edits, all_may_leave=False), *edits
    if group.graph.n_edges <= _SMALL:
        edits = counts(0.5)
        yield place_one_by_one(group, hosts, *edits, merge=False), *edits

    ends = group.members.searchsorted(group.inside)
    inner = igraph.Graph(len(group.members), ends)
    most_blocks = 1
    for resolution in _RESOLUTIONS:
        block = leiden(inner, 0, resolution)
        across = (block[ends[:, 0]] != block[ends[:, 1]]).sum()
        if across > allowance:
            break
        if block.max() + 1 > most_blocks:
            placement = place_by_blocks(group, hosts, block)
            share = across / max(allowance, 1)
            # Deletions leave members with tellingly low degrees, so the coarsest cut is also tried with fewer.
            limits = (_MORE, _FEWER) if most_blocks == 1 else (_MORE,)
            for edits in dict.fromkeys(counts(min(share, limit)) for limit in limits):
                yield placement, *edits
            most_blocks = block.max() + 1


def _low_degree_f1(group: Group, cut: NDArray, quota: NDArray) -> float:
    """The F1 of an adversary who picks the nodes of the lowest degree."""
    size = len(quota)
    degrees = group.graph.degrees.copy()
    degrees[group.members] += quota - np.bincount(cut.ravel(), minlength=size)
    return float((degrees[group.members] < np.partition(degrees, size)[size]).mean())
