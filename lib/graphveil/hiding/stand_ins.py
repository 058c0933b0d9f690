"""A Gibbs sampler over a new node's neighbours, which looks for nodes that would play given roles.

A neighbour's *role* is four numbers, each as it would be with the tie in place:

0. the log of its degree;
1. the root of the number of triangles through the tie;
2. the log of the number of cycles of four through the tie, for each edge of the neighbour;
3. its *surplus* of ties to other communities over the usual share, divided by the root of its degree.
"""

# Numba's own generator compiles much faster than a Generator that is passed in.
# ruff: noqa: NPY002

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.compiled import compiled
from graphveil.measures.wedges import HUB_DEGREE

Nodes = NDArray[np.int64]
SWEEPS = 3  # How often each tie is drawn anew.
OFFERS = 96  # The nodes among which it is drawn.


class Candidates(NamedTuple):
    """The graph in CSR form, and what is known of each node. ``degrees`` and ``surplus`` count the new ties too.

    ``stubs[stub_starts[c] : stub_starts[c + 1]]`` lists the nodes of community c, each once more than it has edges.
    """

    starts: Nodes
    neighbours: Nodes
    community: Nodes
    side: Nodes
    stubs: Nodes
    stub_starts: Nodes
    degrees: NDArray[np.float64]
    surplus: NDArray[np.float64]


class Wanted(NamedTuple):
    """The new node's ties.

    Attributes:
        neighbours: for each tie, the node whose role is wanted. The sampler starts from these.
        outward: 1 if the tie leaves the new node's community, and else 0.
        gain: what the tie adds to a neighbour's surplus.
        roles: (ties, 4).
        tolerance: a standard deviation for each number of a role.
    """

    neighbours: Nodes
    outward: Nodes
    gain: NDArray[np.float64]
    roles: NDArray[np.float64]
    tolerance: NDArray[np.float64]


@compiled(nogil=True)
def stand_ins(graph: Candidates, home: int, wanted: Wanted, seed: int) -> Nodes:
    """A node for each wanted tie of a new node in the community ``home``.

    One that ``wanted.neighbours`` repeats may stay repeated.
    """
    np.random.seed(seed)
    starts, neighbours, community, side = graph.starts, graph.neighbours, graph.community, graph.side
    ties = wanted.neighbours.copy()
    common = np.zeros(len(community), np.int32)  # How many of the ties each node is linked to.
    taken = np.zeros(len(community), np.int8)
    for node in ties:
        _count(starts, neighbours, node, common, 1)
        taken[node] += 1

    for _ in range(SWEEPS):
        for slot in np.random.permutation(len(ties)):
            old = ties[slot]
            outward = wanted.outward[slot]
            _count(starts, neighbours, old, common, -1)
            taken[old] -= 1

            # The best log weight after Gumbel noise is a draw in proportion to the weights.
            best = -np.inf
            for offer in range(OFFERS):
                node = _offer(graph, ties, old, offer % 4) if offer else old
                leaves = community[node] != home
                is_homeless = graph.degrees[node] == 0  # It can stand in anywhere, and nothing else can for a leaf.
                if taken[node] or side[node] != side[old] or not (leaves == outward or is_homeless):
                    continue
                score = np.random.gumbel(0, 1)
                degree = graph.degrees[node] + 1
                surplus = graph.surplus[node] + wanted.gain[slot]
                score += _fit(wanted, slot, 0, np.log(degree))
                score += _fit(wanted, slot, 1, np.sqrt(common[node]))
                score += _fit(wanted, slot, 3, surplus / np.sqrt(degree))
                if score > best:  # Only then is the costly count worth making.
                    score += _fit(wanted, slot, 2, np.log(_squares(starts, neighbours, node, common)))
                if score > best:
                    best = score
                    ties[slot] = node

            _count(starts, neighbours, ties[slot], common, 1)
            taken[ties[slot]] += 1
    return ties


@compiled(inline="always")
def _offer(graph: Candidates, ties: Nodes, old: int, source: int) -> int:
    """A random node: of the whole graph, one or two steps from a random tie, or of the old neighbour's community."""
    if source == 0:
        return _between(0, len(graph.community))
    if source == 3:
        home = graph.community[old]
        return graph.stubs[_between(graph.stub_starts[home], graph.stub_starts[home + 1])]
    node = ties[_between(0, len(ties))]
    for _ in range(source):
        if graph.starts[node] < graph.starts[node + 1]:
            node = graph.neighbours[_between(graph.starts[node], graph.starts[node + 1])]
    return node


@compiled()
def _between(low: int, high: int) -> int:
    return low + int(np.random.random() * (high - low))


@compiled(inline="always")
def _fit(wanted: Wanted, slot: int, number: int, value: float) -> float:
    """The log of a Gaussian weight."""
    return -(((value - wanted.roles[slot, number]) / wanted.tolerance[number]) ** 2) / 2


@compiled()
def _count(starts: Nodes, neighbours: Nodes, node: int, common: NDArray[np.int32], change: int) -> None:
    if starts[node + 1] - starts[node] <= HUB_DEGREE:
        for entry in range(starts[node], starts[node + 1]):
            common[neighbours[entry]] += change


@compiled()
def _squares(starts: Nodes, neighbours: Nodes, node: int, common: NDArray[np.int32]) -> float:
    """The cycles of four that a tie to the node would close, plus one, for each edge that it would then have."""
    degree = starts[node + 1] - starts[node]
    squares = 1
    if degree <= HUB_DEGREE:
        for entry in range(starts[node], starts[node + 1]):
            squares += common[neighbours[entry]]
    return squares / (degree + 1)
