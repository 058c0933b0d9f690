"""One large graph from start to finish, at two sizes, each in a process of its own."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import graphveil as gv


def scale() -> Iterator[dict[str, Any]]:
    """Generate, edit, train and score, with ten edges for each node, in CPU time."""
    for n in (100_000, 1_000_000):
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:  # A spawned one inherits our peak.
            yield process.submit(_once, n).result()


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def _once(n: int) -> dict[str, Any]:
    small = gv.lfr(n=200)
    gv.DMoN(k=2, steps=1).detect(small.apply(gv.fcom_dice(small, [0], n_edits=2)))  # Import and compile.
    marks = [time.process_time()]
    graph = gv.lfr(n=n, mu=0.3, average_degree=20)
    marks.append(time.process_time())
    target = graph.members(len(graph.labels) // 2)
    hidden = graph.apply(gv.fcom_dice(graph, target, budget=0.5, seed=0))
    marks.append(time.process_time())
    labels = gv.DMoN(k=len(graph.labels)).detect(hidden)
    marks.append(time.process_time())
    scores = {
        "M1": gv.m1(labels, target),
        "M2": gv.m2(labels, target),
        "ECS": gv.ecs(graph.communities, labels),
    }
    marks.append(time.process_time())
    stages = {f"{stage} s": marks[i + 1] - marks[i] for i, stage in enumerate(("generate", "edit", "train", "score"))}
    size = {"nodes": n, "edges": graph.n_edges, "k": len(graph.labels)}
    return size | stages | {"total s": marks[-1] - marks[0], "peak GB": peak_gb()} | scores
