"""Choosing a backend, falling back, and the plain backend's fitness for devices that the tests may not have."""

import functools
from pathlib import Path

import numpy as np
import pytest
import torch
import torchgen
import yaml
from test_engine import edited_copies
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import graphveil as gv
from graphveil.detection.engine import batches, devices


@pytest.fixture
def machine(monkeypatch):
    """Describes a machine to the choice of backend."""
    monkeypatch.setattr(devices, "_FAILED", set())

    def describe(capability=None, triton=True, rocm=None, apple=False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.version, "hip", rocm)
        monkeypatch.setattr(torch.mps, "is_available", lambda: apple)
        monkeypatch.setattr(devices, "find_spec", lambda name: object() if triton else None)

    return describe


@pytest.mark.parametrize(
    ("description", "k", "backend"),
    [
        ({"capability": (9, 0)}, 128, "cuda"),
        ({"capability": (9, 0)}, 129, "cuda-torch"),
        ({"capability": (7, 5)}, 25, "cuda-torch"),  # A T4.
        ({"capability": (8, 9), "triton": False}, 25, "cuda-torch"),  # Windows.
        ({"capability": (9, 4), "rocm": "7.0"}, 25, "cuda-torch"),
        ({"apple": True}, 25, "mps"),
        ({}, 25, "cpu"),
    ],
)
def test_auto_takes_the_fastest_backend_of_each_machine(machine, description, k, backend):
    machine(**description)
    assert gv.DMoN(k).backend == backend
    assert gv.DMoN(k, device="cpu").backend == "cpu"


@pytest.mark.parametrize("name", ["cuda", "cuda-torch", "mps"])
def test_a_missing_gpu_is_refused(machine, triangles, name):
    machine()
    with pytest.raises(ValueError, match=f"device cannot be {name}"):
        gv.DMoN(2, device=name).detect(triangles)


@pytest.fixture
def tried(machine, monkeypatch):
    """On a card where Triton finds no C compiler, the backends that get started. The CPU stands in for the card."""
    machine(capability=(8, 6))
    backends, start = [], batches.start

    def without_compiler(backend, *arguments):
        backends.append(backend)
        if backend == "cuda":
            raise RuntimeError("Failed to find C compiler")
        return start(backend.replace("cuda", "cpu"), *arguments)

    monkeypatch.setattr(batches, "start", without_compiler)
    monkeypatch.setattr(batches, "free_memory", lambda backend: 2**30)
    return backends


def test_a_failed_backend_hands_over_once_and_the_trials_say_so(tried, tmp_path):
    with pytest.warns(UserWarning, match="cuda failed, so cuda-torch trains in its place.*C compiler"):
        gv.sweep(n_targets=1, methods="dice", budgets=0.5, detector={"steps": 2}, store=tmp_path, progress=False)
    assert set(gv.read_store(tmp_path)["device"]) == {"cuda-torch"}
    graph = gv.paper_lfr()
    gv.DMoN(len(graph.labels), steps=2).detect(graph)
    assert tried == ["cuda", "cuda-torch", "cuda-torch"]


def test_a_successor_gets_batches_of_its_own_size(tried, triangles, monkeypatch):
    monkeypatch.setitem(batches._MAX_BATCH, "cuda-torch", 2)
    with pytest.warns(UserWarning, match="cuda failed"):
        outcome = batches.fit_batch(gv.DMoN(2, steps=1), triangles, [gv.Edits()] * 3, np.arange(3))
    assert tried == ["cuda", "cuda-torch", "cuda-torch"]
    assert outcome.devices == ["cuda-torch"] * 3


def test_bad_input_is_not_blamed_on_a_backend(tried, triangles):
    model, misfit = gv.DMoN(2, steps=2), gv.Edits(np.array([[0, 1]]), np.array([True]))
    with pytest.raises(ValueError, match="do not fit this graph"):
        batches.fit_batch(model, triangles, [misfit], np.arange(1))
    assert model.backend == "cuda"


@pytest.mark.parametrize("failure", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_halves_the_batch(monkeypatch, failure):
    model, (graph, edits) = gv.DMoN(4, steps=5, device="cpu"), edited_copies(50, 8)
    expected, sizes, start = batches.fit_batch(model, graph, edits, np.arange(3)).labels, [], batches.start

    def cramped(backend, model, graph, edits, seeds):
        sizes.append(len(edits))
        if len(edits) > 1:
            raise failure
        return start(backend, model, graph, edits, seeds)

    monkeypatch.setattr(batches, "start", cramped)
    assert (batches.fit_batch(model, graph, edits, np.arange(3)).labels == expected).all()
    assert sizes == [3, 1, 2, 1, 1]


def test_the_plain_backend_trains_inside_a_callers_inference_mode(triangles):
    with torch.inference_mode():
        labels = batches.fit_batch(
            gv.DMoN(2, steps=50, device="cpu-torch"), triangles, [gv.Edits()], np.arange(1)
        ).labels
    assert gv.ecs(triangles.communities, labels[0]) == 1


class OnMeta(TorchDispatchMode):
    """Lists the operations on the meta device. It holds no data, so any wait for a value raises.

    As on a GPU, no operation may mix it with the CPU; and as on MPS, there is no float64.
    """

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        tensors = [each for each in tree_leaves((arguments, options, result)) if isinstance(each, torch.Tensor)]
        if any(each.is_meta for each in tensors):
            name = function.name().removeprefix("aten::")
            self.operations.append(name)
            assert all(each.dtype != torch.float64 for each in tensors), name
            assert name in ("_to_copy", "copy_") or all(each.is_meta for each in tensors if each.ndim), name
        return result


@functools.cache
def native_functions():
    path = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    return {entry["func"].partition("(")[0]: entry for entry in yaml.load(path.read_bytes(), yaml.CSafeLoader)}


def has_mps_kernel(name):
    entry = native_functions()[name]
    if "structured_delegate" in entry:
        return has_mps_kernel(entry["structured_delegate"])
    keys = ", ".join(entry.get("dispatch", ["Composite"])).split(", ")
    return "ufunc_inner_loop" in entry or any(key == "MPS" or key.startswith("Composite") for key in keys)


def operations_on_meta(model, copies):
    graph, edits = edited_copies(50, 8)
    with OnMeta() as watch:
        batches.start("meta", model, graph, edits * copies, torch.arange(3 * copies)).train()
    return watch.operations


@pytest.mark.parametrize(
    "model", [gv.DMoN.preset("real", 40), gv.MinCutPool(4, skip="matrix", layers=2), gv.DiffPool(4, head_layers=1)]
)
def test_the_plain_backend_never_waits_and_uses_only_what_mps_has(model):
    operations = operations_on_meta(model.but(steps=1), copies=1)
    assert "_embedding_bag_forward_only" in operations
    assert [name for name in set(operations) if not has_mps_kernel(name)] == []
    assert not has_mps_kernel("_sparse_mm_reduce_impl")


def test_the_plain_backends_launches_do_not_grow_with_the_batch():
    model = gv.DMoN(4, steps=1)
    assert len(operations_on_meta(model, copies=1)) == len(operations_on_meta(model, copies=5))
