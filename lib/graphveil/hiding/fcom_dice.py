"""FCom-DICE: DICE guided by features and communities."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from graphveil.compiled import compiled
from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.group import Group, group_of


def fcom_dice(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    p: float = 0.5,
    seed: int | None = None,
) -> Edits:
    """Algorithm 2 of Manatova, Moriano and Camp (2026). The arguments are those of :func:`dice`.

    Deletions are DICE's. Each addition links a random member to a random non-neighbour in the community whose
    centroid is nearest to the member's features, and overwrites those features with that centroid. Distances and
    centroids come from the clean graph. A member that has run out of non-neighbours is no longer drawn, so the
    method always ends.

    Edited members end up with identical feature rows, which gives them away to anyone who looks for duplicates.
    """
    graph.need_features("FCom-DICE")
    graph.need_communities("FCom-DICE")
    group = group_of(graph, target)
    random = np.random.default_rng(seed)
    removed, additions = group.cut(group.allowance(budget, n_edits), p, random)
    hosts, room, residents, starts = _destinations(group)
    draws = random.random((min(additions, int(room.sum())), 2))
    member, outsider, moves = _attach(draws, hosts, room, residents, starts, group.boundary)
    added = np.column_stack([group.members[member], group.outsiders[outsider]])
    flips = Edits.of(removed, added)
    moved = np.flatnonzero(moves)
    rows = graph.centroids[graph.membership[added[moved, 1]]]
    return Edits(flips.pairs, flips.adds, added[moved, 0], rows, len(removed) + moved + 1)


@lru_cache(maxsize=4)
def _destinations(group: Group) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Each member's communities, nearest first, and how many edges it can add to each; and who lives in them."""
    graph = group.graph
    size = len(group.members)
    home = graph.membership[group.outsiders]
    counts = np.bincount(home, minlength=len(graph.labels))
    room = np.tile(counts, (size, 1))
    member, outsider = np.divmod(group.boundary, max(len(home), 1))
    np.subtract.at(room, (member, home[outsider]), 1)
    room[np.arange(size), graph.membership[group.members]] = 0
    distances = cdist(graph.need_features("FCom-DICE")[group.members], graph.centroids, "sqeuclidean")
    hosts = np.argsort(distances, axis=1, kind="stable")
    return hosts, np.take_along_axis(room, hosts, 1), np.argsort(home, kind="stable"), np.append(0, counts.cumsum())


@compiled(nogil=True)
def _attach(
    draws: NDArray, hosts: NDArray, room: NDArray, residents: NDArray, starts: NDArray, boundary: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """For each pair of uniform draws: a member, its new neighbour, and whether that is its first in this host."""
    count = len(draws)
    size = len(hosts)
    n_outsiders = len(residents)
    members = np.empty(count, np.int64)
    outsiders = np.empty(count, np.int64)
    moves = np.zeros(count, np.bool_)

    # First who is drawn, which needs only counts. Each member's turns are chained in order.
    left = room.sum(axis=1)
    active = np.flatnonzero(left)
    n_active = len(active)
    first = np.full(size, -1)
    last = np.full(size, -1)
    following = np.full(count, -1)
    for turn in range(count):
        slot = int(draws[turn, 0] * n_active)
        member = members[turn] = active[slot]
        if first[member] < 0:
            first[member] = turn
        else:
            following[last[member]] = turn
        last[member] = turn
        left[member] -= 1
        if left[member] == 0:
            n_active -= 1
            active[slot] = active[n_active]

    # Then whom each one links to, drawing without replacement from the nearest host that has anyone left.
    linked_to = np.full(n_outsiders, -1)
    pool = np.empty(n_outsiders, np.int64)
    edge = 0
    for member in range(size):
        while edge < len(boundary) and boundary[edge] < (member + 1) * n_outsiders:
            linked_to[boundary[edge] - member * n_outsiders] = member
            edge += 1
        turn, rank, remaining = first[member], 0, 0
        while turn >= 0:
            if remaining == 0:
                while room[member, rank] == 0:
                    rank += 1
                host = hosts[member, rank]
                for resident in residents[starts[host] : starts[host + 1]]:
                    if linked_to[resident] != member:
                        pool[remaining] = resident
                        remaining += 1
                moves[turn] = True
                rank += 1
            slot = int(draws[turn, 1] * remaining)
            outsiders[turn] = pool[slot]
            remaining -= 1
            pool[slot] = pool[remaining]
            turn = following[turn]
    return members, outsiders, moves
