"""Statistics of a node against the one most like it, since a node that was made by imitation has a near-twin."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.exposure.traces import nearest_rows

MAX_COMMUNITIES = 64  # In a graph with more, several share a column of the profile.
NEAREST = 6


def twin_statistics(
    adjacency: sparse.csr_array, communities: NDArray, similar: list[NDArray], own: NDArray, rows: NDArray | None
) -> NDArray[np.float32]:
    """How near a node's twins are, and how it differs from each in the statistics ``own``.

    Some twins are given in ``similar``. One has the nearest *profile*: the ties to each community, weighted by the
    neighbours' log degrees. If there are ``rows``, one has the nearest row.
    """
    n = len(communities)
    log_degrees = np.log1p(np.diff(adjacency.indptr)).astype(np.float32)
    by_community = sparse.csr_array((log_degrees, (np.arange(n), communities % MAX_COMMUNITIES)))
    spaces = [np.sqrt((adjacency @ by_community).toarray())]
    if rows is not None:
        spaces.append(rows)

    degree_band = (log_degrees / np.log(2)).astype(int)
    by_degree = sparse.csr_array((np.ones(n, np.float32), (np.arange(n), degree_band)))
    degree_profile = np.sqrt((adjacency @ by_degree).toarray())

    columns = []
    twins = list(similar)
    for points in spaces:
        distances, nodes = nearest_rows(points, communities, NEAREST)
        nearest = distances[:, 0]
        columns += [nearest, distances[:, :2].max(axis=1) - nearest, nearest / np.maximum(distances[:, -1], 1e-9)]
        twins.append(nodes[:, 0])

    for twin in twins:
        columns += [twin[twin] == np.arange(n), adjacency[np.arange(n), twin], *(own - own[twin]).T]
        columns += [np.linalg.norm(points - points[twin], axis=1) for points in (*spaces, degree_profile)]
        if rows is not None:  # Copied cells are close even where the whole rows are not.
            columns.append(np.quantile(np.abs(rows - rows[twin]), 0.25, axis=1))
    return np.stack(columns, axis=1, dtype=np.float32)
