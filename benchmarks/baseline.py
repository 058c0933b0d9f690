"""DeepRobust 0.2.11, if it is there: ``pip install --no-deps deeprobust==0.2.11``."""

import contextlib
import io
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from scipy import sparse

import graphveil as gv

INSTALLED = util.find_spec("deeprobust") is not None


@cache
def _classes() -> tuple[Any, Any]:
    # Its packages' __init__ files import compiled extras that these two do not use, so they are left out.
    root = Path(util.find_spec("deeprobust").origin).parent
    for name in ("defense", "global_attack"):
        package = sys.modules[f"deeprobust.graph.{name}"] = ModuleType(name)
        package.__path__ = [str(root / "graph" / name)]
    package.BaseAttack = import_module("deeprobust.graph.global_attack.base_attack").BaseAttack
    gcn, meta = (import_module(f"deeprobust.graph.{name}") for name in ("defense.gcn", "global_attack.mettack"))
    return gcn.GCN, meta.Metattack


def _fitted(task: gv.Task, seed: int, validation: Any, **options: Any) -> Any:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    features, adjacency = sparse.csr_matrix(task.graph.features), sparse.csr_matrix(task.graph.to_scipy())
    model = _classes()[0](features.shape[1], 16, len(task.graph.labels), device="cpu", **options)
    model.fit(features, adjacency, task.classes, task.train, validation)
    return model


def gcn_accuracy(task: gv.Task, seed: int) -> float:
    return task.accuracy(_fitted(task, seed, task.validation).predict().argmax(1).numpy())


def metattack(task: gv.Task) -> Callable[[int], None]:
    """Its documented Meta-Self example with sparse features, on one thread, ready to make some flips."""
    surrogate = _fitted(task, 0, None, dropout=0, with_relu=False, with_bias=False)
    model, others = _classes()[1](surrogate, task.graph.n_nodes, lambda_=0), np.union1d(task.validation, task.test)
    features, adjacency = sparse.csr_matrix(task.graph.features), task.graph.to_scipy().toarray()

    def attack(flips: int) -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            model.attack(features, adjacency, task.classes, task.train, others, flips, ll_constraint=False)

    return attack
