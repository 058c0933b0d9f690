"""Choosing a device, and cutting any number of fits into batches that suit it."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import joblib
import numpy as np
import psutil
import torch
from numpy.typing import NDArray

from graphveil.detection.dmon import DMoN
from graphveil.detection.engine.backend import Backend, padded
from graphveil.detection.engine.cpu import CpuBackend
from graphveil.detection.engine.encoder import is_affine
from graphveil.detection.engine.runtime import ENGINE_SETTINGS
from graphveil.detection.engine.training import Fits, Outcome
from graphveil.edits import Edits
from graphveil.graph import Graph

MAX_CUDA_CLUSTERS = 128
_CPU_BATCH_BYTES = 16 * 2**20  # About what one core can keep in the last-level cache.
_MAX_BATCH = {"cpu": 32, "cuda": 4096}


def device_for(model: DMoN) -> str:
    if model.device == "cpu":
        return "cpu"
    usable = torch.cuda.is_available() and find_spec("triton") and torch.cuda.get_device_capability()[0] >= 8
    if usable and model.k <= MAX_CUDA_CLUSTERS:
        return "cuda"
    if model.device == "cuda":
        raise ValueError(f"device cuda needs an NVIDIA GPU from Ampere on, Triton, and k ≤ {MAX_CUDA_CLUSTERS}")
    return "cpu"


def bytes_per_fit(model: DMoN, graph: Graph, device: str) -> int:
    """Roughly the most memory that one fit holds at a time."""
    n, d = graph.need_features("DMoN").shape
    if is_affine(model, d):
        columns = (3 if device == "cpu" else 5) * d + model.hidden
    else:
        columns = d + (2 * model.layers + 6) * model.hidden
    edges = 24 * graph.n_edges if device == "cpu" else 0
    k = padded(model.k)
    return 4 * (n * (columns + 2 * k) + 5 * model.hidden * (d + model.hidden + k) + 5 * k * k) + edges


def batch_size(model: DMoN, graph: Graph, device: str, sharers: int = 1) -> int:
    """How many fits to advance together, when ``sharers`` processes use the device."""
    room = _CPU_BATCH_BYTES if device == "cpu" else torch.cuda.mem_get_info()[0] // (2 * sharers)
    return max(1, min(_MAX_BATCH[device], room // bytes_per_fit(model, graph, device)))


def cpu_workers(model: DMoN, graph: Graph) -> int:
    """One for each core, as far as memory goes."""
    needed, free = bytes_per_fit(model, graph, "cpu"), psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"one fit on {graph.n_nodes:,} nodes with k = {model.k:,} needs about {needed / 2**30:.1f} GiB, "
            f"and {free / 2**30:.1f} GiB is free"
        )
    return max(1, min(joblib.cpu_count(), free // (2 * needed)))


def cluster(model: DMoN, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]) -> Outcome:
    """The fits to edited copies of a graph, using the GPU or all cores."""
    device = device_for(model)
    workers = cpu_workers(model, graph) if device == "cpu" else 1
    rounds = math.ceil(len(edits) / (workers * batch_size(model, graph, device)))
    parts = np.array_split(np.arange(len(edits)), min(len(edits), rounds * workers))
    train = partial(_train, model, graph)
    with ThreadPoolExecutor(workers) as pool:
        batches = [[edits[index] for index in part] for part in parts]
        return _joined(pool.map(train, batches, [seeds[part] for part in parts]))


def train_batch(model: DMoN, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]) -> NDArray[np.int64]:
    """(fits, n) labels from one batch on one core or GPU. Running out of memory halves the batch."""
    return _train(model, graph, edits, seeds).labels.numpy()


def _train(model: DMoN, graph: Graph, edits: Sequence[Edits], seeds: NDArray[np.int64]) -> Outcome:
    try:
        with ENGINE_SETTINGS, torch.inference_mode():
            backend = _backend(device_for(model))(graph, edits)
            outcome = Fits(model, backend, graph.need_features("DMoN").shape[1], torch.tensor(seeds)).train()
            if not outcome.terms.isfinite().all():
                raise ValueError("DMoN's loss overflowed; scale the features down or lower the learning rate")
            return Outcome(*(part.cpu() for part in outcome))
    except (torch.OutOfMemoryError, MemoryError):
        if len(edits) == 1:
            raise
    # Outside the handler, whose traceback holds on to the failed batch.
    backend, half = None, len(edits) // 2  # type: ignore[assignment]
    return _joined(_train(model, graph, edits[cut], seeds[cut]) for cut in (slice(half), slice(half, None)))


def _joined(outcomes: Iterable[Outcome]) -> Outcome:
    return Outcome(*map(torch.cat, zip(*outcomes, strict=True)))


def _backend(device: str) -> type[Backend]:
    if device == "cpu":
        return CpuBackend
    from graphveil.detection.engine.cuda import CudaBackend

    return CudaBackend
