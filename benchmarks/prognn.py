"""Pro-GNN's attacked graphs (Jin et al. 2020), from the folder ``deeprobust`` of GRAPHVEIL_DATA."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import graphveil as gv
from benchmarks import baseline
from graphveil.paths import data_folder
from graphveil.stealth.task import Task
from graphveil.stealth.victim import Victim

# Retrained GCN accuracy in per cent by perturbation rate, as Jin et al. report it.
PUBLISHED = {
    "cora": {0: 83.5, 0.05: 76.6, 0.1: 70.4, 0.15: 65.1, 0.2: 59.6, 0.25: 47.5},
    "citeseer": {0: 72.0, 0.05: 70.9, 0.1: 67.6, 0.15: 64.5, 0.25: 56.9},
}
SEEDS = 3


def available() -> bool:
    return (data_folder() / "deeprobust").is_dir()


def reference_task(name: str, rate: float = 0) -> Task:
    """The largest component with Pro-GNN's split, after its Metattack at this rate."""
    folder = data_folder() / "deeprobust"
    arrays = np.load(folder / f"{name}.npz")
    adjacency, features = (
        sparse.csr_array(tuple(arrays[f"{m}_{p}"] for p in ("data", "indices", "indptr")), arrays[f"{m}_shape"])
        for m in ("adj", "attr")
    )
    component = connected_components(adjacency, directed=False)[1]
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    adjacency = sparse.load_npz(folder / f"{name}_meta_adj_{rate}.npz") if rate else adjacency[kept][:, kept]
    split = json.loads((folder / f"{name}_prognn_splits.json").read_text())
    graph = gv.Graph.from_scipy(adjacency, features[kept], arrays["labels"][kept])
    return Task(graph, split["idx_train"], split["idx_val"], split["idx_test"])


def _ours(task: Task, seed: int) -> float:
    return Victim(task, seed=seed).accuracy()


def _mean(accuracy: Callable[[Task, int], float], task: Task) -> float:
    return 100 * float(np.mean([accuracy(task, seed) for seed in range(SEEDS)]))


def prognn() -> Iterator[dict[str, Any]]:
    """Retrained accuracy in per cent, the mean of three GCNs. Needs Pro-GNN's files in GRAPHVEIL_DATA/deeprobust."""
    for name, published in PUBLISHED.items() if available() else ():
        task = reference_task(name)
        counts = {rate: int(rate * task.graph.n_edges) for rate in published}
        edits = gv.metattack(task.graph, task.classes, task.train, n_edits=max(counts.values()), seed=0)
        for rate, count in counts.items():
            theirs = reference_task(name, rate)
            yield {
                "network": name,
                "rate": f"{rate:.0%}",
                "published": published[rate],
                "our GCN on their graph": _mean(_ours, theirs),
                "DeepRobust's GCN on it": _mean(baseline.gcn_accuracy, theirs) if baseline.INSTALLED else "n/a",
                "our GCN after our Metattack": _mean(_ours, task.apply(edits[:count])),
            }
