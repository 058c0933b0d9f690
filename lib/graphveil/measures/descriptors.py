"""The nine descriptors of a community in the paper's Table 2."""

from functools import lru_cache

import igraph
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph

DESCRIPTORS = {
    "centroid_distance": "Mean squared distance from its feature centroid to the other communities' centroids",
    "size": "Number of members",
    "edge_ratio": "Edges that leave it, per internal edge",
    "mean_degree": "Members' mean degree, as a share of the other nodes",
    "community_degree": "Share of the other communities that it has an edge to",
    "mean_betweenness": "Members' mean betweenness centrality",
    "community_betweenness": "Its betweenness in the graph of communities",
    "mean_closeness": "Members' mean closeness centrality",
    "community_closeness": "Its closeness in the graph of communities",
}
MAX_WORK = 2 * 10**10


def descriptors(graph: Graph, printed: bool = False) -> pd.DataFrame:
    """One row for each community, indexed by label: the nine descriptors, ``intra_edges`` and ``inter_edges``.

    Centralities are normalised as in NetworkX. In the graph of communities the length of a link is the number
    of edges that it stands for, as in the authors' code. ``centroid_distance`` is missing without features,
    and ``edge_ratio`` without internal edges.

    Args:
        printed: take ``community_degree`` from the paper's text, as the number of edges that leave.
    """
    graph.need_communities("descriptors")
    if graph.n_nodes * graph.n_edges > MAX_WORK:
        raise ValueError(f"exact centralities need nodes × edges of at most {MAX_WORK:.0e}; this graph is larger")
    k = len(graph.labels)
    member = graph.membership
    quotient = sparse.csr_array((np.ones(graph.n_edges), tuple(member[graph.edges.T])), shape=(k, k))
    links = sparse.triu(quotient + quotient.T, 1).tocoo()
    ends = np.concatenate([links.row, links.col])
    size = np.bincount(member)
    intra = quotient.diagonal()
    inter = np.bincount(ends, np.tile(links.data, 2), k)
    betweenness, closeness = _node_centralities(graph.n_nodes, graph.edges.tobytes())
    coarse = _centralities(igraph.Graph(k, np.column_stack(links.coords)), links.data.tolist() or None)

    distance = np.full(k, np.nan)
    if graph.features is not None and k > 1:
        squares = ((graph.centroids - graph.centroids.mean(axis=0)) ** 2).sum(axis=1)
        distance = (k * squares + squares.sum()) / (k - 1)
    return pd.DataFrame(
        {
            "centroid_distance": distance,
            "size": size,
            "edge_ratio": inter / np.where(intra, intra, np.nan),
            "mean_degree": np.bincount(member, graph.degrees) / size / max(graph.n_nodes - 1, 1),
            "community_degree": inter if printed else np.bincount(ends, minlength=k) / max(k - 1, 1),
            "mean_betweenness": np.bincount(member, betweenness) / size,
            "community_betweenness": coarse[0],
            "mean_closeness": np.bincount(member, closeness) / size,
            "community_closeness": coarse[1],
            "intra_edges": intra.astype(int),
            "inter_edges": inter.astype(int),
        },
        index=pd.Index(graph.labels, name="target"),
    )


@lru_cache(maxsize=20)  # Keyed by the edges alone: one structure recurs with each feature setting.
def _node_centralities(n: int, edges: bytes) -> tuple[NDArray, NDArray]:
    return _centralities(igraph.Graph(n, np.frombuffer(edges, np.int64).reshape(-1, 2)), None)


def _centralities(graph: igraph.Graph, lengths: list[float] | None) -> tuple[NDArray, NDArray]:
    n = graph.vcount()
    betweenness = np.array(graph.betweenness(weights=lengths)) * 2 / max((n - 1) * (n - 2), 1)
    component = np.array(graph.connected_components().membership)
    reached = (np.bincount(component)[component] - 1) / max(n - 1, 1)
    return betweenness, np.nan_to_num(graph.closeness(weights=lengths)) * reached
