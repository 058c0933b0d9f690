import pytest
import torch
from hypothesis import settings

import graphveil as gv
from graphveil.datasets.networks import DATASETS, downloaded

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The book build is the longest piece of work, so it starts first."""
    items.sort(key=lambda item: item.path.name != "test_site.py")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    if item.get_closest_marker("data") and len(downloaded()) < len(DATASETS):
        pytest.skip("needs the real networks: run `make data` or set GRAPHVEIL_DATA")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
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
