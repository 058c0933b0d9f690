"""The Triton kernels against the shared memory of named cards. It needs Triton, but no GPU.

The kernels are compiled for each card and go through Triton's own checks, and only their launch is left out.
"""

from types import SimpleNamespace

import pytest
from test_engine import edited_copies, start

import graphveil as gv

triton = pytest.importorskip("triton", reason="needs Triton: pip install --no-deps triton")

# Compute capability, and the bytes of shared memory that one block may use.
CARDS = {"A10, RTX 3090": (86, 101_376), "L4, RTX 4090": (89, 101_376), "A100": (80, 166_912), "H100": (90, 232_448)}


@pytest.fixture
def depths(card, monkeypatch):
    """For each kernel, the pipeline depth at which the card would have run it."""
    from triton.backends.compiler import GPUTarget

    from graphveil.detection.engine.cuda import CudaBackend

    capability, shared_memory = CARDS[card]
    depths = {}
    device = object()  # Triton keeps its launchers by device.

    def launcher(source, metadata):
        return lambda *arguments: depths.update({metadata.name: arguments[-1]})

    driver = SimpleNamespace(
        get_current_device=lambda: device,
        get_current_stream=lambda device: None,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
        launcher_cls=launcher,
        utils=SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": shared_memory},
            load_binary=lambda *arguments: ("module", "function", 0, 0, 1024),
        ),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(CudaBackend, "device", "cpu")
    return depths


def differentiate(model, n_features):
    fits = start(model.but(device="cuda"), *edited_copies(64, n_features))
    fits.differentiate(fits.dropout_keys[0])


@pytest.mark.parametrize("card", ["H100"])
@pytest.mark.parametrize("kind", [gv.DMoN, gv.MinCutPool, gv.DiffPool])
def test_the_papers_model_runs_at_full_depth(depths, kind):
    start(kind(25, steps=1, device="cuda"), *edited_copies(64, 32)).train()
    assert (depths["assign"], depths["assign_back"]) == (3, 3)


@pytest.mark.parametrize(("card", "hidden", "n_features"), [("L4, RTX 4090", 64, 300), ("A100", 128, 64)])
def test_coras_98_clusters_fit(depths, hidden, n_features):
    differentiate(gv.DMoN.preset("real", 98, hidden=hidden), n_features)
    assert "assign_back" in depths


@pytest.mark.parametrize("card", ["A10, RTX 3090"])
def test_the_largest_model_is_refused_before_it_runs(depths):
    """``fit_batch`` then hands it to the plain backend."""
    with pytest.raises(triton.OutOfResources, match="shared memory"):
        differentiate(gv.DMoN.preset("printed", 128, hidden=128), 64)
    assert "assign_back" not in depths
