"""Each public function on a small and a large graph, beside its peer where it has one."""

import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from clusim.clustering import Clustering
from clusim.sim import element_sim

import graphveil as gv
from benchmarks.pyg_loop import networkx_dice
from graphveil.datasets import paper
from graphveil.measures.descriptors import _node_centralities


def functions() -> Iterator[dict[str, Any]]:
    """The least CPU time of a few calls. Caches are cleared, or the call is on a fresh graph."""
    yield _row("paper_lfr", 1000, lambda: (paper._structure.cache_clear(), gv.paper_lfr(mu=0.2)))
    for n in (500, 50_000):
        yield from _on_graph(n, small=n <= 1000)
    for n in (500, 5000):
        yield _descriptors(n, small=n <= 1000)


def _on_graph(n: int, small: bool) -> Iterator[dict[str, Any]]:
    graph = gv.lfr(n=n, mu=0.2, average_degree=16, seed=1)
    gv.DMoN(2, steps=1).detect(graph)  # Import and compile.
    k, plain = len(graph.labels), graph.with_features(None).to_networkx()
    target, labels = graph.members(k - 1), np.random.default_rng(0).integers(k, size=n)
    edits, parts = (
        gv.fcom_dice(graph, target, 0.5, seed=0),
        [graph.members(label).tolist() for label in graph.labels],
    )
    first, second = (Clustering().from_membership_list(each.tolist()) for each in (graph.communities, labels))

    def fresh() -> gv.Graph:
        return graph.apply(gv.Edits())

    def clusim() -> float:
        return element_sim(first, second)

    def nx_lfr() -> nx.Graph:
        return nx.LFR_benchmark_graph(
            n, 2, 1.1, 0.2, 16, max_degree=50, min_community=n // 100 + 10, max_community=n // 10, seed=1
        )

    yield _row(
        "lfr",
        n,
        lambda: gv.lfr(n=n, mu=0.2, average_degree=16, seed=1),
        "NetworkX",
        nx_lfr if small else None,
    )
    yield _row("Graph", n, lambda: gv.Graph(graph.edges), "NetworkX", lambda: nx.Graph(graph.edges.tolist()))
    yield _row(
        "dice + apply",
        n,
        lambda: graph.apply(gv.dice(fresh(), target, 0.5)),
        "NetworkX",
        lambda: networkx_dice(plain, target.tolist(), 0.5, 0),
    )
    yield _row("fcom_dice", n, lambda: gv.fcom_dice(fresh(), target, 0.5))
    yield _row("Graph.apply", n, lambda: graph.apply(edits))
    yield _row("m1 + m2", n, lambda: (gv.m1(labels, target), gv.m2(labels, target)))
    yield _row("ecs", n, lambda: gv.ecs(graph.communities, labels), "clusim", clusim if small else None)
    yield _row(
        "modularity",
        n,
        lambda: gv.modularity(graph),
        "NetworkX",
        lambda: nx.community.modularity(plain, parts),
    )
    yield _row("consensus_louvain", n, lambda: gv.consensus_louvain(graph))
    yield _row("DMoN.detect, one graph", n, lambda: gv.DMoN(k).detect(graph))


def _descriptors(n: int, small: bool) -> dict[str, Any]:
    graph = gv.lfr(n=n, mu=0.2, average_degree=16, seed=1)
    plain = graph.to_networkx()
    peer = (lambda: (nx.betweenness_centrality(plain), nx.closeness_centrality(plain))) if small else None
    return _row("descriptors", n, lambda: (_node_centralities.cache_clear(), gv.descriptors(graph)), "NetworkX", peer)


def _row(name: str, n: int, ours: Callable, peer_name: str = "", peer: Callable | None = None) -> dict[str, Any]:
    row: dict[str, Any] = {
        "function": name,
        "nodes": n,
        "ms": _milliseconds(ours),
        "peer": "",
        "peer ÷ ours": "",
    }
    return row | {"peer": peer_name, "peer ÷ ours": _milliseconds(peer) / row["ms"]} if peer else row


def _milliseconds(call: Callable) -> float:
    timer = timeit.Timer(call, timer=time.process_time)
    first = timer.timeit(number=1)
    more = min(int(2 / max(first, 1e-3)), 20)  # As many as fit in two seconds.
    return 1000 * min([first, *timer.repeat(more, number=1)])
