"""Several plans for one budget, each tried against Leiden and Infomap on the graph or a small stand-in for it."""

from collections.abc import Iterator
from typing import NamedTuple

import igraph
import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.edits import Edits
from graphveil.hiding.disperse.hosts import Hosts
from graphveil.hiding.disperse.placement import Placement, peel, split
from graphveil.hiding.disperse.rewiring import cuts, links, quotas
from graphveil.hiding.disperse.stage import Stage
from graphveil.hiding.group import Group, deletion_count

_RESOLUTIONS = (0.1, 0.3, 0.6, 1, 1.15, 1.3, 1.6, 2.4)
_FEWER, _MORE = 0.4, 0.65  # Shares of deletions to try.
_SCANT = 1 / 3  # Below this budget Infomap finds most of a group whatever is done, though a GNN may not.
_HIDDEN = 0.2  # The F1 below which a plan earns nothing more.
# The weights of the highest F1, of Leiden's, and of a crowd of all other nodes (M2); by whether edits are scant.
_WEIGHTS = {False: (1, 0.5, 0.55), True: (1, 0.125, 0.25)}
_SMALL = 16_384  # Edges up to which the graph itself is quick enough to rehearse on.


class Scheme(NamedTuple):
    placement: Placement
    cut: NDArray[np.int64]  # See rewiring.cuts.
    joined: NDArray[np.int64]  # See rewiring.links.

    def flips(self, members: NDArray[np.int64]) -> Edits:
        return Edits.of(members[self.cut], np.column_stack([members[self.joined[:, 0]], self.joined[:, 1]]))


def best_scheme(
    group: Group, hosts: Hosts, allowance: int, p: float | None, wide: bool, helped: bool, random: np.random.Generator
) -> tuple[Scheme, float]:
    """The edge changes that did best in rehearsal, or with ``wide`` the first, and Leiden's F1 against them.

    ``helped`` says whether feature rows will change too.
    """
    graph, seed, tried = group.graph, int(random.integers(2**31)), []
    scant = helped and allowance < _SCANT * len(group.inside)

    def carried_out(placement: Placement, cut: NDArray, quota: NDArray) -> Scheme:
        return Scheme(placement, cut, links(group, hosts, placement, quota, cut, np.random.default_rng(seed)))

    for placement, deletions, additions in _placements(group, hosts, allowance, p, scant):
        cut = cuts(group, placement, deletions, random)
        draft = placement, cut, quotas(group, hosts, placement, cut, additions)
        if graph.n_edges <= _SMALL:
            edited = graph.with_features(None).apply(carried_out(*draft).flips(group.members))
            stage, seeds = Stage.whole(edited, group.members), range(seed, seed + 3)
        else:
            stage, seeds = Stage.shrunk(hosts, *draft), range(seed, seed + 1)
        by_leiden, floor = stage.by_leiden(seeds), max(_HIDDEN, _starved(group, *draft[1:]))
        crowd = hosts.sizes[np.unique(placement.host)].sum() / hosts.sizes.sum()
        risk = np.dot(_WEIGHTS[scant], [max(stage.by_infomap(seed), by_leiden, floor), max(by_leiden, floor), -crowd])
        tried.append((risk, by_leiden, draft))
        if wide:
            break
    _, by_leiden, draft = min(tried, key=lambda each: each[0])
    return carried_out(*draft), by_leiden


def _placements(
    group: Group, hosts: Hosts, allowance: int, p: float | None, scant: bool
) -> Iterator[tuple[Placement, int, int]]:
    """Placements with their counts of deletions and additions: by single members, then by the group's own blocks."""

    def counts(share: float) -> tuple[int, int]:
        room = len(group.members) * len(group.outsiders) - len(group.ties)
        wanted = max(deletion_count(allowance, share), allowance - room) if p is None else deletion_count(allowance, p)
        deletions = min(wanted, len(group.inside))
        return deletions, 0 if p == 1 else min(allowance - deletions, len(group.members) * len(group.outsiders))

    if scant:
        for thrift, merge in ((0.5, True), (1, True), (0.75, False), (1, False)):
            yield peel(group, hosts, *counts(0), worth=2, thrift=thrift, merge=merge), *counts(0)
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
            placement, share = split(group, hosts, block), across / max(allowance, 1)
            # Deletions leave members with tellingly low degrees, so the coarsest cut is also tried with fewer.
            for edits in dict.fromkeys(counts(min(share, most)) for most in (_MORE, _MORE if last else _FEWER)):
                yield placement, *edits
            last = block.max()


def _starved(group: Group, cut: NDArray, quota: NDArray) -> float:
    """The F1 of an adversary who picks the nodes of the lowest degree."""
    degrees, size = group.graph.degrees.copy(), len(quota)
    degrees[group.members] += quota - np.bincount(cut.ravel(), minlength=size)
    return float((degrees[group.members] < np.partition(degrees, size)[size]).mean())
