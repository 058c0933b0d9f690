"""Whole trials (edit, train, score, store) a second, beside the PyG loop on the same cores or card."""

import tempfile
import time
import warnings
from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np
import torch

from benchmarks import pyg_loop
from graphveil.datasets.networks import downloaded
from graphveil.detection.dmon import DMoN
from graphveil.studies.graphs import NamedGraph
from graphveil.studies.plan import Plan
from graphveil.studies.sweep import SweepRun

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def lfr() -> Iterator[dict[str, Any]]:
    """The paper's mix of graphs: all three community sizes, every community a target."""
    size = {"repeats": 48, "p": [0, 0.25, 0.5, 0.75, 1]} if DEVICE == "cuda" else {"repeats": 2}
    plan = Plan(mu=0.3, min_community=[10, 30, 60], budgets=[0.2, 0.5, 0.8], **size)
    yield from _compare("LFR, n = 1,000", plan, tuned=True)


def real() -> Iterator[dict[str, Any]]:
    """Wiki and Facebook with their original features."""
    for network in (name for name in ("wiki", "facebook") if name in downloaded()):
        size = {"repeats": 8} if DEVICE == "cuda" else {"n_targets": 6}
        yield from _compare(network, Plan(networks=network, sigma_c="original", budgets=0.5, **size), tuned=False)


def _compare(name: str, plan: Plan, tuned: bool) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as store:
        # Other trials first, to compile the kernels and start the workers.
        warm_up = {"repeats": plan.repeats // 4} if DEVICE == "cuda" else {"n_targets": 1}
        SweepRun(plan.but(seed=1, **warm_up), store).complete(progress=False)
        run = SweepRun(plan, store)
        start = time.perf_counter()
        ours = run.complete(progress=False) / (time.perf_counter() - start)
        dice = run.summary().query("method == 'dice' and budget == 0.5").groupby("min_community", dropna=False)
    yield {
        "graph": name,
        "way": "graphveil",
        "trials/s": ours,
        "ours ÷ this": 1,
        "ECS": dice["ecs"].mean().mean(),
    }
    for way, flag in (("PyG, the authors' way", False), ("PyG, tuned", True))[: 1 + tuned]:
        # One loop on the card, or one single-threaded process on each core, which beats one threaded loop.
        workers = 1 if DEVICE == "cuda" else joblib.cpu_count()
        results = np.array(joblib.Parallel(workers)(joblib.delayed(_loop)(run.graphs, flag, w) for w in range(workers)))
        rate = (1 / results[..., 0].mean(axis=1)).sum()
        yield {
            "graph": name,
            "way": way,
            "trials/s": rate,
            "ours ÷ this": ours / rate,
            "ECS": results[..., 1].mean(),
        }


def _loop(graphs: list[NamedGraph], tuned: bool, seed: int) -> list[tuple[float, float]]:
    warnings.simplefilter("ignore")  # PyTorch calls its CSR tensors beta.

    def trial(named: NamedGraph, **changes: Any) -> tuple[float, float]:
        model = DMoN.preset(
            "published" if named.name["network"] == "lfr" else "real", len(named.graph.labels), **changes
        )
        return pyg_loop.trial(named.graph, model, named.targets[0], seed, tuned, DEVICE)

    trial(graphs[0], steps=3)
    return [trial(named) for named in graphs]
