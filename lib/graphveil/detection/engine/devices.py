"""Choosing a backend, and remembering those that have failed in this process.

A backend's name is a value of the ``device`` setting, and what the ``device`` column of the trials records:

- ``cuda``: Triton kernels, on NVIDIA cards from Ampere on
- ``cuda-torch``: plain PyTorch, on any CUDA or ROCm card
- ``mps``: plain PyTorch, on Apple's GPU
- ``cpu``: Numba kernels
- ``cpu-torch``: plain PyTorch, which is slower on a CPU and never chosen unasked
"""

import warnings
from importlib.util import find_spec

import psutil
import torch

from graphveil.detection.engine.settings import GnnSettings

MAX_TRITON_CLUSTERS = 128
_AMPERE = (8, 0)  # The first compute capability with bfloat16 products.
_FAILED: set[tuple[str, str]] = set()


def candidates(model: GnnSettings) -> list[str]:
    """The backends that may train a model here, the fastest first."""
    choices = {"auto": ["cuda", "cuda-torch", "mps", "cpu"], "cuda": ["cuda", "cuda-torch"]}
    wanted = choices.get(model.device, [model.device])
    found = [name for name in wanted if is_present(name) and (name, _shape(model)) not in _FAILED]
    if model.k > MAX_TRITON_CLUSTERS and "cuda" in found:
        found.remove("cuda")
    if not found:
        raise ValueError(f"device cannot be {model.device}: PyTorch sees no such GPU")
    return found


def device_for(model: GnnSettings) -> str:
    """The backend that trains a model now. After a fallback, it is the one that took over."""
    return candidates(model)[0]


def is_present(backend: str) -> bool:
    """Whether this machine has the hardware and the packages for a backend."""
    if backend == "cuda":
        nvidia = torch.cuda.is_available() and not torch.version.hip  # ROCm presents its cards as CUDA too.
        return nvidia and torch.cuda.get_device_capability() >= _AMPERE and find_spec("triton") is not None
    return torch.get_device_module(torch_device(backend)).is_available()


def torch_device(backend: str) -> str:
    """``cpu``, ``cuda`` or ``mps``."""
    return backend.removesuffix("-torch")


def free_memory(backend: str) -> int:
    if torch_device(backend) == "cuda":
        return torch.cuda.mem_get_info()[0]
    return psutil.virtual_memory().available  # Apple's GPU shares it.


def retire(backend: str, model: GnnSettings, reason: str, successor: str) -> None:
    """Stop offering a backend for models like this one, and say so once."""
    if (backend, _shape(model)) not in _FAILED:
        _FAILED.add((backend, _shape(model)))
        warnings.warn(f"the backend {backend} failed, so {successor} trains in its place: {reason}", stacklevel=2)


def _shape(model: GnnSettings) -> str:
    return model.model_dump_json(include={"k", "layers", "hidden", "skip", "dropout", "device"})
