"""Disperse and the exposure audit, against their speed targets."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import graphveil as gv
from graphveil.datasets.networks import downloaded


def hiding() -> Iterator[dict[str, Any]]:
    """Wall-clock seconds, after imports and compilation."""
    for mu in (0.1, 0.3):
        graph = gv.paper_lfr(mu)
        gv.disperse(graph, graph.members(0), 0.1)
        calls = [partial(gv.disperse, graph, graph.members(c), b, seed=0) for c in graph.labels for b in (0.2, 1)]
        times = list(map(_seconds, calls))
        for which, seconds in (("median", float(np.median(times))), ("slowest", max(times))):
            yield _row(f"disperse, {which} of {len(times)} calls on the paper's graph at μ {mu}", seconds, 0.2)
    gv.audit(graph, graph.members(0), repeats=1, restarts=1)

    if "facebook" in downloaded():
        graph = gv.load("facebook")
        target = graph.members(3)
        both = _seconds(lambda: gv.audit(graph, target, gv.disperse(graph, target, 0.5, seed=0)))
        yield _row("disperse and audit on Facebook", both, 45)

    graph = gv.lfr(n=1_000_000, mu=0.3, average_degree=20, min_community=500, max_community=2000)
    target = graph.members(np.abs(np.bincount(graph.membership) - 1000).argmin())
    for label, given in (("given", graph), ("found", graph.with_communities(None))):
        seconds = _seconds(partial(gv.disperse, given, target, 1, seed=0))
        yield _row(f"disperse, {len(target):,} members among a million nodes, communities {label}", seconds, 60)


def _seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _row(work: str, seconds: float, target: float) -> dict[str, Any]:
    return {"work": work, "seconds": seconds, "target": target}
