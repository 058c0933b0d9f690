"""Process-wide library settings that hold while any batch trains, and are put back after the last."""

import threading
from contextlib import ExitStack
from functools import cached_property

import torch
from threadpoolctl import ThreadpoolController


class _EngineSettings:
    """No threads inside PyTorch or BLAS, since each batch already has a core; and TF32 products on CUDA."""

    def __init__(self) -> None:
        self.lock, self.batches, self.undo = threading.Lock(), 0, ExitStack()

    @cached_property
    def pools(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self.lock:
            if not self.batches:
                matmul = torch.backends.cuda.matmul
                self.undo.callback(setattr, matmul, "fp32_precision", matmul.fp32_precision)
                self.undo.callback(torch.set_num_threads, torch.get_num_threads())
                self.undo.enter_context(self.pools.limit(limits=1))
                matmul.fp32_precision = "tf32"
            self.batches += 1
            torch.set_num_threads(1)  # Each thread has its own count.

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.batches -= 1
            if not self.batches:
                self.undo.close()


ENGINE_SETTINGS = _EngineSettings()
