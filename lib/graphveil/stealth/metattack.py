"""Metattack: poison a graph one edge at a time, by the meta-gradient of a surrogate's loss."""

import warnings
from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.progress import progress_bar
from graphveil.stealth.devices import Device, chosen_device
from graphveil.stealth.matrices import feature_matrix, is_binary
from graphveil.stealth.metagradient import STEPS, WIDTH, DenseGradient, Gradient, Surrogate, initial_weights
from graphveil.stealth.task import checked_count, checked_split

_CPU_ROWS, _GPU_ROWS = 96, 2048  # In a block of the gradient: what fits the cache, and what keeps a card busy.
_VOTERS = 10  # Surrogates behind the predicted classes. One alone keeps much of its random start.


def metattack(
    graph: Graph,
    classes: ArrayLike,
    train_nodes: ArrayLike,
    n_edits: int,
    seed: int = 0,
    *,
    keep: ArrayLike = (),
    progress: bool = False,
    device: Device = "auto",
) -> Edits:
    """The edge flips of Meta-Self (Zügner and Günnemann 2019), which harm a classifier that is trained afterwards.

    Before each flip a linear two-layer GCN is trained from new weights. The pair flipped is the one that, to first
    order and through that training, most raises the loss on the other nodes against the classes first predicted
    for them. No pair is flipped twice, and no node is left isolated. ``edits[:b]`` is the attack with budget b.

    Features other than zeros and ones are scaled to rows of typical length 1, so their unit does not matter. A flip
    takes time in proportion to n², and memory in proportion to n times the number of training nodes.

    Args:
        classes: (n,) labels, numbers or text. Only those of the training nodes are read.
        train_nodes: node indices, or a Boolean mask.
        keep: (k, 2) pairs that must not be flipped.
        device: where the n² pairs are scanned: ``auto``, ``cpu`` or ``cuda``. The surrogate trains on the CPU.
    """
    n_edits = checked_count(n_edits)
    labels = np.asarray(classes)
    train = checked_split(train_nodes, graph.n_nodes, "train_nodes")
    if labels.shape != (graph.n_nodes,):
        raise ValueError(f"classes must have one label for each of the {graph.n_nodes} nodes, not shape {labels.shape}")
    names, known = np.unique(labels[train], return_inverse=True)
    if (names != names).any():
        raise ValueError("a training node has no class")
    if len(names) < 2 or len(train) == graph.n_nodes:
        raise ValueError("train_nodes must hold at least two classes, and leave some nodes unlabelled")
    barred = Graph(keep, n_nodes=graph.n_nodes).edges
    features = _scaled(feature_matrix(graph))
    random = np.random.default_rng(seed)
    _require_memory(graph.n_nodes, features.shape[1], len(train))
    scanner = chosen_device(device, needed_bytes=4 * graph.n_nodes * (4 * len(train) + 2 * _GPU_ROWS))

    def surrogate(current: Graph) -> Surrogate:
        return Surrogate(current, features, train, known, initial_weights(features.shape[1], len(names), random))

    edits = Edits()
    with threadpool_limits(1, "blas"), progress_bar(n_edits, "flip", show=progress) as bar:
        predicted = np.sum([surrogate(graph).logits for _ in range(_VOTERS)], axis=0).argmax(axis=1)
        while len(edits) < n_edits:
            current = graph.apply(edits)
            gradient = surrogate(current).gradient(predicted)
            flip = _best_flip(gradient, current, np.concatenate([barred, edits.pairs]), scanner)
            del gradient  # It is large, and the next one need not stand beside it.
            if flip is None:
                warnings.warn(f"Metattack ran out of pairs after {len(edits):,} of {n_edits:,} flips", stacklevel=2)
                break
            edits = Edits(np.vstack([edits.pairs, flip[0]]), np.append(edits.adds, flip[1]))
            bar.update()
    return edits


def _scaled(features: Any) -> Any:
    """Features on which the surrogate's fixed learning rate works. Dividing a sparse matrix would make it float64."""
    if is_binary(features):
        return features * np.float32(max(features.sum() / features.shape[0] / 50, 1) ** -0.5)
    if isinstance(features, np.ndarray) and 0 < features.var(axis=0).sum() < (features.mean(axis=0) ** 2).sum():
        features = features - features.mean(axis=0)  # A shared offset would drown the differences between nodes.
    features = features * np.float32(1 / abs(features).max())
    return features * np.float32(((features * features).sum() / features.shape[0]) ** -0.5)


def _require_memory(nodes: int, features: int, labelled: int) -> None:
    needed = 4 * labelled * (7 * nodes + 8 * features + 8 * STEPS * WIDTH)
    if needed > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"Metattack on {nodes:,} nodes with {labelled:,} of them labelled needs about {needed / 1e9:.1f} GB, "
            f"and {free / 1e9:.1f} GB is free; use fewer training nodes"
        )


def _best_flip(
    gradient: Gradient, graph: Graph, barred: NDArray[np.int64], device: str
) -> tuple[tuple[int, int], bool] | None:
    """The allowed pair whose flip most raises the loss, and whether it is an addition."""
    blocks = gradient if device == "cpu" else DenseGradient(gradient, device)
    height = min(_CPU_ROWS if device == "cpu" else _GPU_ROWS, graph.n_nodes)
    isolating = graph.edges[(graph.degrees[graph.edges] == 1).any(axis=1)]
    barred = np.concatenate([barred, isolating])
    barred = barred[barred[:, 0].argsort()]
    below = np.tri(height, dtype=bool)
    best, flip = -np.inf, None
    for start in range(0, graph.n_nodes, height):
        gains: Any = blocks.block(start, start + height)  # An array or a tensor.
        rows = len(gains)
        linked = _within(graph.edges, start, rows)
        gains[*linked.T] *= -1  # Flipping an edge removes it.
        gains[*_within(barred, start, rows).T] = -np.inf
        gains[:, :rows][below[:rows, :rows]] = -np.inf
        i, j = divmod(int(gains.argmax()), gains.shape[1])
        gain = float(gains[i, j])
        if not gain < np.inf:
            raise ValueError("Metattack's surrogate diverged on these features; try centring them")
        if gain > best:
            best = gain
            flip = (start + i, start + j), not (linked == (i, j)).all(axis=1).any()
    return flip


def _within(pairs: NDArray[np.int64], start: int, rows: int) -> NDArray[np.int64]:
    """The sorted pairs whose first node is in a block, as places in it."""
    first, last = pairs[:, 0].searchsorted([start, start + rows])
    return pairs[first:last] - start
