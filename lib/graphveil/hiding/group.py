"""A target group's edges, and the budget arithmetic that the methods share."""

import math
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphveil.graph import Graph, checked_nodes

Rounding = Literal["nearest", "floor"]


class Group:
    """A set of nodes in a graph.

    Attributes:
        members, outsiders: sorted node indices.
        inside: (i, 2) the edges between members.
        boundary: the edges that leave, as sorted codes ``member position * len(outsiders) + outsider position``.
    """

    def __init__(self, graph: Graph, members: NDArray[np.int64]) -> None:
        self.graph, self.members = graph, members
        is_member = np.zeros(graph.n_nodes, bool)
        is_member[members] = True
        self.outsiders = np.flatnonzero(~is_member)
        low, high = is_member[graph.edges.T]
        self.inside = graph.edges[low & high]
        member, outsider = np.concatenate([graph.edges[low & ~high], graph.edges[~low & high, ::-1]]).T
        codes = members.searchsorted(member) * len(self.outsiders) + self.outsiders.searchsorted(outsider)
        self.boundary = np.sort(codes)

    @cached_property
    def gaps(self) -> NDArray[np.int64]:
        """How many unlinked member–outsider pairs come before each edge of the boundary."""
        return self.boundary - np.arange(len(self.boundary))

    def allowance(self, budget: float | None, n_edits: int | None, rounding: Rounding = "nearest") -> int:
        """How many edges may change."""
        if n_edits is not None and budget is None:
            if not isinstance(n_edits, Integral) or n_edits < 0:
                raise ValueError(f"n_edits must be a whole number from 0 up, not {n_edits!r}")
            return int(n_edits)
        if budget is None or n_edits is not None:
            raise ValueError("give either budget, a share of the target's internal edges, or n_edits, a count")
        if not 0 <= budget <= 1:
            raise ValueError(
                f"budget is a share of the target's internal edges, from 0 to 1, not {budget}; see n_edits"
            )
        return round(budget * len(self.inside)) if rounding == "nearest" else _floor(budget * len(self.inside))

    def cut(self, allowance: int, p: float, random: np.random.Generator) -> tuple[NDArray[np.int64], int]:
        """Step 1 of Algorithms 1 and 2: the internal edges to remove, and how many additions may follow."""
        deletions = deletion_count(allowance, p)
        chosen = random.choice(len(self.inside), min(deletions, len(self.inside)), replace=False)
        return self.inside[chosen], allowance - deletions


def deletion_count(allowance: int, p: float) -> int:
    if not 0 <= p <= 1:
        raise ValueError(f"p, the share of the budget spent on deletions, must be from 0 to 1, not {p}")
    return _floor(allowance * p)


def group_of(graph: Graph, target: ArrayLike) -> Group:
    return _cached(graph, checked_nodes(target, graph).tobytes())


@lru_cache(maxsize=4)  # A sweep edits one group thousands of times in a row.
def _cached(graph: Graph, members: bytes) -> Group:
    return Group(graph, graph.at(np.frombuffer(members, np.int64)))


def _floor(product: float) -> int:
    return math.floor(product + 1e-9)  # 0.29 * 100 is 28.999… in floating point.
