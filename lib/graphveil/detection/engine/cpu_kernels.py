"""The CPU's passes over nodes and edges. Each releases the interpreter lock, and takes rows in cache-sized blocks."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from graphveil.compiled import compiled
from graphveil.detection.engine import randomness
from graphveil.detection.engine.backend import SELU_FLOOR, SELU_SCALE
from graphveil.detection.engine.lanes import (
    WIDTH,
    exp,
    first,
    largest,
    load,
    load_like,
    maximum,
    prefetch,
    splat,
    splat_like,
    spread,
    store,
    total,
    where_bit,
    where_positive,
    zeros,
)
from graphveil.version import PACKAGE, digest

BLOCK = 128  # Rows that go through all the layers together.
_CACHED_ROWS = 2**15  # Beyond so many rows, a sparse product waits for memory unless it asks ahead.
_ROWS_AHEAD = 2
random_word = numba.njit(randomness.random_word)


def kernel(function: Any) -> Any:
    # Numba's cache watches only a function's own file, so its name carries all else that it compiles in.
    sources = digest(PACKAGE / f"detection/engine/{name}.py" for name in ("backend", "lanes", "randomness"))
    function.__qualname__ += f"_{WIDTH}_{sources}"
    return compiled(nogil=True, error_model="numpy")(function)


@kernel
def product(left: NDArray, right: NDArray, out: NDArray, add: bool) -> None:
    """out = left · right, or with ``add``, out += left · right, in register tiles of four rows and two sets of lanes.

    On matrices this narrow, BLAS spends a third of its time repacking them. A tile that overhangs the edge
    repeats the last row or lanes. ``left`` may leave out trailing rows and columns, which count as zero.
    """
    rows, width, zero = len(left), right.shape[1], splat(0)
    for j in range(0, width, 2 * WIDTH):
        jj = min(j + WIDTH, width - WIDTH)
        for a in range(0, rows, 4):
            b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zero
            if add:
                a0, a1, b0, b1 = load(out, a, j), load(out, a, jj), load(out, b, j), load(out, b, jj)
                c0, c1, d0, d1 = load(out, c, j), load(out, c, jj), load(out, d, j), load(out, d, jj)
            for t in range(left.shape[1]):
                r0, r1 = load(right, t, j), load(right, t, jj)
                xa, xb, xc, xd = spread(left, a, t), spread(left, b, t), spread(left, c, t), spread(left, d, t)
                a0, a1, b0, b1 = a0 + xa * r0, a1 + xa * r1, b0 + xb * r0, b1 + xb * r1
                c0, c1, d0, d1 = c0 + xc * r0, c1 + xc * r1, d0 + xd * r0, d1 + xd * r1
            for row, low, high in ((a, a0, a1), (b, b0, b1), (c, c0, c1), (d, d0, d1)):
                store(out, row, j, low)
                store(out, row, jj, high)


@kernel
def sparse_product(starts: NDArray, columns: NDArray, entries: NDArray, values: NDArray, out: NDArray) -> None:
    """out = (a CSR matrix) · values, with one pass over the matrix for each 64 columns."""
    matrix = (starts, columns, entries)
    for j in range(0, values.shape[1], 64):
        width = min(64, values.shape[1] - j)
        if width > 32:
            _sparse_pass(matrix, values, out, j, j + width - 32, zeros(32))
        elif width > 16:
            _sparse_pass(matrix, values, out, j, j + width - 16, zeros(16))
        else:
            _sparse_pass(matrix, values, out, j, j + width - 8, zeros(8))


@numba.njit(error_model="numpy")
def _sparse_pass(matrix: tuple, values: NDArray, out: NDArray, j: int, jj: int, zero: Any) -> None:
    """Two sets of the product's columns, from j and from jj, each as wide as ``zero``. They may overlap."""
    starts, columns, entries = matrix
    prefetching = len(out) - _ROWS_AHEAD if len(values) > _CACHED_ROWS else 0
    for row in range(len(out)):
        if row < prefetching:
            for at in range(starts[row + _ROWS_AHEAD], starts[row + _ROWS_AHEAD + 1]):
                prefetch(values, columns[at], j, zero)
                prefetch(values, columns[at], jj, zero)
        left = right = zero
        for at in range(starts[row], starts[row + 1]):
            entry = splat_like(entries[at], zero)
            left = left + entry * load_like(values, columns[at], j, zero)
            right = right + entry * load_like(values, columns[at], jj, zero)
        store(out, row, j, left)
        store(out, row, jj, right)


@kernel
def selu(values: NDArray, bias: NDArray, out: NDArray) -> None:
    for i in range(len(values)):
        for j in range(0, values.shape[1], WIDTH):
            z = load(values, i, j) + load(bias, 0, j)
            store(out, i, j, where_positive(z, z * splat(SELU_SCALE), exp(z) * splat(SELU_FLOOR) - splat(SELU_FLOOR)))


@kernel
def selu_back(gradient: NDArray, hidden: NDArray, sums: NDArray) -> None:
    """Multiply by SELU's slope, which its output gives, and add the columns to ``sums``."""
    for i in range(len(gradient)):
        for j in range(0, gradient.shape[1], WIDTH):
            h = load(hidden, i, j)
            below = load(gradient, i, j) * where_positive(h, splat(SELU_SCALE), h + splat(SELU_FLOOR))
            store(gradient, i, j, below)
            store(sums, 0, j, load(sums, 0, j) + below)


@kernel
def _draw(key: int, start: int, kept: NDArray) -> None:
    """The dropout bits of the rows from ``start`` on. A negative key keeps everything."""
    words = kept.reshape(-1)
    for at in range(len(words)):
        words[at] = random_word(key, start * kept.shape[1] + at) if key >= 0 else 0xFFFFFFFF


@numba.njit(forceinline=True)
def _drop(value: Any, kept: NDArray, i: int, j: int, scale: Any) -> Any:
    return where_bit(kept[i, j >> 5] >> (j & 31), value * scale, splat(0))


@kernel
def _softmax(
    logits: NDArray, bias: NDArray, k: int, kept: NDArray, gain: float, degrees: NDArray, volume: NDArray
) -> None:
    # Three loops over the rows, not one, so that the processor can overlap the rows' long dependency chains.
    rows, width = logits.shape
    last = width - WIDTH
    real = (1 << (k - last)) - 1  # The lanes of the last set that are not padding.
    for i in range(rows):
        top = splat(-np.inf)
        for j in range(0, width, WIDTH):
            logit = _drop(load(logits, i, j) + load(bias, 0, j), kept, i, j, splat(gain))
            store(logits, i, j, logit)
            top = maximum(top, where_bit(real, logit, top) if j == last else logit)
        top = largest(top)
        for j in range(0, width, WIDTH):
            store(logits, i, j, load(logits, i, j) - top)
    for i in range(rows):
        for j in range(0, last, WIDTH):
            store(logits, i, j, exp(load(logits, i, j)))
        store(logits, i, last, where_bit(real, exp(load(logits, i, last)), splat(0)))
    for i in range(rows):
        mass = splat(0)
        for j in range(0, width, WIDTH):
            mass = mass + load(logits, i, j)
        scale = splat(np.float32(1) / first(total(mass)))
        for j in range(0, width, WIDTH):
            soft = load(logits, i, j) * scale
            store(logits, i, j, soft)
            store(volume, 0, j, load(volume, 0, j) + soft * splat(degrees[i]))


@kernel
def _softmax_back(
    gradient: NDArray,
    soft: NDArray,
    linked: NDArray,
    cut: float,
    volume: NDArray,
    degrees: NDArray,
    kept: NDArray,
    gain: float,
    sums: NDArray,
) -> None:
    """Complete ∂L/∂S in ``gradient``, take it back through softmax and dropout, and add its columns to ``sums``."""
    for i in range(len(soft)):
        mean = splat(0)
        for j in range(0, soft.shape[1], WIDTH):
            whole = load(gradient, i, j) + splat(cut) * load(linked, i, j) + splat(degrees[i]) * load(volume, 0, j)
            store(gradient, i, j, whole)
            mean = mean + whole * load(soft, i, j)
        mean = total(mean)
        for j in range(0, soft.shape[1], WIDTH):
            below = _drop((load(gradient, i, j) - mean) * load(soft, i, j), kept, i, j, splat(gain))
            store(gradient, i, j, below)
            store(sums, 0, j, load(sums, 0, j) + below)


@kernel
def assign(
    inputs: NDArray,
    layer: NDArray,
    head: NDArray,
    k: int,
    keys: NDArray,
    degrees: NDArray,
    hidden: NDArray,
    soft: NDArray,
    gram: NDArray,
    volume: NDArray,
) -> None:
    """See ``Backend.assign``. A ``layer`` with only a bias row stands for none."""
    fits, n, width = soft.shape
    kept = np.empty((BLOCK, (width + 31) // 32), np.uint32)
    for fit in range(fits):
        for start in range(0, n, BLOCK):
            end = min(start + BLOCK, n)
            z, h, s = inputs[fit, start:end], hidden[fit, start:end], soft[fit, start:end]
            if layer.shape[1] > 1:
                product(z, layer[fit], h, False)
                z = h
            selu(z, layer[fit, -1:], h)
            product(h, head[fit], s, False)
            _draw(keys[fit], start, kept)
            _softmax(s, head[fit, -1:], k, kept, 1.0 + (keys[fit] >= 0), degrees[fit, start:end], volume[fit : fit + 1])
            product(s.T[:k], s, gram[fit], True)


@kernel
def assign_back(
    inputs: NDArray,
    head: NDArray,
    k: int,
    keys: NDArray,
    degrees: NDArray,
    hidden: NDArray,
    soft: NDArray,
    linked: NDArray,
    cut: NDArray,
    volume: NDArray,
    gram: NDArray,
    for_layer: NDArray,
    for_head: NDArray,
    scratch: tuple,
) -> None:
    """See ``Backend.assign_back``. Without a layer, the inputs' gradient overwrites the inputs.

    ``scratch`` has room for a block's gradients by its logits and by its hidden layer, and for the transposed head.
    """
    fits, n, width = soft.shape
    mapped = for_layer.shape[1] > 1
    kept = np.empty((BLOCK, (width + 31) // 32), np.uint32)
    for_logits, for_hidden, head_back = scratch
    for fit in range(fits):
        for j in range(width):
            for channel in range(head_back.shape[1]):
                head_back[j, channel] = head[fit, channel, j]
        for start in range(0, n, BLOCK):
            end = min(start + BLOCK, n)
            u, h, s = inputs[fit, start:end], hidden[fit, start:end], soft[fit, start:end]
            logit, z = for_logits[: end - start], for_hidden[: end - start] if mapped else u
            product(s[:, :k], gram[fit], logit, False)
            _draw(keys[fit], start, kept)
            _softmax_back(
                logit,
                s,
                linked[fit, start:end],
                cut[fit],
                volume[fit : fit + 1],
                degrees[fit, start:end],
                kept,
                1.0 + (keys[fit] >= 0),
                for_head[fit, -1:],
            )
            product(h.T, logit, for_head[fit], True)
            product(logit[:, :k], head_back, z, False)
            selu_back(z, h, for_layer[fit, -1:])
            if mapped:
                product(u.T, z, for_layer[fit], True)
