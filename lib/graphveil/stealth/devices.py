"""Where the poster's methods do their dense work, and how a seed holds there."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Literal, get_args

import torch

Device = Literal["auto", "cpu", "cuda"]
_SEEDED = threading.Lock()  # PyG draws from PyTorch's global generators.
_MEMORY_SHARE = 0.2  # Of a card's memory, which several jobs may be using.


def chosen_device(device: Device, needed_bytes: int) -> str:
    """``auto`` takes a CUDA or ROCm card if there is one that works and has room."""
    if device not in get_args(Device):
        raise ValueError(f"device must be one of {', '.join(get_args(Device))}, not {device!r}")
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("device cannot be cuda: PyTorch sees no such GPU")
    if device != "auto":
        return device
    usable = torch.cuda.is_available() and _cuda_works()
    return "cuda" if usable and needed_bytes < _MEMORY_SHARE * torch.cuda.mem_get_info()[1] else "cpu"


@cache
def _cuda_works() -> bool:
    """PyTorch also reports cards that are too old for the kernels it was built with."""
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        warnings.warn(f"the GPU failed, so the CPU works in its place: {error}", stacklevel=2)
        return False
    return True


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """PyTorch's draws and sums follow from the seed alone, and its generators are put back afterwards."""
    cards = [device] if device == "cuda" else []
    with _SEEDED, torch.random.fork_rng(devices=cards, device_type="cuda"), ExitStack() as undo:
        torch.default_generator.manual_seed(seed)
        if cards:
            torch.cuda.manual_seed(seed)
        if cards and not torch.are_deterministic_algorithms_enabled():
            # A GPU otherwise adds a node's messages in whatever order they arrive.
            torch.use_deterministic_algorithms(True, warn_only=True)
            undo.callback(torch.use_deterministic_algorithms, False)
        yield
