"""What a node's neighbours are like, inside its community and outside it. An added tie seldom suits both its ends."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from graphveil.exposure.edge_table import EdgeTable, Statistic
from graphveil.exposure.statistics import indicator, values_at, within_community

FITTED = 50_000  # The most entries from which a trend is read.


def of_ties(edges: EdgeTable, labels: NDArray) -> Iterator[Statistic]:
    inside = edges.inside(labels)
    for name, values in _measures(edges, labels, inside):
        yield from edges.summary(f"{name} inside", values, inside)
        yield from edges.summary(f"{name} outside", values, ~inside)


def _measures(edges: EdgeTable, labels: NDArray, inside: NDArray[np.bool_]) -> Iterator[tuple[str, NDArray]]:
    """Each has a value for every entry of the table."""
    neighbour = edges.neighbour
    log_degree = np.log1p(edges.degrees)
    size = np.bincount(labels)[labels]
    n_inside = edges.total(inside)
    usual_share = n_inside.sum() / max(len(inside), 1)
    surplus = (usual_share * edges.degrees - n_inside) / np.sqrt(edges.degrees + 1)  # Of ties to other communities.
    yield "neighbour's degree", log_degree[neighbour]
    yield "neighbour's surplus", surplus[neighbour]
    yield "neighbour's ties inside", np.log1p(n_inside)[neighbour]
    yield "neighbour's density inside", (n_inside / size)[neighbour]
    for name, values in (("degree", log_degree), ("surplus", surplus), ("clustering", edges.clustering)):
        yield f"neighbour's relative {name}", within_community(values, labels)[neighbour]
    shares = edges.walk @ indicator(labels).T
    yield "neighbour's share in the community", values_at(shares, neighbour, labels[edges.node])

    yield "strength", edges.strength
    yield "squares", edges.square_density
    volume = np.bincount(labels, n_inside)[labels]
    traits = np.column_stack([np.ones(len(labels)), log_degree, np.log1p(n_inside), np.log1p(volume), np.log(size)])
    yield "excess triangles", _excess(edges, np.sqrt(edges.wedges.common), traits, inside)
    yield "excess squares", _excess(edges, np.log1p(edges.wedges.squares), traits, inside)


def _excess(edges: EdgeTable, values: NDArray, traits: NDArray, inside: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Over a linear trend in both ends' traits. Ties inside communities have one trend, and the others another."""
    excess = values.astype(np.float32)
    for entries in map(np.flatnonzero, (inside, ~inside)):
        sample = entries[:: len(entries) // FITTED + 1]
        ends = np.hstack([traits[edges.node[sample]], traits[edges.neighbour[sample]]])
        own, other = np.split(np.linalg.lstsq(ends.T @ ends, ends.T @ values[sample])[0], 2)
        excess[entries] -= (traits @ own)[edges.node[entries]] + (traits @ other)[edges.neighbour[entries]]
    return excess
