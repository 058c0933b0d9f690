"""The CPU's passes over nodes and edges. Each releases the interpreter lock, and takes rows in cache-sized blocks."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from graphveil.detection.engine import randomness
from graphveil.detection.engine.backend import SELU_FLOOR, SELU_SCALE
from graphveil.detection.engine.lanes import (
    WIDTH,
    exp,
    first,
    largest,
    load,
    low_half,
    maximum,
    pack,
    splat,
    spread,
    store,
    total,
    where_bit,
    where_positive,
)
from graphveil.version import PACKAGE, digest

_BLOCK, _BAND = 128, 1280
random_word = numba.njit(randomness.random_word)


def kernel(function: Any) -> Any:
    # Numba's cache watches only a function's own file, so its name carries the files that it compiles in.
    function.__qualname__ += "_" + digest(
        PACKAGE / f"detection/engine/{name}.py" for name in ("backend", "lanes", "randomness")
    )
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


@kernel
def product(left: NDArray, right: NDArray, out: NDArray, add: bool) -> None:
    """out = left · right, or with ``add``, out += left · right, in register tiles of 4 × 16.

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
    """out = (a CSR matrix) · values."""
    width = values.shape[1]
    for row in range(len(out)):
        begin, end = starts[row], starts[row + 1]
        for j in range(0, width - 31, 32):
            a = b = c = d = splat(0)
            for at in range(begin, end):
                source, entry = columns[at], splat(entries[at])
                a, b = a + entry * load(values, source, j), b + entry * load(values, source, j + 8)
                c, d = c + entry * load(values, source, j + 16), d + entry * load(values, source, j + 24)
            store(out, row, j, a)
            store(out, row, j + 8, b)
            store(out, row, j + 16, c)
            store(out, row, j + 24, d)
        j = width // 32 * 32
        if j < width:  # Up to three more sets of lanes. Repeating the last one is cheaper than a branch.
            middle, last = min(j + 8, width - 8), width - 8
            a = b = c = splat(0)
            for at in range(begin, end):
                source, entry = columns[at], splat(entries[at])
                a, b = a + entry * load(values, source, j), b + entry * load(values, source, middle)
                c = c + entry * load(values, source, last)
            store(out, row, j, a)
            store(out, row, middle, b)
            store(out, row, last, c)


@kernel
def packed_sparse_product(starts: NDArray, columns: NDArray, entries: NDArray, values: NDArray, out: NDArray) -> None:
    """``sparse_product`` with the values rounded to bfloat16, for a multiple of 64 columns.

    With hundreds of entries in a row, the time goes to fetching the values. So they are halved, and taken a
    cache-sized band at a time, which needs each row's columns in order.
    """
    packed = np.empty((_BAND, 32), np.float32)
    out[:] = 0
    for j in range(0, values.shape[1], 64):
        done = starts[:-1].copy()
        for low in range(0, len(values), _BAND):
            for i in range(min(_BAND, len(values) - low)):
                for part in range(0, 32, WIDTH):
                    store(packed, i, part, pack(load(values, low + i, j + part), load(values, low + i, j + part + 32)))
            for row in range(len(out)):
                a = b = c = d = e = f = g = h = splat(0)
                at, end = done[row], starts[row + 1]
                while at < end and columns[at] < low + _BAND:
                    source = columns[at] - low
                    x, p, q = splat(entries[at]), load(packed, source, 0), load(packed, source, 8)
                    r, s = load(packed, source, 16), load(packed, source, 24)
                    a, b, c, d = a + x * low_half(p), b + x * low_half(q), c + x * low_half(r), d + x * low_half(s)
                    e, f, g, h = e + x * p, f + x * q, g + x * r, h + x * s
                    at += np.uint64(1)
                done[row] = at
                for part, lanes in enumerate((a, b, c, d, e, f, g, h)):
                    store(out, row, j + part * WIDTH, load(out, row, j + part * WIDTH) + lanes)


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
    kept = np.empty((_BLOCK, (width + 31) // 32), np.uint32)
    for fit in range(fits):
        for start in range(0, n, _BLOCK):
            end = min(start + _BLOCK, n)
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
) -> None:
    """See ``Backend.assign_back``. Without a layer, the inputs' gradient overwrites the inputs."""
    fits, n, width = soft.shape
    mapped, channels = for_layer.shape[1] > 1, hidden.shape[2]
    kept = np.empty((_BLOCK, (width + 31) // 32), np.uint32)
    for_logits, for_hidden = np.empty((_BLOCK, width), np.float32), np.empty((_BLOCK, channels), np.float32)
    for fit in range(fits):
        head_back = np.ascontiguousarray(head[fit, :-1].T)
        for start in range(0, n, _BLOCK):
            end = min(start + _BLOCK, n)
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
