"""What each rewritten row should be like, for a GNN to scatter the members: gradient descent on the surrogate.

A row has two freedoms: the host that it is drawn from, and a way to lean within that host's natural spread.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.hiding.disperse.hosts import Hosts
from graphveil.hiding.disperse.surrogate import Floats, Surrogate, unit, view_of

_STEPS, _SETTLED = 60, 0.65  # By that share of the steps, each row has gone from a mix of hosts to one.
_SHARPNESS = 8
_HOST_RATE, _LEAN_RATE, _MOMENTUM = 0.2, 0.15, 0.7
_FARTHEST = 4  # Standard deviations of leaning; and never more than half of a row's variance.
_PRICES = (0.15, 10)  # The least and the most that the hinge on odd rows may weigh.
_HIDDEN, _STUCK = 0.55, 0.3  # The exposure below which edges hide a group, and the agreement from which rows fail.
_LEAST_TOLERATED = 0.12


class Course(NamedTuple):
    host: NDArray[np.int64]
    lean: Floats  # (rows, q) in the view, in standard deviations.


def steer(
    hosts: Hosts,
    around: sparse.csr_array,
    degrees: NDArray,
    chosen: NDArray[np.int64],
    home: NDArray[np.int64],
    exposure: float,
    random: np.random.Generator,
) -> Course:
    """A course for the ``chosen`` members' rows. ``home`` is the host that the edges give each.

    Rows that suit the scattering are often unlike their neighbours'. So the share of members that could be flagged is
    held below ``exposure``, the F1 that the edges give away in any case. Where the edges hide the group but the rows
    cannot break it up, as in a small clique, steering would only undo its merger with a host: the rows then stay home.
    """
    view, n_hosts = view_of(hosts), len(hosts.sizes)
    farthest = min(_FARTHEST, (hosts.centroids.shape[1] / 2) ** 0.5)
    blur = max(view.points.shape[1] - farthest**2, 0) * view.spread**2
    surrogate = Surrogate(hosts, around, degrees, chosen, blur)
    tolerated = max(exposure - 0.05 - 0.5 / len(hosts.members) ** 0.5, _LEAST_TOLERATED)  # Less a standard error.

    liking = 0.1 * random.standard_normal((len(home), n_hosts), np.float32)
    lean, push, price = np.zeros_like(view.centres[home]), np.zeros_like(view.centres[home]), 1.0
    for done in (step / _STEPS for step in range(_STEPS)):
        rows = view.centres[liking.argmax(axis=1)]
        if done < _SETTLED:
            mix = np.exp(liking - liking.max(axis=1, keepdims=True))
            rows += (1 - (done / _SETTLED) ** 2) * (mix @ view.centres / mix.sum(axis=1, keepdims=True) - rows)
        rows += view.spread * lean
        agreement, scattering = surrogate.scatter(rows, _SHARPNESS * min(0.5 + done * _SETTLED, 1))
        flagged, fitting = surrogate.oddness(rows)
        price = min(max(price * 1.65 ** min(max(10 * (flagged - tolerated), -1), 1), _PRICES[0]), _PRICES[1])
        push = _MOMENTUM * push + scattering + price * fitting
        lean -= _LEAN_RATE * farthest * unit(push)
        lean *= farthest / np.maximum(np.linalg.norm(lean, axis=1, keepdims=True), farthest)
        if done < _SETTLED:
            loss = push @ view.centres.T
            liking -= _HOST_RATE * n_hosts**0.5 * unit(loss - loss.mean(axis=1, keepdims=True))
    if exposure < _HIDDEN and agreement > _STUCK:
        return Course(home, np.zeros_like(lean))
    return Course(liking.argmax(axis=1), lean)
