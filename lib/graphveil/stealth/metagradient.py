"""The derivative of a surrogate's loss with respect to every pair of nodes, through the surrogate's training.

The surrogate is Z = Â² X W₁ W₂. Two facts make its meta-gradient cheap, and neither approximates anything:

- Training sees only the l labelled rows F of Â² X, so W₁ stays at W₁⁰ − Fᵀ C for an (l, width) matrix C. The
  training steps, and the pass back through them, work on C and never touch the graph.
- The derivative by Â is then a thin product plus a term on the labelled nodes' neighbourhoods. It is kept as those
  factors, and the n × n matrix is only ever formed a few rows at a time.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from graphveil.compiled import compiled
from graphveil.graph import Graph
from graphveil.stealth.matrices import normalized_adjacency

WIDTH, STEPS, RATE, MOMENTUM = 16, 100, 0.1, 0.9


class Gradient(NamedTuple):
    """The symmetric matrix left · rightᵀ + T + Tᵀ, where T = near · farᵀ and ``near`` is sparse."""

    left: NDArray
    right: NDArray
    near: sparse.csr_array
    far: NDArray
    far_columns: NDArray

    def block(self, start: int, stop: int) -> NDArray:
        """Rows ``start`` to ``stop``, from column ``start`` on."""
        block, near = self.left[start:stop] @ self.right[start:].T, self.near
        owners = np.repeat(np.arange(near.shape[0]), np.diff(near.indptr))
        _add_sparse_term(block, start, near.indptr, owners, near.indices, near.data, self.far, self.far_columns)
        return block


class DenseGradient:
    """A :class:`Gradient` on a GPU, where dense products are the fastest way to a block."""

    def __init__(self, gradient: Gradient, device: str) -> None:
        factors = (gradient.left, gradient.right, gradient.near.toarray(), gradient.far)
        self.left, self.right, self.near, self.far = (torch.as_tensor(factor, device=device) for factor in factors)

    def block(self, start: int, stop: int) -> Tensor:
        block = self.left[start:stop] @ self.right[start:].T
        block.addmm_(self.near[start:stop], self.far[start:].T)
        return block.addmm_(self.far[start:stop], self.near[start:].T)


@compiled(nogil=True)
def _add_sparse_term(
    block: NDArray,
    start: int,
    pointers: NDArray,
    owners: NDArray,
    columns: NDArray,
    values: NDArray,
    far: NDArray,
    far_columns: NDArray,
) -> None:
    for i in range(len(block)):
        row, own = block[i], far[start + i]
        for entry in range(pointers[start + i], pointers[start + i + 1]):
            value, other = values[entry], far_columns[columns[entry], start:]
            for j in range(len(row)):
                row[j] += value * other[j]
        for entry in range(pointers[start], len(values)):
            row[owners[entry] - start] += values[entry] * own[columns[entry]]


def initial_weights(features: int, classes: int, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Uniform within ±1/√(outputs), as in DeepRobust."""
    first, second = (random.uniform(-1, 1, (i, o)) / o**0.5 for i, o in ((features, WIDTH), (WIDTH, classes)))
    return first.astype(np.float32), second.astype(np.float32)


class Surrogate:
    """The linear GCN, trained from ``weights`` by gradient descent with momentum, in the features' precision.

    Args:
        features: (n, d), dense or sparse.
        train, classes: (l,) the labelled nodes, and their classes from 0.
        weights: (d, width) and (width, number of classes).
    """

    def __init__(
        self, graph: Graph, features: Any, train: NDArray, classes: NDArray, weights: tuple[NDArray, NDArray]
    ) -> None:
        self.graph, self.features, self.train, self.initial = graph, features, train, weights[0]
        self.adjacency = normalized_adjacency(graph, features.dtype)
        self.one_hop = self.adjacency[train]
        self.two_hops = self.one_hop @ self.adjacency
        rows = self.two_hops @ features
        self.rows = rows.toarray() if sparse.issparse(rows) else rows
        self.kernel = self.rows @ self.rows.T if len(train) < 2 * features.shape[1] else None
        self._train(classes, weights[1].T)
        self.first = self.initial - (self.mixture @ self.rows).T
        self.mapped = features @ (self.first @ self.second.T)
        self.smoothed = self.adjacency @ self.mapped
        self.logits = self.adjacency @ self.smoothed

    def _times_kernel(self, matrix: NDArray) -> NDArray:
        return matrix @ self.rows @ self.rows.T if self.kernel is None else matrix @ self.kernel

    def _train(self, classes: NDArray, second: NDArray) -> None:
        """Nodes run along the last axis here and in ``_untrain``, which is the fast way round for a softmax."""
        start = (self.rows @ self.initial).T.copy()
        truth = np.eye(len(second), dtype=second.dtype)[:, classes]
        mixture = np.zeros_like(start)
        mixture_speed = np.zeros_like(start)
        second_speed = np.zeros_like(second)
        self.history = []
        for _ in range(STEPS):
            hidden = start - self._times_kernel(mixture)
            chances = _softmax(second @ hidden)
            error = (chances - truth) / len(classes)
            self.history.append((mixture, second, hidden, chances, error))
            mixture_speed = MOMENTUM * mixture_speed + second.T @ error
            second_speed = MOMENTUM * second_speed + error @ hidden.T
            mixture, second = mixture + RATE * mixture_speed, second - RATE * second_speed
        self.mixture, self.second = mixture, second

    def _untrain(self, d_first: NDArray, d_second: NDArray) -> NDArray:
        """From the derivatives by the trained weights, the (d, l) derivative by Fᵀ."""
        d_mixture = -(self.rows @ d_first).T.copy()
        d_mixture_speed = np.zeros_like(d_mixture)
        d_second_speed = np.zeros_like(d_second)
        d_hiddens = []
        for _, second, hidden, chances, error in reversed(self.history):
            d_mixture_speed = MOMENTUM * d_mixture_speed + RATE * d_mixture
            d_second_speed = MOMENTUM * d_second_speed - RATE * d_second
            d_error = second @ d_mixture_speed + d_second_speed @ hidden
            d_logits = chances * (d_error - (d_error * chances).sum(axis=0)) / len(self.train)
            d_hiddens.append(d_second_speed.T @ error + second.T @ d_logits)
            d_second = d_second + error @ d_mixture_speed.T + d_logits @ hidden.T
            d_mixture = d_mixture - self._times_kernel(d_hiddens[-1])
        d_hidden = np.concatenate(d_hiddens[::-1])
        mixtures = np.concatenate([step[0] for step in self.history])
        if self.kernel is None:
            through_kernel = (d_hidden @ self.rows).T @ mixtures + (mixtures @ self.rows).T @ d_hidden
        else:
            d_kernel = d_hidden.T @ mixtures
            through_kernel = self.rows.T @ (d_kernel + d_kernel.T)
        return np.hstack([self.initial, -d_first]) @ np.vstack([sum(d_hiddens), self.mixture]) - through_kernel

    def gradient(self, classes: NDArray) -> Gradient:
        """How the unlabelled nodes' mean cross-entropy against (n,) ``classes`` changes with each undirected edge."""
        adjacency, train, (n, k), dtype = self.adjacency, self.train, self.logits.shape, self.logits.dtype
        d_logits = (_softmax(self.logits.T).T - np.eye(k, dtype=dtype)[classes]) / (n - len(train))
        d_logits[train] = 0
        d_smoothed = adjacency @ d_logits
        d_mapped = adjacency @ d_smoothed
        d_product = self.features.T @ d_mapped
        d_two_hops = self.features @ self._untrain(d_product @ self.second, d_product.T @ self.first)
        d_one_hop = adjacency @ d_two_hops

        # An edge also raises its ends' degrees, which shrinks their rows and columns in both factors of Â².
        by_scale = (d_logits * self.logits + 2 * d_smoothed * self.smoothed + d_mapped * self.mapped).sum(axis=1)
        ends = self.two_hops.multiply(d_two_hops.T)
        middles = self.one_hop.multiply(d_one_hop.T)
        by_scale += ends.sum(axis=0) + 2 * middles.sum(axis=0)
        by_scale[train] += ends.sum(axis=1)
        scale = (self.graph.degrees[:, None] + 1).astype(dtype) ** -0.5
        left = np.hstack([scale * d_logits, scale * d_smoothed, -0.5 * scale**2 * by_scale[:, None]])
        right = np.hstack([scale * self.smoothed, scale * self.mapped, np.ones_like(scale)])
        labelled = sparse.eye_array(n, dtype=dtype, format="csr")[train]
        near = sparse.csr_array(sparse.vstack([labelled, self.one_hop]).T.multiply(scale))
        far = np.hstack([d_one_hop, d_two_hops])
        far *= scale
        return Gradient(np.hstack([left, right]), np.hstack([right, left]), near, far, far.T.copy())


def _softmax(logits: NDArray) -> NDArray:
    """Over the first axis. The floor keeps out subnormal numbers, on which a processor is many times slower."""
    powers = np.exp(np.maximum(logits - logits.max(axis=0), -40))
    return powers / powers.sum(axis=0)
