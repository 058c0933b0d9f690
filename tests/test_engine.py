"""The batched engine against PyG's GCNConv and DMoNPooling, on each backend."""

import numba
import numpy as np
import pytest
import torch
from reference import Reference
from scipy import sparse

import graphveil as gv
from graphveil.detection.engine import batches
from graphveil.detection.engine.cpu_banded import Banded
from graphveil.detection.engine.lanes import chosen_width
from graphveil.detection.engine.objective import Assignment, Objective
from graphveil.detection.engine.plain import PlainFits
from graphveil.detection.engine.randomness import random_word, stream_keys

# Float32; and on CUDA, bfloat16 or TF32 operands in sums that mostly cancel.
TOLERANCE = {"cpu": 2e-4, "cpu-torch": 2e-4, "mps": 2e-3, "cuda": 8e-2, "cuda-torch": 8e-2}


def edited_copies(n, width, density=1.0):
    """A graph, and edits that leave it alone, isolate nodes and rewrite features."""
    random = np.random.default_rng(0)
    communities = np.arange(n) % 4
    edges = random.integers(n, size=(5 * n, 2))
    edges = edges[(edges[:, 0] % 4 == edges[:, 1] % 4) | ((random.random(5 * n) < 0.3) & (edges % 4 > 0).all(axis=1))]
    features = (random.normal(size=(n, width)) + communities[:, None] - 1.5) * (random.random((n, width)) < density)
    graph = gv.Graph(edges, features, communities)
    isolating, rewriting = (
        gv.dice(graph, graph.members(0), 1, p=1, seed=0),
        gv.fcom_dice(graph, graph.members(1), 1, seed=0),
    )
    return graph, [gv.Edits(), isolating, rewriting]


def start(model, graph, edits):
    return batches.start(model.device, model, graph, edits, torch.arange(len(edits)))


def values(fits):
    if isinstance(fits, PlainFits):
        return {name: weight.detach() for name, weight in fits.weights.items()}
    return fits.weights.values


def gradients(fits):
    if isinstance(fits, PlainFits):
        return {name: weight.grad for name, weight in fits.weights.items()}
    return fits.weights.gradients


def error(ours, theirs):
    return float((ours - theirs).norm() / theirs.norm())


@pytest.mark.parametrize(
    ("preset", "k", "n", "width", "density", "changes"),
    [
        ("published", 25, 203, 32, 1, {}),
        ("published", 18, 1100, 5, 1, {}),
        ("published", 3, 50, 100, 0.1, {"hidden": 32, "dropout": False}),
        ("printed", 13, 203, 32, 1, {}),
        ("printed", 5, 90, 70, 1, {"layers": 2, "collapse": 0.5}),
        ("real", 58, 1100, 64, 1, {}),
        ("real", 39, 203, 300, 0.1, {}),
    ],
)
def test_loss_and_gradients_equal_pygs(device, preset, k, n, width, density, changes):
    model = gv.DMoN.preset(preset, k, device=device, **changes)
    graph, edits = edited_copies(n, width, density)
    fits = start(model, graph, edits)
    weights = values(fits)
    weights["out"].mul_(3)
    if model.bias:  # Away from the start, where biases are zero.
        weights["bias0"].add_(weights["out"][:, :1, :1])
    terms = fits.evaluate().terms.cpu()
    keys = fits.dropout_keys[0] if model.dropout else None
    fits.differentiate(keys)
    for fit, each in enumerate(edits):
        reference = Reference(model, graph.apply(each), values(fits), fit)
        assert terms[fit] == pytest.approx(reference()[1].detach(), abs=TOLERANCE[device] / 10)
        reference(None if keys is None else int(keys[fit]))[2].backward()
        for parameter, name, gradient in reference.paired(gradients(fits)):
            assert error(gradient, parameter.grad) < TOLERANCE[device], name


@pytest.mark.parametrize(("density", "precision"), [(0.2, 2**-8), (0.02, 1e-6), (1, 1e-6)])
def test_products_with_wide_features(lanes, density, precision):
    """Long sparse rows are multiplied in 16 bits. FCom-DICE repeats rows, which are multiplied once."""
    graph, edits = edited_copies(1100, 1500, density)
    backend = batches.CpuBackend(graph, edits[2:])
    features = torch.tensor(graph.apply(edits[2]).features).float()
    assert len(features.unique(dim=0)) < 1000
    random = torch.Generator().manual_seed(0)
    weights, gradient = (torch.randn(1, rows, 128, generator=random) for rows in (1504, 1100))
    assert error(backend.map_features(weights), features @ weights[:, :1500]) < precision
    back = torch.empty_like(weights)
    backend.map_features_back(gradient, out=back)
    assert error(back[:, :1500], features.T @ gradient) < precision
    assert not back[:, 1500:].any()
    assert error(backend.map_features(-torch.eye(1504, 128)[None]), -features[:, :128]) < precision


@pytest.mark.parametrize(("columns", "density"), [(700, 1), (1500, 0.2), (9000, 0.012)])  # The last has wide bands.
def test_16_bit_products_neither_overflow_nor_drift_in_any_units(columns, density):
    random = np.random.default_rng(0)
    matrix = random.lognormal(size=(40, columns)) * (random.random((40, columns)) < density)
    matrix[0], matrix[1] = 1, 0
    matrix *= np.logspace(-6, 6, 40)[:, None]
    values = random.normal(size=(columns, 64))
    values[:, :3] = [1, -1, 0]  # With row 0, the largest sums that there are.
    values *= np.logspace(-9, 9, 64)
    out = np.empty((40, 64), np.float32)
    Banded(sparse.csr_array(matrix.astype(np.float32))).multiply(values.astype(np.float32), out)
    exact = matrix @ values
    typical = np.sqrt(matrix**2 @ values**2)
    assert (abs(out - exact) <= 2**-6 * typical + 2**-10 * abs(exact)).all()
    assert abs(np.mean((out - exact)[2:, 3:] / typical[2:, 3:])) < 2**-10


@pytest.mark.parametrize(("n", "widths"), [(50, range(8, 137, 8)), (33_000, [48])])  # The larger one prefetches.
def test_sparse_products_of_every_width(n, widths):
    graph = gv.Graph(np.random.default_rng(0).integers(n, size=(n, 2)), n_nodes=n)
    for width in widths:
        backend = batches.CpuBackend(graph, [gv.Edits()])
        columns = torch.randn(1, n, width, generator=torch.Generator().manual_seed(0))
        assert error(backend.propagate(columns)[0], torch.tensor(graph.to_scipy() @ columns[0].numpy())) < 1e-6


@pytest.mark.parametrize(("features", "width"), [("+avx2,-avx512f", 8), ("+avx2,+avx512f", 16), ("+neon", 8)])
def test_the_lanes_follow_the_processor(monkeypatch, features, width):
    monkeypatch.delenv("GRAPHVEIL_LANES", raising=False)
    monkeypatch.setattr(numba.config, "CPU_FEATURES", features)
    assert chosen_width() == width


@pytest.mark.parametrize("preset", ["published", "printed", "real"])
def test_training_follows_torchs_adam(device, preset):
    model = gv.DMoN.preset(preset, 4, steps=30, device=device)
    graph, edits = edited_copies(203, 32)
    fits = start(model, graph, edits)
    reference = Reference(model, graph.apply(edits[2]), values(fits), 2)
    before = [parameter.detach().clone() for parameter, _, _ in reference.slots]
    optimiser = torch.optim.Adam(reference.parameters(), lr=model.learning_rate, weight_decay=5e-4)
    for key in fits.dropout_keys[:, 2].tolist():
        optimiser.zero_grad()
        reference(key)[2].backward()
        optimiser.step()
    labels = fits.train().labels[2].cpu()
    for (parameter, name, value), first in zip(reference.paired(values(fits)), before, strict=True):
        assert error(value - first, parameter.detach() - first) < min(5 * TOLERANCE[device], 0.2), name
    assert (labels == reference()[0].argmax(dim=1)).float().mean() > 0.99 - TOLERANCE[device]


@pytest.mark.parametrize("preset", ["published", "printed", "real"])
def test_fits_in_a_batch_do_not_affect_each_other(device, preset):
    model = gv.DMoN.preset(preset, 4, steps=20, device=device)
    graph, edits = edited_copies(203, 32)
    together = start(model, graph, edits)
    together.train()
    alone = batches.start(device, model, graph, edits[2:], torch.tensor([2]))
    alone.train()
    for name, value in values(alone).items():
        # BLAS may pick another kernel for another batch size, so the other backends agree to rounding only.
        slack = 0 if device == "cpu" else 5e-3
        torch.testing.assert_close(value[0], values(together)[name][2], rtol=0, atol=slack)


def test_weights_start_with_pygs_spread():
    graph, edits = edited_copies(50, 32)
    values = start(gv.DMoN(25, device="cpu"), graph, edits[:1] * 40).weights.values
    for weights, bound in [
        (values["conv0"], (6 / 96) ** 0.5),
        (values["mix"], 1 / 8),
        (values["out"][..., :25], 1 / 8),
    ]:
        assert weights.abs().max() == pytest.approx(bound, rel=1e-2)
        assert weights.std() == pytest.approx(bound / 3**0.5, rel=1e-2)
    assert not values["bias0"].any()


def test_dropout_bits_are_fair_and_independent_across_nodes_steps_and_seeds():
    words = random_word(stream_keys(torch.arange(16), 32)[..., None], torch.arange(512))
    bits = ((words[..., None] >> torch.arange(32)) & 1) * 2.0 - 1
    limit = 4 / bits.numel() ** 0.5
    assert bits.mean().abs() < limit
    for axis in range(4):
        assert (bits * bits.roll(1, axis)).mean().abs() < limit


def test_loss_terms_of_hard_partitions(triangles):
    def terms(k, *partitions):
        soft = torch.nn.functional.one_hot(torch.tensor(partitions), k).float()
        degrees = torch.tensor(triangles.degrees).float().expand(len(soft), -1)
        assignment = Assignment(soft, soft.mT @ soft, (degrees[..., None] * soft).sum(dim=1))
        return Objective(gv.DMoN(k), degrees, k).terms(assignment, torch.tensor(triangles.to_scipy().toarray()) @ soft)

    split = [0, 0, 0, 1, 1, 1]
    for batch in (terms(2, split), terms(2, split, [0, 1, 0, 1, 0, 0])):
        assert batch[0].tolist() == pytest.approx([-5 / 14, 0, 0], abs=1e-6)
    assert terms(4, [2] * 6)[0, :2].tolist() == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("kind", [gv.DMoN, gv.MinCutPool, gv.DiffPool])
def test_the_plain_and_the_fused_backend_train_to_the_same_clusters(kind):
    graph, edits = edited_copies(203, 32)
    fused, plain = (
        batches.fit_batch(kind(4, steps=30, device=device), graph, edits, np.arange(3))
        for device in ("cpu", "cpu-torch")
    )
    assert (fused.devices, plain.devices) == (["cpu"] * 3, ["cpu-torch"] * 3)
    assert (fused.labels == plain.labels).float().mean() > 0.99
    torch.testing.assert_close(fused.terms, plain.terms, rtol=0, atol=1e-3)
    torch.testing.assert_close(fused.loss, plain.loss, rtol=0, atol=1e-3)
