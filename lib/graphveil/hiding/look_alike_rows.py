"""Feature rows for look-alikes: a cross between the model's row and those of its peers."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from graphveil.graph import Graph
from graphveil.hiding.disperse.rows import RowMaker

# Each cross takes this share of its cells from the model. Real rows may be independent, or nearly copies.
MODEL_SHARES = np.linspace(0, 1, 24)[:, None] ** 2
BLUR = 1.4  # The noise on a measurement, in standard errors of the peers' mean. An exact copy would be a trace.


class RowCrosser:
    """Draws many crosses, and keeps the one that lies as far from other rows as the model's does."""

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
        misfit = _misfit(crosses[:, used] / self.unit[used], given[:, used] / self.unit[used])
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
        blends = mean + MODEL_SHARES * (given[0] - mean) + np.sqrt(1 - MODEL_SHARES**2) * (borrowed - mean)
        measured = np.where(given.all(axis=0), blends, crosses)
        measured += self.random.normal(size=crosses.shape) * BLUR * given.std(axis=0) / np.sqrt(len(given))
        in_range = (self.lowest[used] < measured) & (measured < self.highest[used])
        return np.where(self.kinds.continuous[used] & (crosses != 0) & in_range, measured, crosses)


def _misfit(crosses: NDArray, given: NDArray) -> NDArray[np.float64]:
    """How far each cross is from having the model's distances: to the nearest other row, and to the peers' mean."""
    model = given[:1]
    others = given[1:]
    centre = others.mean(axis=0, keepdims=True)
    to_nearest = cdist(crosses, given).min(axis=1) - cdist(model, others).min()
    to_centre = cdist(crosses, centre)[:, 0] - cdist(model, centre)[0, 0]
    return np.abs(to_nearest) + np.abs(to_centre)
