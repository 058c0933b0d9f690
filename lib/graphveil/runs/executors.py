"""Where tasks run: on this machine's cores or GPU, or on a Dask cluster."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import joblib
import pandas as pd

from graphveil.detection.engine.batches import batch_size, cpu_workers, on_gpu
from graphveil.detection.engine.devices import device_for
from graphveil.studies.scenes import Scene

Results = Iterator[tuple[str, pd.DataFrame]]
GPU_FEEDERS = 10  # Processes that make edits and score, so that the GPU never waits for either.
_MAX_THREADS, _FEW_TRIALS = 4, 20_000


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at a time."""

    def batch(self, scene: Scene) -> int:
        """How many fits a worker should train together."""

    def run(self, tasks: Iterable[Any]) -> Results:
        """What each task's ``run`` method returns, in the order that they finish."""


class Local:
    """Threads while they suffice, since they start at once; past four, the interpreter lock calls for processes."""

    def __init__(self, scenes: Sequence[Scene], trials: int) -> None:
        if not scenes:  # Jobs other than a sweep's, each of which uses the cores as it sees fit.
            self.workers = 1
        elif all(on_gpu(scene.model) for scene in scenes):
            self.workers = min(joblib.cpu_count(), GPU_FEEDERS if trials > _FEW_TRIALS else 2)
        else:
            self.workers = min(cpu_workers(scene.model, scene.graph) for scene in scenes)
            self.workers = min(self.workers, max(_MAX_THREADS, trials // 50))

    def batch(self, scene: Scene) -> int:
        return _batch_here(scene, self.workers)

    def run(self, tasks: Iterable[Any]) -> Results:
        backend = "threading" if self.workers <= _MAX_THREADS else "loky"
        parallel = joblib.Parallel(
            self.workers, backend, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        return parallel(joblib.delayed(task.run)() for task in tasks)


class Cluster:
    """Workers need the package and nothing else: graphs travel with the tasks, and only the caller has the store."""

    def __init__(self, client: Any) -> None:
        self.client = client
        client.wait_for_workers(1)

    @property
    def workers(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def batch(self, scene: Scene) -> int:
        sharers = max(self.client.nthreads().values(), default=1)
        return self.client.submit(_batch_here, scene, sharers, pure=False, priority=1).result()

    def run(self, tasks: Iterable[Any]) -> Results:
        from distributed import as_completed

        waiting, running = iter(tasks), as_completed(loop=self.client.loop)
        while True:  # A short queue, topped up as workers come and go, keeps the scheduler's memory flat.
            for task in itertools.islice(waiting, max(0, 2 * self.workers - running.count())):
                running.add(self.client.submit(type(task).run, task, pure=False))
            if running.is_empty():
                return
            yield next(running).result()


@contextmanager
def executor(scenes: Sequence[Scene], trials: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        yield Local(scenes, trials)
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install ".[dask]" in the graphveil folder') from None
    with Client(scheduler, set_as_default=False) as client:
        yield Cluster(client)


def _batch_here(scene: Scene, sharers: int) -> int:
    return batch_size(scene.model, scene.graph, device_for(scene.model), sharers)
