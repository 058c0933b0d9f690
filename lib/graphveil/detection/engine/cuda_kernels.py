"""The GPU's passes over nodes and edges, in Triton.

Products take bfloat16 operands and sum in float32. A program handles up to ``SPAN`` nodes of one fit, and keeps
the hidden layer in registers: it is recomputed on the way back, never stored. S and AS are laid out as
(n, fits, K), so that the graph which the fits share multiplies all of them as one wide matrix.
"""

from typing import Any

import triton
import triton.language as tl

from graphveil.detection.engine import backend, randomness

SPAN, TILE = tl.constexpr(1024), tl.constexpr(64)
SELU_SCALE, SELU_FLOOR = tl.constexpr(backend.SELU_SCALE), tl.constexpr(backend.SELU_FLOOR)
BETA_1, BETA_2, EPSILON = map(tl.constexpr, (*backend.BETAS, backend.EPSILON))
LOG2_E = tl.constexpr(1.4426950408889634)
random_word = triton.jit(randomness.random_word)


@triton.jit(do_not_specialize=["count", "octets"])
def add_sparse_product(
    rows: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    columns: tl.tensor,
    entries: tl.tensor,
    values: tl.tensor,
    out: tl.tensor,
    count: tl.tensor,
    octets: tl.tensor,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    """out[rows] += (``count`` sparse rows) · values, both 8 · ``octets`` wide."""
    width, blocks = octets.to(tl.int64) * 8, tl.cdiv(count, ROWS)
    segment = tl.program_id(0) % blocks * ROWS + tl.arange(0, ROWS)[:, None]
    j = tl.program_id(0) // blocks * WIDTH + tl.arange(0, WIDTH)[None, :]
    live = segment < count
    start, length = tl.load(starts + segment, live, 0), tl.load(lengths + segment, live, 0)
    place = out + tl.load(rows + segment, live, 0) * width + j
    total = tl.load(place, live & (j < width), 0).to(tl.float32)
    for base in range(0, tl.max(length), 4):
        for offset in tl.static_range(4):
            on = base + offset < length
            source = values + tl.load(columns + start + base + offset, on, 0) * width + j
            total += tl.load(entries + start + base + offset, on, 0) * tl.load(source, on & (j < width), 0).to(
                tl.float32
            )
    tl.store(place, total, live & (j < width))


@triton.jit
def adam(
    values: tl.tensor,
    gradients: tl.tensor,
    means: tl.tensor,
    squares: tl.tensor,
    count: tl.tensor,
    rate: tl.tensor,
    unbias: tl.tensor,
    decay: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """PyTorch's fused Adam reaches only half of the memory bandwidth on one long tensor."""
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    live = i < count
    value = tl.load(values + i, live)
    gradient = tl.load(gradients + i, live) + decay * value
    mean = BETA_1 * tl.load(means + i, live) + (1 - BETA_1) * gradient
    square = BETA_2 * tl.load(squares + i, live) + (1 - BETA_2) * gradient * gradient
    tl.store(values + i, value - rate * mean / (tl.sqrt(square * unbias) + EPSILON), live)
    tl.store(means + i, mean, live)
    tl.store(squares + i, square, live)


@triton.jit
def _span(n: tl.tensor) -> Any:
    first = tl.program_id(1) * SPAN
    last = tl.minimum(first + SPAN, n)
    tl.assume(first < last)  # Allowing for an empty loop would make the tensor cores wait after every instruction.
    return first, last


@triton.jit
def _affine(pointer: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr, i: tl.tensor, j: tl.tensor) -> Any:
    """One fit's matrix and bias row."""
    pointer += tl.program_id(0).to(tl.int64) * ((ROWS + 1) * COLUMNS)
    matrix = tl.load(pointer + i[:, None] * COLUMNS + j[None, :], (i[:, None] < ROWS) & (j[None, :] < COLUMNS), 0)
    return matrix, tl.load(pointer + ROWS * COLUMNS + j, j < COLUMNS, 0)[None, :]


@triton.jit
def _selu(z: tl.tensor) -> Any:
    """SELU and its slope."""
    curve = tl.exp2(z * LOG2_E)
    return tl.where(z > 0, z * SELU_SCALE, curve * SELU_FLOOR - SELU_FLOOR), tl.where(
        z > 0, SELU_SCALE, curve * SELU_FLOOR
    )


@triton.jit
def _kept(key: tl.tensor, node: tl.tensor, c: tl.tensor, K: tl.constexpr) -> Any:
    counter = node if K <= 32 else node * ((K + 31) // 32) + c[None, :] // 32
    return random_word(key, counter.to(tl.uint32)) & (1 << (c[None, :] % 32).to(tl.uint32)) != 0


@triton.jit(do_not_specialize=["n", "k"])
def assign(
    inputs: tl.tensor,
    layers: tl.tensor,
    heads: tl.tensor,
    keys: tl.tensor,
    degrees: tl.tensor,
    soft: tl.tensor,
    grams: tl.tensor,
    volumes: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    D: tl.constexpr,
    H: tl.constexpr,
    K: tl.constexpr,
    D_TILE: tl.constexpr,
    K_TILE: tl.constexpr,
    STAGES: tl.constexpr,
) -> None:
    """See ``Backend.assign``. ``grams`` and ``volumes`` get one partial sum for each program."""
    half: tl.constexpr = soft.dtype.element_ty
    fit, fits = tl.program_id(0).to(tl.int64), tl.num_programs(0)
    i, d, h, c = tl.arange(0, TILE)[:, None], tl.arange(0, D_TILE), tl.arange(0, H), tl.arange(0, K_TILE)
    if layers is not None:
        layer, bias = _affine(layers, D, H, d, h)
        layer = layer.to(half)
    head, head_bias = _affine(heads, H, K, h, c)
    gain = LOG2_E if keys is None else 2 * LOG2_E
    head, head_bias = (head * gain).to(half), head_bias * gain
    if keys is not None:
        key = tl.load(keys + fit).to(tl.uint32)
    gram, volume = tl.zeros((K_TILE, K_TILE), tl.float32), tl.zeros((TILE, K_TILE), tl.float32)
    first, last = _span(n)
    for start in tl.range(first, last, TILE, num_stages=STAGES):
        live = start + i < n
        z = tl.load(inputs + (fit * n + start) * D + (i * D + d[None, :]), live & (d[None, :] < D), 0)
        degree = tl.load(degrees + fit * n + start + i, live, 0)
        if layers is not None:
            z = tl.dot(z, layer) + bias
        logits = tl.dot(_selu(z)[0].to(half), head) + head_bias
        if keys is not None:
            logits = tl.where(_kept(key, start + i, c, K), logits, 0)
        logits = tl.where(c[None, :] < k, logits, float("-inf"))
        s = tl.exp2(logits - tl.max(logits, 1, keep_dims=True))
        s *= tl.where(live, 1 / tl.sum(s, 1, keep_dims=True), 0)
        volume += s * degree
        s = s.to(half)
        tl.store(
            soft + (tl.cast(start, tl.int64) * fits + fit) * K + (i * fits * K + c[None, :]), s, live & (c[None, :] < K)
        )
        gram = tl.dot(tl.trans(s), s, gram)
    part = tl.program_id(1) * fits + fit
    tl.store(grams + (part * K + c[:, None]) * K + c[None, :], gram, (c[:, None] < K) & (c[None, :] < K))
    tl.store(volumes + part * K + c, tl.sum(volume, 0), c < K)


@triton.jit(do_not_specialize=["n"])
def assign_back(
    inputs: tl.tensor,
    layers: tl.tensor,
    heads: tl.tensor,
    keys: tl.tensor,
    degrees: tl.tensor,
    soft: tl.tensor,
    linked: tl.tensor,
    cuts: tl.tensor,
    volumes: tl.tensor,
    grams: tl.tensor,
    for_layers: tl.tensor,
    for_heads: tl.tensor,
    n: tl.tensor,
    D: tl.constexpr,
    H: tl.constexpr,
    K: tl.constexpr,
    D_TILE: tl.constexpr,
    K_TILE: tl.constexpr,
    STAGES: tl.constexpr,
) -> None:
    """See ``Backend.assign_back``. Without a layer, the inputs' gradient overwrites the inputs."""
    half: tl.constexpr = soft.dtype.element_ty
    fit, fits = tl.program_id(0).to(tl.int64), tl.num_programs(0)
    i, d, h, c = tl.arange(0, TILE)[:, None], tl.arange(0, D_TILE), tl.arange(0, H), tl.arange(0, K_TILE)
    if layers is not None:
        layer, bias = _affine(layers, D, H, d, h)
        layer = layer.to(half)
        for_layer, for_bias = tl.zeros((H, D_TILE), tl.float32), tl.zeros((H, 16), tl.float32)
    head_back = tl.trans(_affine(heads, H, K, h, c)[0].to(half))
    gain = 1.0 if keys is None else 2.0
    if keys is not None:
        key = tl.load(keys + fit).to(tl.uint32)
    cut, volume = tl.load(cuts + fit) * gain, tl.load(volumes + fit * K + c, c < K, 0)[None, :] * gain
    gram = tl.load(grams + (fit * K + c[:, None]) * K + c[None, :], (c[:, None] < K) & (c[None, :] < K), 0)
    gram = (gram * gain).to(half)
    for_head, for_head_bias = tl.zeros((H, K_TILE), tl.float32), tl.zeros((TILE, K_TILE), tl.float32)
    first, last = _span(n)
    for start in tl.range(first, last, TILE, num_stages=STAGES):
        live = start + i < n
        place, within = (tl.cast(start, tl.int64) * fits + fit) * K, i * fits * K + c[None, :]
        s = tl.load(soft + place + within, live & (c[None, :] < K), 0)
        whole = cut * tl.load(linked + place + within, live & (c[None, :] < K), 0).to(tl.float32)
        whole = tl.dot(s, gram) + whole + tl.load(degrees + fit * n + start + i, live, 0) * volume
        s = s.to(tl.float32)
        # A rounded row of S does not sum to exactly 1, and a confident row's gradient would feel that.
        mass = tl.maximum(tl.sum(s, 1, keep_dims=True), 0.5)
        for_logits = s * (whole - tl.sum(s * whole, 1, keep_dims=True) / mass)
        if keys is not None:
            for_logits = tl.where(_kept(key, start + i, c, K), for_logits, 0)
        for_head_bias += for_logits
        for_logits = for_logits.to(half)

        rows = inputs + (fit * n + start) * D + (i * D + d[None, :])
        u = tl.load(rows, live & (d[None, :] < D), 0)
        hidden, slope = _selu(u if layers is None else tl.dot(u, layer) + bias)
        for_head = tl.dot(tl.trans(hidden.to(half)), for_logits, for_head)
        for_z = tl.dot(for_logits, head_back) * slope
        if layers is None:
            tl.store(rows, for_z, live)
        else:
            for_z = tl.trans(for_z.to(half))
            for_layer = tl.dot(for_z, u, for_layer)
            for_bias = tl.dot(for_z, tl.full((TILE, 16), 1 / 16, half), for_bias)  # A column sum, on the tensor cores.
    part = tl.program_id(1) * fits + fit
    for_heads += part * ((H + 1) * K)
    tl.store(for_heads + h[:, None] * K + c[None, :], for_head, c[None, :] < K)
    tl.store(for_heads + H * K + c, tl.sum(for_head_bias, 0), c < K)
    if layers is not None:
        for_layers += part * ((D + 1) * H)
        tl.store(for_layers + d[None, :] * H + h[:, None], for_layer, d[None, :] < D)
        tl.store(for_layers + D * H + h, tl.sum(for_bias, 1))
