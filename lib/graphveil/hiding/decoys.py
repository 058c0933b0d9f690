"""Decoys: the nodes that are erased along with a group, and the bound on exposure that they buy."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import connected_components

from graphveil.graph import Graph

Seed = int | np.random.SeedSequence | None


class Bound(NamedTuple):
    """The most that an adversary can expect, if ids and outside knowledge do not tell members from decoys."""

    precision: float
    f1: float


def bound(n_members: int, n_redrawn: int) -> Bound:
    """With d decoys for each member, precision is at most 1 / (1 + d) and F1 at most 2 / (2 + d).

    >>> bound(n_members=10, n_redrawn=40)
    Bound(precision=0.25, f1=0.4)
    """
    return Bound(n_members / n_redrawn, 2 * n_members / (n_members + n_redrawn))


def choose_decoys(
    n_nodes: int,
    members: NDArray[np.int64],
    decoys: int,
    seed: Seed,
    strata: ArrayLike | None = None,
    taken: ArrayLike | None = None,
) -> NDArray[np.int64]:
    """The members and ``decoys`` random other nodes for each, sorted.

    The seed deals all nodes into cells of 1 + ``decoys``, and a member's decoys are the others in its cell. Where
    members share a cell, further nodes make up the number. Over the seeds, every set of decoys is equally likely.
    Someone who learns the seed sees which cells hold a member and can rule out those further nodes, so it passes the
    bound by as much as members share cells.

    Args:
        strata: a label for each node that stays true in the release, such as its side. Decoys match their member's.
        taken: nodes that cannot serve as decoys.
    """
    if not isinstance(decoys, Integral) or decoys < 0:
        raise ValueError(f"decoys must be a whole number from 0 up, not {decoys!r}")
    strata = np.zeros(n_nodes, int) if strata is None else np.asarray(strata)
    is_member = np.isin(np.arange(n_nodes), members)
    shuffled = np.random.default_rng(seed).permutation(n_nodes)
    if taken is not None:
        shuffled = shuffled[is_member[shuffled] | ~np.isin(shuffled, taken)]

    chosen = [np.empty(0, np.int64)]
    for stratum in np.unique(strata[members]):
        nodes = shuffled[strata[shuffled] == stratum]
        n_members = int(is_member[nodes].sum())
        wanted = n_members * (1 + decoys)
        if wanted > len(nodes):
            raise ValueError(
                f"{n_members:,} members have {len(nodes) - n_members:,} other nodes of their kind, "
                f"which is too few for {decoys} decoys each; at most {len(nodes) // n_members - 1} are possible"
            )
        cell = np.arange(len(nodes)) // (1 + decoys)
        beside_a_member = np.isin(cell, cell[is_member[nodes]])
        chosen.append(nodes[np.argsort(~beside_a_member, kind="stable")[:wanted]])
    return np.sort(np.concatenate(chosen))


def sides_of(graph: Graph) -> NDArray[np.int64] | None:
    """Each node's side, 0 or 1, if every edge joins two sides; else None. A component's lowest node is on side 0.

    >>> sides_of(Graph([[0, 2], [1, 2], [1, 3]])).tolist()
    [0, 0, 1, 1]
    """
    two_mode, types = graph.to_igraph().is_bipartite(return_types=True)
    if not two_mode or not graph.n_edges:
        return None
    sides = np.array(types, np.int64)
    _, component = connected_components(graph.to_scipy(), directed=False)
    _, lowest = np.unique(component, return_index=True)
    return sides ^ sides[lowest][component]
