"""Fionda and Pirrò's two greedy methods of community deception (2018). Both change edges only."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding.disperse.hosts import structure_of
from graphveil.hiding.group import Group, group_of


def safeness_deception(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    p: float | None = None,
    seed: int | None = None,
) -> Edits:
    """Make, again and again, the deletion inside the target or the addition out of it that raises safeness most.

    A member's safeness is ½ (r − i) / (t − 1) + ½ o / d, where it reaches r of the other t − 1 members inside the
    target, and has i of its d edges inside and o outside. No deletion disconnects members, and it stops early when
    no edit gains. The arguments are those of :func:`dice`, but the method sets its own mix, so ``p`` is not used.

    An addition goes to the member who gains most by it, (1 − o / d) / (d + 1). Other implementations take the member
    with the lowest o / d, which is the same one only where degrees are equal.
    """
    group = group_of(graph, target)
    state = _State(group, seed)
    size = len(group.members)
    inner = np.bincount(state.ends.ravel(), minlength=size)
    outer = graph.degrees[group.members] - inner
    removable = np.ones(len(state.ends), bool)
    friends = [set[int]() for _ in range(size)]
    for u, v in state.ends.tolist():
        friends[u].add(v)
        friends[v].add(u)

    for _ in range(group.allowance(budget, n_edits)):
        degree = inner + outer
        adding = np.where(degree > 0, inner / np.maximum(degree * (degree + 1), 1), 1) * (outer < len(group.outsiders))
        cutting = (1 / max(size - 1, 1) + outer / np.maximum(degree * (degree - 1), 1))[state.ends].sum(axis=1)
        edge = _best(cutting, removable, adding.max(), partial(_has_detour, friends, state.ends))
        if edge is not None:
            u, v = state.remove(edge)
            friends[u].remove(v)
            friends[v].remove(u)
            inner[[u, v]] -= 1
        elif adding.max() > 0:
            state.add(member := int(adding.argmax()), group.outsiders)
            outer[member] += 1
        else:
            break
    return state.edits()


def modularity_deception(
    graph: Graph,
    target: ArrayLike,
    budget: float | None = None,
    *,
    n_edits: int | None = None,
    p: float | None = None,
    seed: int | None = None,
) -> Edits:
    """Make, again and again, the edit that lowers the modularity of the graph's communities most.

    That is a deletion between members in the community of least total degree, or an addition from a member to an
    outsider in another community, where the two have the greatest total degree. It stops early when no edit lowers
    it, and finds communities as :func:`disperse` does. The arguments are those of :func:`safeness_deception`.
    """
    group = group_of(graph, target)
    home = structure_of(graph)
    state = _State(group, seed)
    volumes = np.bincount(home, graph.degrees)
    edges = graph.n_edges
    within = int(np.equal(*home[graph.edges.T]).sum())
    own, theirs = home[group.members], home[group.outsiders]
    holder = own[state.ends[:, 0]]
    removable = np.equal(*own[state.ends.T])
    homes, row = np.unique(own, return_inverse=True)
    room = np.outer(np.bincount(row), np.bincount(theirs, minlength=len(volumes)))
    member, outsider = np.divmod(group.boundary, max(len(theirs), 1))
    np.subtract.at(room, (row[member], theirs[outsider]), 1)
    room[np.arange(len(homes)), homes] = 0

    def q(within: int, edges: int, change: float) -> float:
        return float(within / edges - (volumes @ volumes + change) / (4 * edges**2)) if edges else 0.0

    for _ in range(group.allowance(budget, n_edits)):
        source, host = np.unravel_index(np.where(room > 0, volumes[homes, None] + volumes, -1).argmax(), room.shape)
        pair = [homes[source], host]
        adding = q(within, edges + 1, 2 * volumes[pair].sum() + 2) if room[source, host] else np.inf
        edge = int(np.where(removable, volumes[holder], np.inf).argmin()) if removable.any() else None
        cutting = np.inf if edge is None else q(within - 1, edges - 1, 4 - 4 * volumes[holder[edge]])
        if min(adding, cutting) >= q(within, edges, 0):
            break
        if edge is not None and cutting < adding:
            state.remove(edge)
            removable[edge], within, edges = False, within - 1, edges - 1
            volumes[holder[edge]] -= 2
        else:
            residents = group.outsiders[theirs == host]
            next(each for each in state.random.permutation(np.flatnonzero(row == source)) if state.add(each, residents))
            room[source, host], edges = room[source, host] - 1, edges + 1
            volumes[pair] += 1
    return state.edits()


class _State:
    """The edits so far. ``ends`` holds the edges between members, as positions, shuffled so that ties are fair."""

    def __init__(self, group: Group, seed: int | None) -> None:
        self.members = group.members
        self.random = np.random.default_rng(seed)
        self.ends = self.random.permutation(group.members.searchsorted(group.inside))
        self.linked = [set[int]() for _ in group.members]
        for member, outsider in zip(*np.divmod(group.boundary, max(len(group.outsiders), 1)), strict=True):
            self.linked[member].add(int(group.outsiders[outsider]))
        self.made: list[tuple[int, int, bool]] = []

    def remove(self, edge: int) -> list[int]:
        u, v = self.members[self.ends[edge]]
        self.made.append((u, v, False))
        return self.ends[edge].tolist()

    def add(self, member: int, candidates: NDArray[np.int64]) -> bool:
        """Link a member to a random candidate that it is not linked to, if there is one."""
        known = self.linked[member]
        for node in self.random.choice(candidates, min(len(known) + 1, len(candidates)), replace=False).tolist():
            if node not in known:
                known.add(node)
                self.made.append((self.members[member], node, True))
                return True
        return False

    def edits(self) -> Edits:
        made = np.array(self.made, np.int64).reshape(-1, 3)
        return Edits(made[:, :2], made[:, 2] == 1)


def _best(gains: NDArray, untried: NDArray[np.bool_], least: float, allowed: Callable[[int], bool]) -> int | None:
    """The allowed edge of the greatest gain above ``least``. An edge is tried once: a bridge stays a bridge."""
    while untried.any() and gains[edge := int(np.where(untried, gains, -np.inf).argmax())] > least:
        untried[edge] = False
        if allowed(edge):
            return edge
    return None


def _has_detour(friends: list[set[int]], ends: NDArray[np.int64], edge: int) -> bool:
    u, v = ends[edge].tolist()
    seen, frontier = {u}, friends[u] - {v}
    while frontier and frontier.isdisjoint(friends[v]):
        seen |= frontier
        frontier = set().union(*(friends[node] for node in frontier)) - seen
    return bool(frontier)
