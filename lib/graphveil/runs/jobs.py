"""Studies other than the sweep: a list of jobs, each of which returns a table that the store keeps."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from graphveil.progress import progress_bar
from graphveil.runs.executors import executor
from graphveil.runs.store import Store
from graphveil.studies.trials import fingerprint
from graphveil.version import code_version, require_version

_TIMED_JOBS = 3


@dataclass(frozen=True)
class Job:
    """``function(*inputs, **settings)``, which must be seeded by its settings.

    The settings identify the job, so they must be plain JSON values, and must include a fingerprint of any input
    that they do not determine. They become columns of the job's table.
    """

    function: Callable[..., pd.DataFrame]
    settings: dict[str, Any]
    inputs: tuple = ()


@dataclass(frozen=True)
class _Task:
    key: str
    job: Job
    sources: tuple[str, ...]
    code: str

    def run(self) -> tuple[str, pd.DataFrame]:
        require_version(self.code, self.sources)
        table = self.job.function(*self.job.inputs, **self.job.settings)
        return self.key, table.assign(
            **{name: [value] * len(table) for name, value in self.job.settings.items()}, code=self.code
        )


class JobRun(ABC):
    """A plan and a store, with the methods of :class:`graphveil.studies.sweep.Run`."""

    name: ClassVar[str]  # The study's folder in the store.
    sources: ClassVar[tuple[str, ...]]  # Patterns for the package's files that decide its results.
    unit = "jobs"

    def __init__(self, plan: Any, store: str | Path) -> None:
        self.plan, self.store, self.code = plan, Store(Path(store) / self.name, None), code_version(self.sources)
        self.tasks = [
            _Task(fingerprint(self.code, job.function.__qualname__, job.settings), job, self.sources, self.code)
            for job in self.jobs()
        ]
        self.total = len(self.tasks)

    @abstractmethod
    def jobs(self) -> list[Job]: ...

    def complete(self, scheduler: str | None = None, progress: bool = True) -> int:
        if missing := self._missing():
            with (
                executor([], len(missing), scheduler) as pool,
                progress_bar(self.total, "job", self.total - len(missing), progress) as bar,
            ):
                for key, table in pool.run(missing):
                    self.store.write(key, table)
                    bar.update()
        return len(missing)

    def remaining(self, scheduler: str | None = None) -> tuple[int, float]:
        if not (missing := self._missing()):
            return 0, 0.0
        with executor([], len(missing), scheduler) as pool:
            picks = np.random.default_rng(0).permutation(len(missing))[: _TIMED_JOBS * pool.workers]
            start = time.perf_counter()
            done = len(list(pool.run(missing[pick] for pick in picks)))
            return len(missing), (time.perf_counter() - start) * len(missing) / done

    def summary(self) -> pd.DataFrame:
        """All jobs' tables, in the plan's order."""
        tables = [self.store.read_one(task.key) for task in self.tasks]
        if any(table is None for table in tables):
            raise OSError(f"results have gone missing from {self.store.folder}; run the study again")
        return pd.concat(tables, ignore_index=True).drop(columns="code")

    def _missing(self) -> list[_Task]:
        return [task for task in self.tasks if self.store.read_one(task.key) is None]
