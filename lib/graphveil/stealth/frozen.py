"""A frozen classifier's predictions while edges are flipped one at a time."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from graphveil.compiled import compiled
from graphveil.edits import Edits
from graphveil.stealth.victim import Victim


class Tracker(Protocol):
    @property
    def predictions(self) -> NDArray[np.int64]:
        """Each node's class on the graph as it now is."""

    def flip(self, u: int, v: int) -> int:
        """Add or remove an edge, and return how many more test nodes are right than before."""


def track(victim: Victim) -> Tracker:
    return LocalGCN(victim) if victim.architecture == "gcn" else FullPass(victim)


class FullPass:
    """Any architecture, by a pass over the whole graph."""

    def __init__(self, victim: Victim) -> None:
        self.victim = victim
        self.graph = victim.task.graph
        self.predictions = victim.predict()

    def flip(self, u: int, v: int) -> int:
        task, before = self.victim.task, self.predictions
        absent = not (self.graph.edges == sorted((u, v))).all(axis=1).any()
        self.graph = self.graph.apply(Edits(np.array([[u, v]]), np.array([absent])))
        self.predictions = self.victim.predict(self.graph)
        return round((task.accuracy(self.predictions) - task.accuracy(before)) * len(task.test))


class _State(NamedTuple):
    # Neighbours are linked lists, so an edge goes in or out without moving any other. Each list holds its own node.
    heads: NDArray[np.int64]
    links: NDArray[np.int64]  # (slots, 2): a neighbour, and the next slot or −1.
    degrees: NDArray[np.int64]
    counters: NDArray[np.int64]  # The first free slot, and how many nodes the last flip recomputed.
    queue: NDArray[np.int64]
    queued: NDArray[np.bool_]
    mapped: NDArray[np.float64]  # X W₁
    first_bias: NDArray[np.float64]
    second: NDArray[np.float64]
    second_bias: NDArray[np.float64]
    messages: NDArray[np.float64]  # What each node sends in the second layer.
    predictions: NDArray[np.int64]
    truth: NDArray[np.int64]  # −1 outside the test nodes.


class LocalGCN:
    """A two-layer GCN, recomputing only what a flip can reach.

    That is the hidden layer within one step of the two ends, and the output within two. The work depends on the
    degrees there and not on the size of the graph. Each value is summed afresh, so no rounding error builds up.
    """

    def __init__(self, victim: Victim) -> None:
        task, n = victim.task, victim.task.graph.n_nodes
        weights = {name: w.detach().double().numpy() for name, w in victim.classifier.named_parameters()}
        targets, sources = task.graph.to_scipy().nonzero()
        starts = np.concatenate([[0], (task.graph.degrees + 1).cumsum()])
        links = np.column_stack(
            [np.insert(sources, targets.searchsorted(np.arange(n)), np.arange(n)), np.arange(1, starts[-1] + 1)]
        )
        links[starts[1:] - 1, 1] = -1
        truth = np.full(n, -1)
        truth[task.test] = task.classes[task.test]
        self.predictions = np.zeros(n, np.int64)
        self._state = _State(
            heads=starts[:-1].copy(),
            links=links,
            degrees=task.graph.degrees + 1,
            counters=np.array([-1, 0]),
            queue=np.arange(n),
            queued=np.zeros(n, bool),
            mapped=np.ascontiguousarray(victim.features @ weights["first.lin.weight"].T),
            first_bias=weights["first.bias"],
            second=weights["second.lin.weight"],
            second_bias=weights["second.bias"],
            messages=np.zeros((n, len(weights["second.bias"]))),
            predictions=self.predictions,
            truth=truth,
        )
        _recompute(self._state, n, n)

    @property
    def recomputed(self) -> int:
        """How many nodes' outputs the last flip recomputed."""
        return int(self._state.counters[1])

    def flip(self, u: int, v: int) -> int:
        state = self._state
        if u == v or not (0 <= u < len(state.heads) and 0 <= v < len(state.heads)):
            raise ValueError(f"({u}, {v}) is not a pair of distinct nodes from 0 to {len(state.heads) - 1}")
        if state.counters[0] < 0:  # Slots are taken and freed in twos, so they run out only between flips.
            used = len(state.links)
            spare = np.column_stack([np.zeros(2 * used, np.int64), np.append(np.arange(used + 1, 3 * used), -1)])
            state = self._state = state._replace(links=np.concatenate([state.links, spare]))
            state.counters[0] = used
        return _flip(state, u, v)


@compiled()
def _flip(state: _State, u: int, v: int) -> int:
    heads, links, queue, queued, counters = state.heads, state.links, state.queue, state.queued, state.counters
    for node, other in ((u, v), (v, u)):
        before, slot = -1, heads[node]
        while slot >= 0 and links[slot, 0] != other:
            before, slot = slot, links[slot, 1]
        if slot < 0:
            slot = counters[0]
            counters[0] = links[slot, 1]
            links[before, 1], links[slot, 0], links[slot, 1] = slot, other, -1
            state.degrees[node] += 1
        else:
            if before < 0:
                heads[node] = links[slot, 1]
            else:
                links[before, 1] = links[slot, 1]
            links[slot, 1] = counters[0]
            counters[0] = slot
            state.degrees[node] -= 1

    queue[0], queue[1], queued[u], queued[v] = u, v, True, True
    near, reached = 0, 2
    for _ in range(2):
        start, near = near, reached
        for position in range(start, near):
            slot = heads[queue[position]]
            while slot >= 0:
                other, slot = links[slot, 0], links[slot, 1]
                if not queued[other]:
                    queued[other], queue[reached] = True, other
                    reached += 1
    counters[1] = reached
    return _recompute(state, near, reached)


@compiled()
def _recompute(state: _State, near: int, reached: int) -> int:
    """The hidden layer of the first ``near`` nodes in the queue, then the outputs of the first ``reached``."""
    hidden = np.empty(len(state.first_bias))
    logits = np.empty(len(state.second_bias))
    gain = 0
    for position in range(near):
        node = state.queue[position]
        _convolve(state.heads, state.links, state.degrees, node, state.mapped, state.first_bias, hidden)
        for k in range(len(logits)):
            total = 0.0
            for j in range(len(hidden)):
                total += max(hidden[j], 0.0) * state.second[k, j]
            state.messages[node, k] = total
    for position in range(reached):
        node, predicted = state.queue[position], 0
        _convolve(state.heads, state.links, state.degrees, node, state.messages, state.second_bias, logits)
        for k in range(len(logits)):  # argmax, which takes Numba a second to compile.
            predicted = k if logits[k] > logits[predicted] else predicted
        gain += int(predicted == state.truth[node]) - int(state.predictions[node] == state.truth[node])
        state.predictions[node], state.queued[node] = predicted, False
    return gain


@compiled()
def _convolve(
    heads: NDArray, links: NDArray, degrees: NDArray, node: int, rows: NDArray, bias: NDArray, out: NDArray
) -> None:
    for j in range(len(out)):
        out[j] = bias[j]
    slot = heads[node]
    while slot >= 0:
        other, slot = links[slot, 0], links[slot, 1]
        weight = 1 / np.sqrt(degrees[node] * degrees[other])
        for j in range(len(out)):
            out[j] += weight * rows[other, j]
