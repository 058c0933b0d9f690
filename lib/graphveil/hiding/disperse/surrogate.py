"""A smooth guess at what a clustering GNN makes of a group, and at which members a check for odd rows would flag.

A graph convolution sees a node through its neighbours' rows. The guess gives a member to the host in whose direction
that view points. It gives it to the group's own cluster if the view points with the other members', or nowhere much.

The gradients are derived by hand, and the tests hold them to autograd, which on arrays this small would more than
double the time of disperse.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from graphveil.hiding.disperse.hosts import Hosts

Floats = NDArray[np.floating]
DIMENSIONS = 32
TOGETHER = 1.2  # A trained detector separates the group better than its mean direction does, by this factor.
NOWHERE = 0.5  # The cosine that a host must beat.
FAINT = 0.3  # Views much shorter than this share of the usual one count as pointing nowhere.
RELUCTANCE = 0.1  # The cosine that a host loses for each mean size by which it is larger: clusterers favour balance.
SURE = 0.9  # How often a member that seems to be with a host really is.
CLUMPING = 0.3  # Its weight in the loss, beside 1 for the crowd.
SOFTNESS, MARGIN = 0.03, 0.05  # Of the cosine below which a row is flagged.
COUNTING = 8  # The weight of flagged rows' number, beside how far they fall short.
_DENSE_UP_TO = 512  # Members.


class Projection:
    """The features, centred and in few dimensions: first those in which the hosts and the group differ.

    Attributes:
        basis: (d, q) takes a centred row there.
        points: (n, q) the nodes' rows.
        centres, axes: (hosts, q) each host's mean row, and the direction of its residents' convolved rows.
        spread: the standard deviation within a host.
        length: that of a usual convolved row.
        odd_below: the cosine with the neighbours' sum that as many nodes fall short of as the group has members.
    """

    def __init__(self, hosts: Hosts) -> None:
        graph = hosts.graph
        features = graph.need_features("a feature edit")
        means = np.vstack([hosts.centroids, features[hosts.members].mean(axis=0)]) - hosts.middle
        spanned = np.vstack([means, 1e-3 * (features[:DIMENSIONS] - hosts.middle)]) / hosts.unit
        self.basis = (np.linalg.svd(spanned, full_matrices=False)[2][:DIMENSIONS] / hosts.unit).T
        self.points = ((features - hosts.middle) @ self.basis).astype(np.float32)
        self.centres = (means[:-1] @ self.basis).astype(np.float32)
        weights = np.maximum(graph.degrees, 1, dtype=np.float32)[:, None] ** -0.5
        seen = weights * (hosts.adjacency @ (weights * self.points))
        self.axes = unit(np.array([seen[nodes].mean(axis=0) for nodes in hosts.residents]))
        self.spread = (self.points[np.concatenate(hosts.residents)] - self.centres.repeat(hosts.sizes, axis=0)).std()
        self.length = np.median(np.linalg.norm(seen, axis=1))
        fits = np.vecdot(unit(hosts.adjacency @ self.points), unit(self.points))
        self.odd_below = float(np.quantile(fits, len(hosts.members) / graph.n_nodes))


@lru_cache(maxsize=2)
def projection_of(hosts: Hosts) -> Projection:
    return Projection(hosts)


class Surrogate:
    """The guess for one set of edges, as a function of the ``chosen`` members' expected rows in the projection.

    Args:
        around: (members, n) the members' rows of the edited adjacency matrix.
        degrees: all nodes' after the edit.
        blur: the squared length of the random part that a drawn row will add to its expected one.
    """

    def __init__(self, hosts: Hosts, around: sparse.csr_array, degrees: NDArray, chosen: NDArray, blur: float) -> None:
        self.projection = projection_of(hosts)
        self.chosen = chosen
        self.own = self.projection.points[hosts.members]
        weights = np.maximum(degrees, 1, dtype=np.float32) ** -0.5
        convolve = sparse.csr_array(around * weights * weights[hosts.members, None])
        # What a member sees is a fixed part, plus a matrix times the chosen rows: convolved, and plainly summed.
        self.through = convolve[:, hosts.members[chosen]]
        self.links = around[:, hosts.members[chosen]]
        self.fixed = convolve @ self.projection.points - self.through @ self.own[chosen]
        self.beside = around @ self.projection.points - self.links @ self.own[chosen]
        self.blur = np.zeros((len(self.own), 1), np.float32)
        self.blur[chosen] = blur
        self.haze = self.links @ self.blur[chosen]
        if len(self.own) <= _DENSE_UP_TO:
            self.through = self.through.toarray()
            self.links = self.links.toarray()
        # After the hosts come two more classes: with the group, and nowhere.
        self.axes = np.vstack([self.projection.axes, np.zeros_like(self.own[:1].repeat(2, axis=0))])
        self.shares = np.append(hosts.sizes / hosts.sizes.sum(), [0, 0]).astype(np.float32)
        larger = np.minimum(hosts.sizes / hosts.sizes.mean() - 1, 2)
        self.bias = np.append(-RELUCTANCE * larger, [0, NOWHERE]).astype(np.float32)

    def scatter(self, rows: Floats, sharpness: float) -> tuple[float, Floats]:
        """How far the members' views agree, from 0 to 1; and the gradient of a loss that falls as they scatter.

        The loss is minus the expected M2, plus the log of the sum of the classes' squared counts.
        """
        raw = self.fixed + self.through @ rows
        length = _length(raw, (FAINT * self.projection.length) ** 2)
        seen = raw / length
        common = seen.mean(axis=0)
        self.axes[-2] = TOGETHER * unit(common)
        chance = np.exp(sharpness * (seen @ self.axes.T + self.bias))
        chance /= chance.sum(axis=1, keepdims=True)
        counts = chance.sum(axis=0)
        counts[-2:] = counts[-2:].sum()
        missed = 1 - SURE * chance
        for_clumping = 2 * CLUMPING * counts / (counts[:-1] @ counts[:-1])
        for_chance = for_clumping - SURE * self.shares * missed.prod(axis=0) / missed
        for_logits = sharpness * chance * (for_chance - np.vecdot(for_chance, chance)[:, None])
        slope = for_logits @ self.axes
        return float(np.linalg.norm(common)), self.through.T @ _before_scaling(slope, seen, length)

    def oddness(self, rows: Floats) -> tuple[float, Floats]:
        """The share of the members that would be flagged, and the gradient of a soft count and hinge for those."""
        self.own[self.chosen] = rows
        near = self.beside + self.links @ rows
        span = _length(self.own, self.blur)
        reach = _length(near, self.haze)
        own = self.own / span
        near = near / reach
        odd = expit((self.projection.odd_below + MARGIN - np.vecdot(own, near)[:, None]) / SOFTNESS)
        slope = -odd * (1 + COUNTING * (1 - odd)) / len(odd)
        through_others = self.links.T @ _before_scaling(slope * own, near, reach)
        return float(odd.mean()), _before_scaling(slope * near, own, span)[self.chosen] + through_others


def unit(rows: Floats) -> Floats:
    return rows / _length(rows, 0)


def _length(rows: Floats, more: float | Floats) -> Floats:
    return np.sqrt(np.vecdot(rows, rows)[..., None] + more + 1e-30)


def _before_scaling(slope: Floats, scaled: Floats, length: Floats) -> Floats:
    """The gradient for some rows, from that for the rows divided by their :func:`_length`."""
    return (slope - scaled * np.vecdot(slope, scaled)[:, None]) / length
