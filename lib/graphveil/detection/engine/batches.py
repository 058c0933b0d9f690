"""Cutting any number of fits into batches that suit a backend, and falling back to the next when it fails."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import joblib
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from graphveil.detection.engine.backend import Backend
from graphveil.detection.engine.cpu import CpuBackend
from graphveil.detection.engine.devices import candidates, device_for, free_memory, retire, torch_device
from graphveil.detection.engine.encoder import is_affine
from graphveil.detection.engine.graphs import GraphBatch
from graphveil.detection.engine.plain import PlainFits
from graphveil.detection.engine.runtime import ENGINE_SETTINGS
from graphveil.detection.engine.scaling import rescaled
from graphveil.detection.engine.settings import GnnSettings
from graphveil.detection.engine.training import Evaluation, Fits
from graphveil.edits import Edits
from graphveil.graph import Graph

_CPU_BATCH_BYTES = 16 * 2**20  # About what one core can keep in the last-level cache.
_MAX_BATCH = {"cpu": 32, "cpu-torch": 32, "cuda": 4096, "cuda-torch": 1024, "mps": 256}
_MPS_TURN = threading.Lock()  # PyTorch has one command queue for Apple's GPU, which threads cannot share.


class Outcome(NamedTuple):
    """An :class:`Evaluation` on the CPU, and the backend that trained each fit."""

    labels: Tensor
    terms: Tensor
    loss: Tensor
    devices: list[str]


def cluster(model: GnnSettings, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]) -> Outcome:
    """The fits to edited copies of a graph, using the GPU or all cores."""
    workers = 1 if on_gpu(model) else cpu_workers(model, graph)
    rounds = math.ceil(len(edits) / (workers * batch_size(model, graph, device_for(model))))
    parts = np.array_split(np.arange(len(edits)), min(len(edits), rounds * workers))
    batches = [[edits[index] for index in part] for part in parts]
    with ThreadPoolExecutor(workers) as pool:
        return _joined(list(pool.map(partial(fit_batch, model, graph), batches, [seeds[part] for part in parts])))


def fit_batch(model: GnnSettings, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]) -> Outcome:
    """One batch on one core or GPU, by the fastest backend that works.

    A backend is given up only once another has trained the same batch, so bad input is never blamed on it.
    """
    if model.rescale:
        graph, edits = rescaled(graph, edits)
    backends = candidates(model)
    failures: dict[str, str] = {}
    for backend in backends:
        # The batch was sized for the first backend, and may be far too large for a successor.
        size = batch_size(model, graph, backend) if failures else len(edits)
        parts = [slice(first, first + size) for first in range(0, len(edits), size)]
        try:
            outcome = _joined([_within_memory(backend, model, graph, edits[part], seeds[part]) for part in parts])
            break
        except Exception as error:  # Compilers, drivers and PyTorch each have their own kinds.
            if backend == backends[-1]:
                raise
            failures[backend] = f"{type(error).__name__}: {error}"
    for failed, reason in failures.items():
        retire(failed, model, reason, successor=backend)
    if not outcome.terms.isfinite().all():
        raise ValueError("DMoN's loss overflowed; scale the features down or lower the learning rate")
    return outcome


def on_gpu(model: GnnSettings) -> bool:
    return torch_device(device_for(model)) != "cpu"


def batch_size(model: GnnSettings, graph: Graph, backend: str, sharers: int = 1) -> int:
    """How many fits to advance together, when ``sharers`` processes use the device."""
    room = _CPU_BATCH_BYTES if torch_device(backend) == "cpu" else free_memory(backend) // (2 * sharers)
    return max(1, min(_MAX_BATCH[backend], room // bytes_per_fit(model, graph, backend)))


def cpu_workers(model: GnnSettings, graph: Graph) -> int:
    """One for each core, as far as memory goes."""
    needed = bytes_per_fit(model, graph, "cpu-torch" if model.device == "cpu-torch" else "cpu")
    free = free_memory("cpu")
    if needed > free:
        raise MemoryError(
            f"one fit on {graph.n_nodes:,} nodes with k = {model.k:,} needs about {needed / 2**30:.1f} GiB, "
            f"and {free / 2**30:.1f} GiB is free"
        )
    return max(1, min(joblib.cpu_count(), free // (2 * needed)))


def bytes_per_fit(model: GnnSettings, graph: Graph, backend: str) -> int:
    """Roughly the most memory that one fit holds at a time."""
    n, d = graph.need_features("DMoN").shape
    hidden, k = model.hidden, model.k + 8  # With room for padding.
    if backend not in ("cpu", "cuda"):  # Autograd keeps every intermediate value.
        per_node = 4 * d + (4 * model.layers + 4) * hidden + 8 * k
    elif is_affine(model, d):
        per_node = (3 if backend == "cpu" else 5) * d + hidden + 2 * k
    else:
        per_node = d + (2 * model.layers + 6) * hidden + 2 * k
    per_edge = {"cuda": 0, "cpu": 6}.get(backend, 8)
    weights_and_moments = 5 * hidden * (d + hidden + k) + 5 * k * k
    return 4 * (n * per_node + graph.n_edges * per_edge + weights_and_moments)


def start(backend: str, model: GnnSettings, graph: Graph, edits: Sequence[Edits], seeds: Tensor) -> Fits | PlainFits:
    """A batch of untrained fits."""
    kernels: Backend
    if backend == "cpu":
        kernels = CpuBackend(graph, edits)
    elif backend == "cuda":
        from graphveil.detection.engine.cuda import CudaBackend  # It imports Triton.

        kernels = CudaBackend(graph, edits)
    else:
        return PlainFits(model, GraphBatch(graph, edits, torch_device(backend)), seeds)
    return Fits(model, kernels, graph.need_features("DMoN").shape[1], seeds)


def _within_memory(
    backend: str, model: GnnSettings, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]
) -> Outcome:
    """Running out of memory halves the batch."""
    hand_derived = backend in ("cpu", "cuda")
    try:
        with ENGINE_SETTINGS, torch.inference_mode(hand_derived), _MPS_TURN if backend == "mps" else nullcontext():
            fitted: Evaluation = start(backend, model, graph, edits, torch.tensor(seeds)).train()
            return Outcome(fitted.labels.cpu(), fitted.terms.cpu(), fitted.loss.cpu(), [backend] * len(edits))
    except (RuntimeError, MemoryError) as error:
        # MPS raises a plain RuntimeError.
        out_of_memory = isinstance(error, torch.OutOfMemoryError | MemoryError) or "out of memory" in str(error)
        if len(edits) == 1 or not out_of_memory:
            raise
    # Outside the handler, whose traceback holds on to the failed batch.
    half = len(edits) // 2
    halves = (slice(half), slice(half, None))
    return _joined([_within_memory(backend, model, graph, edits[part], seeds[part]) for part in halves])


def _joined(outcomes: list[Outcome]) -> Outcome:
    labels, terms, losses, devices = zip(*outcomes, strict=True)
    return Outcome(torch.cat(labels), torch.cat(terms), torch.cat(losses), [name for part in devices for name in part])
