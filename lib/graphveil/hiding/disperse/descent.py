"""What each rewritten row should be like, for a GNN to scatter the members: gradient descent on the surrogate.

A row has two freedoms: the host that it is drawn from, and a shift within that host's natural spread.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.hiding.disperse.hosts import Hosts
from graphveil.hiding.disperse.surrogate import Floats, Surrogate, projection_of, unit

_STEPS = 60
_SETTLED = 0.65  # By this share of the steps, each row has gone from a mix of hosts to one.
_SHARPNESS = 8  # Of the surrogate's softmax. It starts at half of this.
_INITIAL_NOISE = 0.1  # In the hosts' logits.
_HOST_RATE = 0.2
_SHIFT_RATE = 0.15
_MOMENTUM = 0.7
_FARTHEST = 4  # Standard deviations of shift; and never more than half of a row's variance.
# The weight of the penalty on odd rows is a Lagrange multiplier. It grows while too many rows would be flagged, at
# most by this factor a step, which is reached when a tenth of the members are in excess.
_PENALTY_GROWTH = 1.65
_LEAST_PENALTY, _MOST_PENALTY = 0.15, 10
_FLAGGED_MARGIN = 0.05  # By which the flagged share should stay below the exposure, besides a standard error.
_LEAST_TOLERATED = 0.12
_HIDDEN = 0.55  # The exposure below which the edges hide a group.
_STUCK = 0.3  # The agreement between the members' convolved rows from which the new rows have failed to scatter them.


class RowTargets(NamedTuple):
    host: NDArray[np.int64]
    shift: Floats  # (rows, q) in the projection, in standard deviations.


def optimise_rows(
    hosts: Hosts,
    around: sparse.csr_array,
    degrees: NDArray,
    chosen: NDArray[np.int64],
    home: NDArray[np.int64],
    exposure: float,
    random: np.random.Generator,
) -> RowTargets:
    """What the ``chosen`` members' rows should be like. ``home`` is the host that the edges give each.

    Rows that suit the scattering are often unlike their neighbours'. So the share of members that could be flagged is
    held below ``exposure``, the F1 that the edges give away in any case. Where the edges hide the group but the rows
    cannot break it up, as in a small clique, moving them would only undo its merger with a host: they then stay home.
    """
    projection = projection_of(hosts)
    centres = projection.centres
    farthest = min(_FARTHEST, (hosts.centroids.shape[1] / 2) ** 0.5)
    blur = max(projection.points.shape[1] - farthest**2, 0) * projection.spread**2
    surrogate = Surrogate(hosts, around, degrees, chosen, blur)
    standard_error = 0.5 / len(hosts.members) ** 0.5
    tolerated = max(exposure - _FLAGGED_MARGIN - standard_error, _LEAST_TOLERATED)

    logits = _INITIAL_NOISE * random.standard_normal((len(home), len(centres)), np.float32)
    shift = np.zeros_like(centres[home])
    velocity = np.zeros_like(shift)
    penalty = 1.0
    for step in range(_STEPS):
        progress = step / _STEPS
        rows = _annealed_centres(logits, centres, progress) + projection.spread * shift
        sharpness = _SHARPNESS * min(0.5 + progress * _SETTLED, 1)
        agreement, scatter_gradient = surrogate.scatter(rows, sharpness)
        flagged, oddness_gradient = surrogate.oddness(rows)

        excess = min(max(10 * (flagged - tolerated), -1), 1)
        penalty = min(max(penalty * _PENALTY_GROWTH**excess, _LEAST_PENALTY), _MOST_PENALTY)
        velocity = _MOMENTUM * velocity + scatter_gradient + penalty * oddness_gradient

        shift -= _SHIFT_RATE * farthest * unit(velocity)
        shift *= farthest / np.maximum(np.linalg.norm(shift, axis=1, keepdims=True), farthest)
        if progress < _SETTLED:
            by_host = velocity @ centres.T
            logits -= _HOST_RATE * len(centres) ** 0.5 * unit(by_host - by_host.mean(axis=1, keepdims=True))

    if exposure < _HIDDEN and agreement > _STUCK:
        return RowTargets(home, np.zeros_like(shift))
    return RowTargets(logits.argmax(axis=1), shift)


def _annealed_centres(logits: Floats, centres: Floats, progress: float) -> Floats:
    """Each row's centre: at first the softmax's mix of all hosts', and in the end that of its favourite."""
    favourite = centres[logits.argmax(axis=1)]
    if progress >= _SETTLED:
        return favourite
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    mix = weights @ centres / weights.sum(axis=1, keepdims=True)
    return favourite + (1 - (progress / _SETTLED) ** 2) * (mix - favourite)
