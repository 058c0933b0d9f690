"""Whole trials (edit, train, score, store) on each backend of this machine, beside the PyG loop on the same device.

A CPU is measured on one core and in CPU time, and a GPU in wall time with all the processes that feed it.
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

import graphveil as gv
from benchmarks import pyg_loop
from benchmarks.isolated import ONE_CORE, isolated
from graphveil.datasets.networks import downloaded
from graphveil.detection.dmon import DMoN
from graphveil.detection.engine.devices import is_present, torch_device
from graphveil.detection.engine.lanes import WIDTH
from graphveil.studies.graphs import graphs_of
from graphveil.studies.plan import Plan
from graphveil.studies.sweep import SweepRun

# Enough trials to fill each backend's batches.
LFR_SIZES: dict[str, dict[str, Any]] = {
    "cpu": {"n_targets": 8},
    "cpu-torch": {"n_targets": 1, "budgets": 0.5},
    "cuda": {"repeats": 48, "p": [0, 0.25, 0.5, 0.75, 1]},
    "cuda-torch": {"repeats": 10},
    "mps": {"repeats": 4},
}
REAL_SIZES: dict[str, dict[str, Any]] = {
    "cpu": {"n_targets": 4},
    "cuda": {"repeats": 8},
    "cuda-torch": {"repeats": 2},
    "mps": {"repeats": 1},
}


def lfr() -> Iterator[dict[str, Any]]:
    """The paper's mix of graphs: all three community sizes, under DICE and FCom-DICE."""
    yield from _compare("LFR", Plan(mu=0.3, min_community=[10, 30, 60], budgets=[0.2, 0.5, 0.8]), LFR_SIZES)


def real() -> Iterator[dict[str, Any]]:
    """Wiki and Facebook with their original features, under DICE and FCom-DICE."""
    for network in ("wiki", "facebook"):
        if network in downloaded():
            yield from _compare(network, Plan(networks=network, sigma_c="original", budgets=0.5), REAL_SIZES)


def _compare(name: str, plan: Plan, sizes: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    loops: dict[str, list[float]] = {}
    for backend in filter(is_present, sizes):
        device = torch_device(backend)
        environment = ONE_CORE if device == "cpu" else {}
        if device not in loops:
            loops[device] = isolated(environment, _loop_seconds, plan, device)
        usual, tuned = loops[device]
        sized = plan.but(detector={"device": backend}, **sizes[backend])
        for lanes in sorted({8, WIDTH}) if backend == "cpu" else [WIDTH]:
            count, seconds, used = isolated(environment | {"GRAPHVEIL_LANES": str(lanes)}, _sweep, sized, device)
            yield {
                "graphs": name,
                "backend": f"cpu, {lanes} lanes" if used == "cpu" else used,
                "trials": str(count),
                "trials/s": count / seconds,
                "times the authors' way": usual * count / seconds,
                "times tuned": tuned * count / seconds,
            }


def _sweep(plan: Plan, device: str) -> tuple[int, float, str]:
    """The trials, their seconds, and the backend that trained them, which a fallback may have changed."""
    clock = pyg_loop.clock_for(device)
    # Other trials first, to compile the kernels and start the processes that feed a GPU.
    warm_up = {"n_targets": 1} if device == "cpu" else {}
    with tempfile.TemporaryDirectory() as store:
        SweepRun(plan.but(detector=plan.detector | {"steps": 2}, **warm_up), store).complete(progress=False)
    with tempfile.TemporaryDirectory() as store:
        run = SweepRun(plan, store)
        start = clock()
        count = run.complete(progress=False)
        seconds = clock() - start
        return count, seconds, ", ".join(gv.read_store(store)["device"].unique())


def _loop_seconds(plan: Plan, device: str) -> list[float]:
    """The mean seconds of a trial, the authors' way and tuned."""
    graphs = list(graphs_of(plan.but(n_targets=1)))
    preset = "real" if plan.networks else "published"

    def mean_seconds(tuned: bool) -> float:
        cases = [(each.graph, DMoN.preset(preset, len(each.graph.labels)), each.targets[0]) for each in graphs]
        return float(np.mean([pyg_loop.trial_seconds(*case, tuned, device) for case in cases]))

    return [mean_seconds(tuned=False), np.nan if device == "mps" else mean_seconds(tuned=True)]  # MPS has no CSR.
