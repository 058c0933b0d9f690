"""Where chunks of work run: in this machine's threads or processes, or on a Dask cluster."""

import itertools
import os
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import cloudpickle
import joblib
import pandas as pd
import psutil

from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
from graphveil.records import Registry
from graphveil.runs.jobs import Chunk
from graphveil.sources import users_modules

Results = Generator[dict[str, pd.DataFrame], None, None]
HEAD_START = 3.0  # Seconds: about what it takes a new process to import PyTorch.
_BYTES_PER_PROCESS = 2**30
_PROCESSES_PER_GPU = 4


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many chunks run at a time."""

    def ask(self, question: Callable[[int], int]) -> int:
        """``question(the workers that share a device)``, answered where the workers are."""

    def run(self, chunks: Iterable[Chunk]) -> Results:
        """The chunks' results, in the order that they finish. Closing the generator stops the work."""


@dataclass(frozen=True)
class Local:
    """Workers on this machine.

    Attributes:
        threads: whether they are threads, which start at once but suit only code that releases the interpreter lock.
        head_start: seconds for which this process works alone, so that a short run starts no other.
    """

    workers: int
    threads: bool = False
    head_start: float = 0.0

    @classmethod
    def for_jobs(cls, count: int) -> "Local":
        """A process for each core, as far as the jobs, the memory and a GPU go."""
        torch = sys.modules.get("torch")
        cores = _PROCESSES_PER_GPU if torch and torch.cuda.is_available() else joblib.cpu_count()
        room = psutil.virtual_memory().available // _BYTES_PER_PROCESS
        workers = max(1, min(joblib.cpu_count(), cores, room, count))
        # A few jobs are likely to be long ones, and the others would wait for the first.
        return cls(workers, head_start=HEAD_START if count > 4 * workers else 0)

    def ask(self, question: Callable[[int], int]) -> int:
        return question(self.workers)

    def run(self, chunks: Iterable[Chunk]) -> Results:
        waiting = iter(chunks)
        start = time.monotonic()
        for chunk in waiting:
            if self.workers > 1 and time.monotonic() - start >= self.head_start:
                in_parallel = self._in_threads if self.threads else self._in_processes
                yield from in_parallel(itertools.chain([chunk], waiting))
            else:
                yield chunk.run()

    def _in_threads(self, chunks: Iterator[Chunk]) -> Results:
        # Leaving the block waits for the running chunks: a thread that is inside PyTorch when Python exits aborts it.
        with ThreadPoolExecutor(self.workers) as pool:
            running = {pool.submit(chunk.run) for chunk in itertools.islice(chunks, 2 * self.workers)}
            try:
                while running:
                    done = next(as_completed(running))
                    running.remove(done)
                    running.update(pool.submit(chunk.run) for chunk in itertools.islice(chunks, 1))
                    yield done.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _in_processes(self, chunks: Iterator[Chunk]) -> Results:
        cores = max(1, joblib.cpu_count() // self.workers)
        parallel = joblib.Parallel(self.workers, "loky", return_as="generator_unordered", batch_size=1, max_nbytes=None)
        results = parallel(joblib.delayed(_run_packed)(packed, cores) for packed in _packed(chunks))
        try:
            for result in results:  # noqa: UP028  (yield from would close it before the warning is silenced)
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # That chunks were cancelled.
                results.close()


class Cluster:
    """Workers need the package and nothing else: graphs travel with the chunks, and only the caller has the store."""

    def __init__(self, client: Any) -> None:
        self.client = client
        client.wait_for_workers(1)

    @property
    def workers(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def ask(self, question: Callable[[int], int]) -> int:
        sharers = max(self.client.nthreads().values(), default=1)
        return self.client.submit(question, sharers, pure=False, priority=1).result()

    def run(self, chunks: Iterable[Chunk]) -> Results:
        import distributed

        waiting = _packed(chunks)
        running = distributed.as_completed(loop=self.client.loop)
        while True:  # A short queue, topped up as workers come and go, keeps the scheduler's memory flat.
            for packed in itertools.islice(waiting, max(0, 2 * self.workers - running.count())):
                running.add(self.client.submit(_run_packed, packed, pure=False))
            if running.is_empty():
                return
            yield next(running).result()


@contextmanager
def executor(scheduler: str | None, local: Callable[[], Local]) -> Iterator[Executor]:
    if scheduler is None:
        yield local()
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install ".[dask]" in the graphveil folder') from None
    with Client(scheduler, set_as_default=False) as client:
        yield Cluster(client)


def _packed(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """Each chunk with the user's code itself, not its name: a worker may lack the module, or hold an older one."""
    modules: dict[int, set[str]] = {}  # Of each part, which many chunks share.
    for chunk in chunks:
        parts = {id(part): part for job in chunk.jobs.values() for part in job.parts}
        modules |= {key: users_modules(part) for key, part in parts.items() if key not in modules}
        names = {name for key in parts for name in modules[key] if name in sys.modules}
        with ExitStack() as undo:
            for name in names - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            packed = cloudpickle.dumps(chunk)
        yield packed


def _run_packed(packed: bytes, cores: int | None = None) -> dict[str, pd.DataFrame]:
    """Run a chunk in a worker, which first learns the methods and detectors that the caller has registered."""
    if cores is not None:
        os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # What joblib.cpu_count tells the job.
    chunk = cloudpickle.loads(packed)
    for used in (each for job in chunk.jobs.values() for each in job.uses):
        for registry in (METHODS, DETECTORS):
            if isinstance(used, registry.kind):
                registry[used.name] = used
            elif isinstance(used, Registry) and used.kind is registry.kind:
                registry.data = used.data
    return chunk.run()
