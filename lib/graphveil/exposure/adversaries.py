"""Every adversary's findings on one graph, each with its best shot."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from graphveil.detection import DETECTORS, TUNED_DMON
from graphveil.detection.classical import infomap, leiden, louvain
from graphveil.detection.features import has_features, prepared
from graphveil.exposure import traces
from graphveil.exposure.findings import Clusters, Finding, Suspects
from graphveil.graph import Graph
from graphveil.measures.scores import modularity

GNNS = {"dmon": TUNED_DMON, "mincut": DETECTORS["mincut"], "diffpool": DETECTORS["diffpool"]}
CLASSICAL = {"leiden": leiden, "louvain": louvain, "infomap": infomap}
KINDS = {
    **dict.fromkeys(GNNS, "gnn"),
    **dict.fromkeys(CLASSICAL, "edges"),
    "kmeans": "features",
    **dict.fromkeys(("duplicates", "near_duplicates", "near_centroids", "odd_values", "mismatch"), "trace"),
    **dict.fromkeys(("odd_degrees", "open_edges"), "trace"),
}
MAX_CLUSTERS = 64
_COLLAPSED_FROM = 0.95  # The share of the nodes in one cluster.
_FAILED_BELOW = 0.25  # A GNN's modularity, as a share of Leiden's.


def findings(graph: Graph, seed: int, repeats: int, restarts: int) -> Iterator[tuple[str, list[Finding]]]:
    """Each adversary that applies, with a finding for each of ``repeats`` seeds, or one if it needs no seed."""
    seeds = np.random.default_rng(seed).integers(2**31, size=(repeats, restarts))
    network, found = graph.to_igraph(), {}
    for name, detect in CLASSICAL.items():
        found[name] = [detect(network, each) for each in seeds[:, 0]]
        yield name, [Clusters(labels, _collapsed(labels)) for labels in found[name]]

    k = _cluster_count(found["leiden"][0], found["infomap"][0])
    features = graph.features if has_features(graph) else None
    reduced = prepared(graph)
    floor = _FAILED_BELOW * modularity(graph, found["leiden"][0]) if graph.n_edges else np.inf
    for name, detector in GNNS.items():
        kept = detector.fit_best(graph, k, seeds)
        yield name, [Clusters(x, not graph.n_edges or _collapsed(x) or modularity(graph, x) < floor) for x in kept]

    if features is not None:
        distinct = len(np.unique(reduced.round(3), axis=0))
        means = [KMeans(min(k, distinct), n_init=restarts, random_state=x).fit_predict(reduced) for x in seeds[:, 0]]
        yield "kmeans", [Clusters(labels, _collapsed(labels)) for labels in means]
        yield "duplicates", [traces.duplicates(features)]
        yield "near_duplicates", [traces.near_duplicates(reduced, means[0])]
        yield "near_centroids", [traces.near_centroids(reduced, [means[0], found["leiden"][0]])]
        yield "odd_values", [traces.odd_values(features)]
        both = traces.mismatch(graph, features).lists + traces.mismatch(graph, reduced).lists
        yield "mismatch", [Suspects(both)]
    yield "odd_degrees", [traces.odd_degrees(graph)]
    yield "open_edges", [traces.open_edges(graph)]


def _cluster_count(coarse: NDArray, fine: NDArray) -> int:
    """Leiden's clusters, not counting tiny ones. It merges small communities, so Infomap may add up to half more."""
    low, high = ((sizes >= max(2, sizes.max() / 25)).sum() for sizes in map(np.bincount, (coarse, fine)))
    return int(np.clip(np.clip(high, low, 1.5 * low), 2, MAX_CLUSTERS))


def _collapsed(labels: NDArray) -> bool:
    """One giant cluster and no other group beside it. A small group that is found is a success."""
    sizes = np.sort(np.bincount(labels))
    return bool(sizes[-1] >= _COLLAPSED_FROM * len(labels) and sizes[:-1].max(initial=0) < 3)
