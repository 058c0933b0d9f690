"""Bringing features to the units that the initial weights and the learning rate suit.

Large features saturate the softmax before training starts. Small ones, or ones that share a large offset, are
drowned by the biases. Either way clusters stay empty, which looks like a well-hidden community.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.graph import Graph

# The paper's features lie within these limits, so they are used as they are.
MAX_MAGNITUDE = 8.0  # The root mean square of all entries. Wiki's is 5.3, and that of the LFR graphs at most 5.2.
MIN_SPREAD = 0.25  # The standard deviation of the widest column.
MAX_OFFSET = 2.0  # The length of the mean row, over the rows' root mean square distance from it.


def rescaled(graph: Graph, edits: Sequence[Edits] = ()) -> tuple[Graph, Sequence[Edits]]:
    """The graph and its edits, with standardised features unless these have ordinary units.

    Each column loses its median, and its entries that are then not zero get a root mean square of 1. So sparse
    columns stay sparse, and indicators become zeros and ones.
    """
    features = graph.need_features("DMoN")
    if _has_ordinary_units(features):
        return graph, edits
    centre = np.median(features, axis=0)
    deviations = features - centre
    lengths = np.hypot.reduce(deviations, axis=0, dtype=np.float64)  # It never squares, so it cannot overflow.
    if not lengths.any():
        return graph, edits
    counts = np.count_nonzero(deviations, axis=0)
    unit = np.divide(lengths, np.sqrt(counts), out=np.ones_like(lengths), where=counts > 0)
    edits = [replace(each, rows=(each.rows - centre) / unit) if len(each.nodes) else each for each in edits]
    return graph.with_features((deviations / unit).astype(np.float32)), edits


def _has_ordinary_units(features: NDArray[np.floating]) -> bool:
    mean_squares = np.einsum("ij,ij->j", features, features, dtype=np.float64) / len(features)
    if mean_squares.mean() > MAX_MAGNITUDE**2:
        return False
    squared_means = features.mean(axis=0, dtype=np.float64) ** 2
    variances = mean_squares - squared_means
    return bool(variances.max() >= MIN_SPREAD**2 and squared_means.sum() <= MAX_OFFSET**2 * variances.sum())
