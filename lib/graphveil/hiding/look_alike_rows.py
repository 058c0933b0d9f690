"""Feature rows for look-alikes: a cross between the model's row and those of its peers."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from graphveil.graph import Graph
from graphveil.hiding.disperse.rows import RowMaker

# Each cross takes this share of its cells from the model. Real rows may be independent, or nearly copies.
MODEL_SHARES = np.linspace(0, 1, 24)[:, None] ** 2
FRESH = 0.5  # The share of a measurement's borrowed part that is noise, by variance, so that it points to no peer.
YARDSTICKS = 8  # One of so many closest peers gives the distances to match. Always the model's would pair the two.
BLUR = 1.4  # The noise on a measurement, in standard errors of the peers' mean. An exact copy would be a trace.


class RowCrosser:
    """Draws many crosses, and keeps the one that lies as far from other rows as a close peer's does."""

    def __init__(self, graph: Graph, random: np.random.Generator) -> None:
        self.kinds = RowMaker(graph)
        self.features = self.kinds.features
        self.random = random
        self.taken: set[int] = set()
        spread = self.features.std(axis=0)
        self.unit = np.maximum(spread, np.median(spread) or 1)  # Neither large units nor rare words decide alone.
        self.lowest = self.features.min(axis=0)
        self.highest = self.features.max(axis=0)
        # The one-hot columns of a category come from one peer. Any other column is a block of its own.
        self.block = np.where(self.kinds.category >= 0, self.kinds.category, -1 - np.arange(len(spread)))

    def row(self, peers: NDArray[np.int64]) -> NDArray[np.floating]:
        """``peers`` are the model and then the nodes most like it. Without a cross that fits, this is the model's."""
        given = self.features[peers]
        used = np.count_nonzero(given, axis=0) > 0
        if len(peers) < 2 or not used.any():
            return given[0]
        crosses = np.zeros((len(MODEL_SHARES), len(used)), given.dtype)
        crosses[:, used] = self._crosses(given[:, used], used)
        for norm, length in self.kinds.fixed:
            shares = crosses[:, self.kinds.fractional]
            crosses[:, self.kinds.fractional] = shares * length / np.maximum(norm(shares), 1e-30)[:, None]
        yardstick = int(self.random.integers(min(len(peers), YARDSTICKS)))
        misfit = _misfit(crosses[:, used] / self.unit[used], given[:, used] / self.unit[used], yardstick)
        return next((row for row in crosses[misfit.argsort()] if self.kinds.claim(row, self.taken)), given[0])

    def _crosses(self, given: NDArray, used: NDArray[np.bool_]) -> NDArray:
        """A row for each of the model's shares. Each cell is the model's or a peer's, and a measurement a blend."""
        blocks, block_of_column = np.unique(self.block[used], return_inverse=True)
        shape = (len(MODEL_SHARES), len(blocks))
        # Some crosses draw on the few closest peers, and most on nearly all.
        circle = np.round(len(given) ** np.sqrt(self.random.random(MODEL_SHARES.shape))).astype(int)
        peer = self.random.integers(1, np.maximum(circle, 2), shape)
        borrowed = np.take_along_axis(given, peer[:, block_of_column], axis=0)
        from_model = self.random.random(shape) < MODEL_SHARES
        crosses = np.where(from_model[:, block_of_column], given[0], borrowed)

        # With these weights a blend varies as much as its parents. A column with zeros is not blended.
        mean = given.mean(axis=0)
        noise, blur = given.std(axis=0) * self.random.normal(size=(2, *crosses.shape))
        deviation = np.sqrt(1 - FRESH) * (borrowed - mean) + np.sqrt(FRESH) * noise
        blends = mean + MODEL_SHARES * (given[0] - mean) + np.sqrt(1 - MODEL_SHARES**2) * deviation
        measured = np.where(given.all(axis=0), blends, crosses) + BLUR * blur / np.sqrt(len(given))
        measured = _reflected(measured, self.lowest[used], self.highest[used])
        return np.where(self.kinds.continuous[used] & (crosses != 0), measured, crosses)


def _reflected(values: NDArray, lowest: NDArray, highest: NDArray) -> NDArray:
    """Folded back into their range.

    >>> _reflected(np.array([-1.0, 3.0, 12.0]), np.zeros(1), np.full(1, 10)).tolist()
    [1.0, 3.0, 8.0]
    """
    span = np.maximum(highest - lowest, np.finfo(float).tiny)
    return highest - np.abs((values - lowest) % (2 * span) - span)


def _misfit(crosses: NDArray, given: NDArray, yardstick: int) -> NDArray[np.float64]:
    """How far each cross is from having one given row's distances: to the nearest other, and to the others' mean."""
    own = given[[yardstick]]
    others = np.delete(given, yardstick, axis=0)
    centre = others.mean(axis=0, keepdims=True)
    to_nearest = cdist(crosses, given).min(axis=1) - cdist(own, others).min()
    to_centre = cdist(crosses, centre)[:, 0] - cdist(own, centre)[0, 0]
    return np.abs(to_nearest) + np.abs(to_centre)
