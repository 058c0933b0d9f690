"""What else runs on a GPU: an audit, a Dask cluster, and the poster's methods. All times are wall times."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

import graphveil as gv
from benchmarks.isolated import isolated
from benchmarks.stealth import generated_task

_WITHOUT_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
_DASK_TRIALS = {"cuda": 200, "cuda-torch": 20, "mps": 8, "cpu": 1}  # For each target.


def audit() -> Iterator[dict[str, Any]]:
    """``gv.audit`` of DICE on 2,000 nodes, with the GPU and without."""
    for environment in ({}, _WITHOUT_GPU) if torch.cuda.is_available() else ({},):
        yield isolated(environment, _audit_once)


def _audit_once() -> dict[str, Any]:
    for seed in range(2):  # The first compiles the kernels.
        graph = gv.lfr(n=2000, mu=0.3, average_degree=12, seed=seed)
        target = graph.members(0)
        edits = gv.dice(graph, target, 0.5, seed=0)
        start = time.perf_counter()
        result = gv.audit(graph, target, edits, method="dice")
    return {"backend": gv.DMoN(25).backend, "s": time.perf_counter() - start, "exposure": result.after}


def dask() -> Iterator[dict[str, Any]]:
    """The same sweep in this process, and on two Dask workers that share this machine."""
    from distributed import LocalCluster

    backend = gv.DMoN(25).backend
    sweep = partial(gv.sweep, methods="dice", budgets=0.5, repeats=_DASK_TRIALS[backend], progress=False)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        for where, scheduler in (("here", None), ("Dask", cluster.scheduler_address)):
            sweep(scheduler=scheduler, detector={"steps": 2})  # Import and compile.
            start = time.perf_counter()
            trials = sweep(scheduler=scheduler)
            rate = len(trials) / (time.perf_counter() - start)
            yield {"where": where, "backend": backend, "trials/s": rate, "ECS": trials["ecs"].mean()}


def poster() -> Iterator[dict[str, Any]]:
    """A GCN's training and ten flips of Metattack, on a generated graph of Cora's size."""
    task = generated_task(2708, 4, 7, 500)
    for device in ("cuda", "cpu") if torch.cuda.is_available() else ("cpu",):
        train = partial(gv.Victim, task, device=device)
        attack = partial(gv.metattack, task.graph, task.classes, task.train, device=device)
        train(epochs=20)  # Import and compile.
        attack(1)
        yield {"device": device, "victim, s": _seconds(train), "attack, s": _seconds(partial(attack, 10))}


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
