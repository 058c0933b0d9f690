"""Every adversary's findings on one graph, each with its best shot."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from graphveil.detection.classical import infomap, leiden, louvain
from graphveil.detection.dmon import DMoN
from graphveil.detection.engine.batches import cluster
from graphveil.detection.pooling import DiffPool, MinCutPool
from graphveil.edits import Edits
from graphveil.exposure import traces
from graphveil.exposure.findings import Clusters, Finding, Suspects
from graphveil.graph import Graph
from graphveil.measures.scores import modularity

_TRAINING = {"dropout": False, "steps": 100, "learning_rate": 0.01, "weight_decay": 0.0}
# Each GNN with the settings and the feature scale that recovered unedited communities best. MinCutPool needs
# large features, or it sinks into the flat spot where every node belongs to every cluster equally.
GNNS = {
    "dmon": (DMoN(k=2, orthogonality=0, **_TRAINING), 1),
    "mincut": (MinCutPool(k=2, head_layers=1, orthogonality=3, **_TRAINING), 10),
    "diffpool": (DiffPool(k=2, **_TRAINING), 1),
}
CLASSICAL = {"leiden": leiden, "louvain": louvain, "infomap": infomap}
KINDS = {
    **dict.fromkeys(GNNS, "gnn"),
    **dict.fromkeys(CLASSICAL, "edges"),
    "kmeans": "features",
    **dict.fromkeys(("duplicates", "near_duplicates", "near_centroids", "odd_values", "mismatch"), "trace"),
    **dict.fromkeys(("odd_degrees", "open_edges"), "trace"),
}
DIMENSIONS, MAX_CLUSTERS = 32, 64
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
    features = graph.features if graph.features is not None and np.ptp(graph.features, axis=0).any() else None
    reduced = _positions(graph) if features is None else reduce(features)
    floor = _FAILED_BELOW * modularity(graph, found["leiden"][0]) if graph.n_edges else np.inf
    for name, (model, scale) in GNNS.items():
        fits = cluster(model.but(k=k), graph.with_features(scale * reduced), [Edits()] * seeds.size, seeds.ravel())
        best = fits.loss.numpy().reshape(seeds.shape).argmin(axis=1) + restarts * np.arange(repeats)
        kept = fits.labels.numpy()[best]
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


def reduce(features: NDArray) -> NDArray[np.float32]:
    """Up to 32 centred columns of mean variance 1, whatever the features' units.

    Wide, sparse features such as word counts get rows of length 1. Any others get columns of equal spread.
    """
    if features.shape[1] > DIMENSIONS and np.count_nonzero(features) < 0.25 * features.size:
        scaled = normalize(sparse.csr_array(features))
    else:
        spread = features.std(axis=0, dtype=np.float64)
        scaled = (features - features.mean(axis=0, dtype=np.float64)) / np.where(spread > 0, spread, 1)
    if scaled.shape[1] > DIMENSIONS:
        left, values, _ = randomized_svd(scaled, DIMENSIONS, random_state=0)
        scaled = left * values
    return _standard(scaled)


def _positions(graph: Graph) -> NDArray[np.float32]:
    """Stand-in features: random ones, smoothed along the edges until mostly the communities are left."""
    walk = sparse.diags_array(1 / np.maximum(graph.degrees, 1)) @ graph.to_scipy()
    values = np.random.default_rng(0).normal(size=(graph.n_nodes, DIMENSIONS))
    for _ in range(8):
        values += walk @ values
    return _standard(normalize(values - values.mean(axis=0)))


def _standard(values: NDArray) -> NDArray[np.float32]:
    centred = values - values.mean(axis=0)
    return (centred / (centred.std() or 1)).astype(np.float32)


def _cluster_count(coarse: NDArray, fine: NDArray) -> int:
    """Leiden's clusters, not counting tiny ones. It merges small communities, so Infomap may add up to half more."""
    low, high = ((sizes >= max(2, sizes.max() / 25)).sum() for sizes in map(np.bincount, (coarse, fine)))
    return int(np.clip(np.clip(high, low, 1.5 * low), 2, MAX_CLUSTERS))


def _collapsed(labels: NDArray) -> bool:
    """One giant cluster and no other group beside it. A small group that is found is a success."""
    sizes = np.sort(np.bincount(labels))
    return bool(sizes[-1] >= _COLLAPSED_FROM * len(labels) and sizes[:-1].max(initial=0) < 3)
