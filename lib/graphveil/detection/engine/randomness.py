"""Counter-based random bits: a fit's draws depend on its seed alone, not on its batch or device."""

from typing import Any

import torch
from torch import Tensor


def random_word(key: "Any", counter: "Any") -> "Any":  # Quoted, or Triton would try to compile the name.
    """The 32 random bits at one place in a key's stream: a Weyl sequence through an xorshift-multiply mixer.

    It uses only operators, so that PyTorch, Numba and Triton all run this one definition.
    """
    x = (key + counter * 0x61C88647) & 0xFFFFFFFF
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    x = ((x ^ (x >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return x ^ (x >> 15)


def stream_keys(seeds: Tensor, count: int) -> Tensor:
    """(count, fits) keys of separate streams, from 63-bit seeds."""
    streams = torch.arange(count, device=seeds.device)[:, None]
    return random_word(random_word(seeds & 0xFFFFFFFF, streams), seeds >> 32)


def uniform(keys: Tensor, rows: int, columns: int, bound: float) -> Tensor:
    """(fits, rows, columns) draws from U(−bound, bound)."""
    words = random_word(keys[:, None], torch.arange(rows * columns, device=keys.device))
    return (words.float() * 2.0**-31 - 1).mul_(bound).view(-1, rows, columns)


def dropout_mask(keys: Tensor, n: int, k: int) -> Tensor:
    """(fits, n, k) whether each logit is kept: by bit j mod 32 of word i · ⌈k / 32⌉ + j // 32, for node i's logit j."""
    words_per_node = -(-k // 32)
    words = random_word(keys[:, None], torch.arange(n * words_per_node, device=keys.device)).int()
    bits = (words[:, :, None] >> torch.arange(32, dtype=torch.int32, device=keys.device)) & 1
    return bits.bool().view(len(keys), n, -1)[:, :, :k]
