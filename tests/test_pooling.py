"""MinCutPool and DiffPool on the batched engine against PyG's losses, on each backend."""

import pytest
from reference import Reference
from test_engine import TOLERANCE, edited_copies, error, gradients, start, values
from torch_geometric.nn import dense_diff_pool, dense_mincut_pool
from torch_geometric.utils import to_dense_adj

import graphveil as gv


def pyg_loss(reference, key=None):
    model, logits = reference.model, reference(key)[0].log()
    adjacency = to_dense_adj(reference.data.edge_index, max_num_nodes=len(logits))
    if isinstance(model, gv.MinCutPool):
        *_, cut, orthogonality = dense_mincut_pool(reference.data.x, adjacency, logits)
        return cut + model.orthogonality * orthogonality
    *_, link, entropy = dense_diff_pool(reference.data.x, adjacency, logits, normalize=False)
    return link / adjacency.norm() + model.entropy * entropy


@pytest.mark.parametrize(
    ("kind", "k", "width", "changes"),
    [
        (gv.MinCutPool, 13, 32, {}),
        (gv.MinCutPool, 4, 70, {"orthogonality": 0, "dropout": False}),
        (gv.DiffPool, 13, 32, {"entropy": 1}),
        (gv.DiffPool, 4, 70, {"entropy": 0, "dropout": False}),
    ],
)
def test_loss_and_gradients_equal_pygs(device, kind, k, width, changes):
    model, (graph, edits) = kind(k, device=device, **changes), edited_copies(203, width)
    fits = start(model, graph, edits)
    values(fits)["out"].mul_(3)
    losses, keys = fits.evaluate().loss.cpu(), fits.dropout_keys[0] if model.dropout else None
    fits.differentiate(keys)
    for fit, each in enumerate(edits):
        reference = Reference(model, graph.apply(each), values(fits), fit)
        assert float(losses[fit]) == pytest.approx(pyg_loss(reference).item(), rel=TOLERANCE[device] / 2)
        pyg_loss(reference, None if keys is None else int(keys[fit])).backward()
        for parameter, name, gradient in reference.paired(gradients(fits)):
            assert error(gradient, parameter.grad) < TOLERANCE[device], name
