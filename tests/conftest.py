import functools
import importlib
import sys

import pytest
from hypothesis import settings

import graphveil as gv
from graphveil.datasets.networks import DATASETS, downloaded
from graphveil.detection import engine
from graphveil.detection.engine import batches
from graphveil.detection.engine.devices import is_present

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

LONGEST = [f"test_{name}" for name in ("site", "notebooks", "sweep", "audit", "calibration", "recorded", "docs")]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    items.sort(key=lambda item: LONGEST.index(item.path.stem) if item.path.stem in LONGEST else len(LONGEST))


def pytest_runtest_setup(item):
    if (gpu := item.get_closest_marker("gpu")) and not is_present(gpu.args[0]):
        pytest.skip("needs another GPU")
    if item.get_closest_marker("data") and len(downloaded()) < len(DATASETS):
        pytest.skip("needs the real networks: run `make data` or set GRAPHVEIL_DATA")


ON_GPU = [pytest.param(name, marks=pytest.mark.gpu(name)) for name in ("cuda", "cuda-torch", "mps")]


@functools.cache
def cpu_backend(width):
    """The CPU backend with so many lanes, from a second copy of its modules if this processor has the other width."""
    if width == batches.CpuBackend.alignment:
        return batches.CpuBackend
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHVEIL_LANES", str(width))
        for name in ("lanes", "cpu_kernels", "cpu_banded", "cpu_features", "cpu"):
            patch.delitem(sys.modules, f"{engine.__name__}.{name}")
            patch.delattr(engine, name)
        return importlib.import_module(f"{engine.__name__}.cpu").CpuBackend


@pytest.fixture(params=[8, 16])
def lanes(request, monkeypatch):
    """Each vector width of the CPU backend. Any processor runs both."""
    monkeypatch.setattr(batches, "CpuBackend", cpu_backend(request.param))
    assert batches.CpuBackend.alignment == request.param


@pytest.fixture(params=[8, 16, "cpu-torch", *ON_GPU])
def device(request, monkeypatch):
    """Each backend, and that of the CPU at both widths."""
    if isinstance(request.param, str):
        return request.param
    monkeypatch.setattr(batches, "CpuBackend", cpu_backend(request.param))
    return "cpu"


@pytest.fixture(params=["cpu", *ON_GPU])
def fast_device(request):
    """Each backend that ``auto`` can choose."""
    return request.param


@pytest.fixture(scope="session")
def task():
    """Three classes on 150 nodes."""
    return gv.Task.split(gv.lfr(150, 0.15, 0.4, average_degree=5, min_community=40, max_community=60))


@pytest.fixture
def triangles():
    """Two triangles joined by an edge."""
    edges = [[0, 1], [0, 2], [1, 2], [2, 3], [3, 4], [3, 5], [4, 5]]
    return gv.Graph(edges, features=[[1, 0]] * 3 + [[0, 1]] * 3, communities=[0, 0, 0, 1, 1, 1])
