"""Random simple graphs with given degrees: Havel and Hakimi's construction, shuffled by edge switches.

The random numbers are drawn as NetworKit's ``EdgeSwitchingMarkovChainGenerator`` draws them on Linux, so a seed gives
the same graph as there. The recorded runs were made on such graphs.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from graphveil.compiled import compiled

SWITCHES_PER_EDGE = 10
_WORDS, _SHIFT = 312, 156  # Of the 64-bit Mersenne Twister (Nishimura 2000), as are the constants below.


def twister(seed: int) -> NDArray[np.uint64]:
    """A generator's state: its words, and last the place of the next one to use."""
    words = [seed]
    for place in range(1, _WORDS):
        words.append((6364136223846793005 * (words[-1] ^ (words[-1] >> 62)) + place) % 2**64)
    return np.array([*words, 0], np.uint64)


def random_graph(degrees: NDArray[np.int64], state: NDArray[np.uint64]) -> NDArray[np.int64]:
    """(m, 2) edges of a graph with these degrees, or as near to them as any comes. It advances ``state``."""
    lists = _havel_hakimi(degrees.tolist())
    reached = np.array([len(each) for each in lists])
    neighbours = np.array([node for each in lists for node in each], np.int64)
    if len(neighbours) >= 4:
        starts = np.append(0, reached.cumsum())
        shares = np.cumsum(reached / reached.sum())
        shares[-1] = 1
        _switch(neighbours, starts, shares, state)
    pairs = np.column_stack([np.repeat(np.arange(len(lists)), reached), neighbours])
    return pairs[pairs[:, 0] < pairs[:, 1]]


def _havel_hakimi(degrees: list[int]) -> list[list[int]]:
    """Each node's neighbours. The node that lacks the most is joined to those that lack the next most."""
    neighbours: list[list[int]] = [[] for _ in degrees]
    lacking: list[deque[int]] = [deque() for _ in range(max(degrees) + 1)]
    for node, degree in enumerate(degrees):
        lacking[degree].appendleft(node)
    for most in range(max(degrees), 0, -1):
        while lacking[most]:
            node = lacking[most].popleft()
            partners: list[tuple[int, int]] = []
            for count in range(most, 0, -1):
                while lacking[count] and len(partners) < most:
                    partners.append((lacking[count].popleft(), count))
            for partner, count in partners:
                neighbours[node].append(partner)
                neighbours[partner].append(node)
                lacking[count - 1].appendleft(partner)
    return neighbours


@compiled(nogil=True)
def _switch(neighbours: NDArray, starts: NDArray, shares: NDArray, state: NDArray) -> None:
    """Pick two edges a–b and c–d, and make them a–d and c–b unless the graph would no longer be simple."""
    for _ in range(SWITCHES_PER_EDGE * len(neighbours) // 2):
        a = np.searchsorted(shares, _next(state) / 2.0**64)
        c = np.searchsorted(shares, _next(state) / 2.0**64)
        place_of_b = starts[a] + _below(starts[a + 1] - starts[a], state)
        b = neighbours[place_of_b]
        if c == b or _place(neighbours, starts, c, b) >= 0:
            continue
        place_of_d = starts[c] + _below(starts[c + 1] - starts[c], state)
        d = neighbours[place_of_d]
        if d in (a, b) or _place(neighbours, starts, a, d) >= 0:
            continue
        neighbours[_place(neighbours, starts, b, a)] = c
        neighbours[_place(neighbours, starts, d, c)] = a
        neighbours[place_of_b] = d
        neighbours[place_of_d] = b


@compiled(nogil=True)
def _place(neighbours: NDArray, starts: NDArray, node: int, other: int) -> int:
    """Where ``other`` stands among the node's neighbours, or −1."""
    for place in range(starts[node], starts[node + 1]):
        if neighbours[place] == other:
            return place
    return -1


@compiled(nogil=True)
def _below(bound: int, state: NDArray) -> np.int64:
    """A random whole number below a bound under 2³²: the high 64 bits of its product with 64 random ones."""
    bits = _next(state)
    half = np.uint64(32)
    high = (bits >> half) * np.uint64(bound)
    low = (bits & np.uint64(0xFFFFFFFF)) * np.uint64(bound)
    return np.int64((high + (low >> half)) >> half)


@compiled(nogil=True)
def _next(state: NDArray) -> np.uint64:
    """The twister's next 64 bits."""
    place = np.int64(state[_WORDS])
    following = (place + 1) % _WORDS
    state[_WORDS] = following
    mixed = (state[place] & np.uint64(0xFFFFFFFF80000000)) | (state[following] & np.uint64(0x7FFFFFFF))
    bits = state[(place + _SHIFT) % _WORDS] ^ (mixed >> np.uint64(1))
    if mixed & np.uint64(1):
        bits ^= np.uint64(0xB5026F5AA96619E9)
    state[place] = bits
    bits ^= (bits >> np.uint64(29)) & np.uint64(0x5555555555555555)
    bits ^= (bits << np.uint64(17)) & np.uint64(0x71D67FFFEDA60000)
    bits ^= (bits << np.uint64(37)) & np.uint64(0xFFF7EEE000000000)
    return bits ^ (bits >> np.uint64(43))
