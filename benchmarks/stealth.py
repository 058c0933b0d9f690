"""The poster's methods: a flip of Metattack, its memory, and the trial of an edge against a frozen GCN."""

import gc
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np

import graphveil as gv
from benchmarks import baseline
from benchmarks.scale import peak_gb
from graphveil.datasets.networks import CITATIONS, downloaded
from graphveil.stealth.candidates import grouped_pairs
from graphveil.stealth.frozen import FullPass, LocalGCN


def _seconds(work: Callable[[], Any]) -> tuple[float, float]:
    """Wall and CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def generated_task(n: int, degree: float, classes: int, dimensions: int) -> gv.Task:
    size = n // classes
    shape = {"min_community": size * 3 // 4, "max_community": size * 5 // 4, "max_degree": 40}
    return gv.Task.split(
        gv.lfr(n, 0.2, 0.2, average_degree=degree, degree_exponent=2.8, dimensions=dimensions, **shape)
    )


def _cora() -> list[gv.Task]:
    """With a tenth of the nodes labelled, as in DeepRobust's example."""
    return [gv.Task.split(gv.Task.load("cora").graph)] if "cora" in downloaded(CITATIONS) else []


def flip() -> Iterator[dict[str, Any]]:
    """A flip on Cora, on one thread. For the baseline, first run `pip install --no-deps deeprobust==0.2.11`."""
    for task in _cora():
        ours = partial(gv.metattack, task.graph, task.classes, task.train)
        ours(1)  # Compile.
        ways = {"graphveil, with its set-up": (100, ours)}
        if baseline.INSTALLED:
            ways["DeepRobust, sparse features"] = (2, baseline.metattack(task))
        for way, (flips, attack) in ways.items():
            wall, cpu = _seconds(partial(attack, flips))
            yield {"way": way, "flips": str(flips), "wall s per flip": wall / flips, "CPU s per flip": cpu / flips}


def attack_memory() -> Iterator[dict[str, Any]]:
    """Metattack in a process of its own, on generated graphs with the sizes of Cora and PubMed."""
    for case in ((2708, 271, 10), (2708, 271, 100), (19717, 60, 10), (19717, 1972, 3)):
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:  # A spawned one inherits our peak.
            yield process.submit(_attack_once, *case).result()


def _attack_once(n: int, labelled: int, flips: int) -> dict[str, Any]:
    task = generated_task(n, 4.5, 3, 500)
    train = np.random.default_rng(0).choice(task.train, labelled, replace=False)
    cpu = _seconds(partial(gv.metattack, task.graph, task.classes, train, flips))[1]
    size = {"nodes": n, "edges": task.graph.n_edges, "labelled": str(labelled), "flips": str(flips)}
    return size | {"CPU s per flip, with set-up": cpu / flips, "peak GB": peak_gb()}


def edge_trial() -> Iterator[dict[str, Any]]:
    """Adding or removing one random edge and getting a frozen GCN's new predictions, in CPU microseconds."""
    tasks = dict(zip(["Cora"], _cora(), strict=False))
    tasks |= {f"LFR, {n:,} nodes": generated_task(n, 4, 7, 32) for n in (2000, 50_000)}
    for name, task in tasks.items():
        victim, graph = gv.Victim(task, epochs=5), task.graph
        pairs = list(itertools.islice(grouped_pairs(graph, np.zeros(graph.n_nodes), np.random.default_rng(0)), 5000))
        local, full = (
            _per_flip(tracker(victim), pairs[:count])
            for tracker, count in ((LocalGCN, 5000), (FullPass, 200_000 // graph.n_nodes))
        )
        yield {"graph": name, "local": local, "full pass": full, "ratio": full / local}


def _per_flip(tracker: Any, pairs: list[tuple[int, int]]) -> float:
    def there_and_back(chosen: list[tuple[int, int]]) -> None:
        for pair in chosen:
            tracker.flip(*pair)
            tracker.flip(*pair)

    there_and_back(pairs[:1])
    gc.collect()
    return 1e6 * _seconds(partial(there_and_back, pairs))[1] / (2 * len(pairs))
