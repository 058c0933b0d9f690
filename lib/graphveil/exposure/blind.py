"""Adversaries who have only the graph: every detector, and the checks for traces of editing."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from graphveil.detection import DETECTORS, TUNED_DMON
from graphveil.detection.detector import Detector
from graphveil.detection.features import has_features, positions, prepared
from graphveil.exposure import traces
from graphveil.exposure.adversaries import WITHOUT_TABLE, Attempt
from graphveil.exposure.findings import Clusters, Nodes, Suspects
from graphveil.exposure.observed import Observed
from graphveil.graph import Graph
from graphveil.measures.scores import modularity

MAX_CLUSTERS = 64
COLLAPSED_FROM = 0.95  # The share of the nodes in one cluster.
FAILED_BELOW = 0.25  # A GNN's modularity, as a share of Leiden's.


def detectors_with(others: Sequence) -> list[Detector]:
    """All registered detectors and some others. DMoN is the tuned one, since an adversary takes its best shot."""
    own = [DETECTORS.resolve(each) for each in others]
    by_name = {**DETECTORS, **{each.name: each for each in own}}
    if by_name.get("dmon") == DETECTORS.get("dmon"):
        by_name["dmon"] = TUNED_DMON
    return list(by_name.values())


def clusterings(graph: Graph, detectors: list[Detector], seeds: NDArray) -> Iterator[tuple[str, Attempt]]:
    """Each detector's partitions, from (repeats, restarts) seeds. The GNNs also run without the node table."""
    by_edges = {}
    for detector in (each for each in detectors if each.kind == "edges"):
        by_edges[detector.name] = detector.fit_best(graph, 2, seeds)
        yield detector.name, Attempt("edges", [Clusters(x, is_collapsed(x)) for x in by_edges[detector.name]])

    k = _cluster_count(by_edges["leiden"][0], by_edges["infomap"][0])
    floor = FAILED_BELOW * modularity(graph, by_edges["leiden"][0]) if graph.n_edges else np.inf

    def attempt(detector: Detector, seen: Graph) -> Attempt:
        partitions = detector.fit_best(seen, k, seeds)
        return Attempt(detector.kind, [Clusters(x, failed(detector, x)) for x in partitions])

    def failed(detector: Detector, labels: NDArray) -> bool:
        if detector.kind == "gnn" and (not graph.n_edges or modularity(graph, labels) < floor):
            return True
        return is_collapsed(labels)

    edges_only = graph.with_features(positions(graph))
    for detector in detectors:
        if detector.kind != "edges" and has_features(graph):
            yield detector.name, attempt(detector, graph)
        if detector.kind == "gnn":
            yield detector.name + (WITHOUT_TABLE if has_features(graph) else ""), attempt(detector, edges_only)


def clusterings_within(
    graph: Graph, part: Nodes, detectors: list[Detector], seeds: NDArray
) -> Iterator[tuple[str, Attempt]]:
    """:func:`clusterings` of some sorted nodes and the edges between them. Each other node is a cluster of its own."""
    rows = prepared(graph)[part] if has_features(graph) else None
    subgraph = Graph.from_scipy(graph.to_scipy()[part][:, part], rows)

    def extended(run: Clusters) -> Clusters:
        labels = np.arange(len(part), len(part) + graph.n_nodes, dtype=np.int32)
        labels[part] = run.labels
        return Clusters(labels, run.failed)

    for name, (kind, runs) in clusterings(subgraph, detectors, seeds):
        yield name, Attempt(kind, [extended(run) for run in runs if isinstance(run, Clusters)])


def whole_clusterings(observed: Observed) -> Iterator[tuple[str, Attempt]]:
    """Those that are cheap even for a large graph. In a part, nodes cut off from their own communities blur others."""
    found = {"whole_leiden": ("edges", observed.communities), "whole_leiden_fine": ("edges", observed.fine_communities)}
    if has_features(observed.graph):
        found["whole_kmeans"] = ("features", observed.row_clusters)
    for name, (kind, labels) in found.items():
        yield name, Attempt(kind, [Clusters(labels, is_collapsed(labels))])


def trace_checks(observed: Observed) -> Iterator[tuple[str, Attempt]]:
    graph = observed.graph
    found = {}
    if has_features(graph):
        features = graph.need_features("a check of the rows")
        reduced = prepared(graph)
        found = {
            "duplicates": traces.duplicates(features),
            "near_duplicates": traces.near_duplicates(reduced, observed.row_clusters),
            "near_centroids": traces.near_centroids(reduced, [observed.row_clusters, observed.communities]),
            "odd_values": traces.odd_values(features),
            "mismatch": Suspects(traces.mismatch(graph, features).lists + traces.mismatch(graph, reduced).lists),
        }
    found |= {"odd_degrees": traces.odd_degrees(graph), "open_edges": traces.open_edges(graph)}
    for name, suspects in found.items():
        yield name, Attempt("trace", [suspects])


def is_collapsed(labels: NDArray) -> bool:
    """One giant cluster and no other group beside it. A small group that is found is a success."""
    sizes = np.sort(np.bincount(labels))
    return bool(sizes[-1] >= COLLAPSED_FROM * len(labels) and sizes[:-1].max(initial=0) < 3)


def _cluster_count(coarse: NDArray, fine: NDArray) -> int:
    """Leiden's clusters, not counting tiny ones. It merges small communities, so Infomap may add up to half more."""
    low, high = ((sizes >= max(2, sizes.max() / 25)).sum() for sizes in map(np.bincount, (coarse, fine)))
    return int(np.clip(np.clip(high, low, 1.5 * low), 2, MAX_CLUSTERS))
