"""The one runner: find what the store lacks of a study's jobs, run that, and read the results back."""

import itertools
import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from graphveil.progress import progress_bar
from graphveil.runs.comparison import Criteria
from graphveil.runs.executors import Executor, Local, executor
from graphveil.runs.jobs import Chunk, Job
from graphveil.runs.store import Store
from graphveil.sources import fingerprint, source_hash
from graphveil.version import code_version

_SHARDS_WANTED = 4000  # In a long run.
_MAX_BATCHES_PER_CHUNK = 32
_STAGGER_FROM = 200  # Trials.
_TIMED_CHUNKS = 3  # For each worker, in a dry run.


class Run(ABC):
    """A study's plan, and a store. A study is a subclass that names itself and lists its jobs."""

    name: ClassVar[str]
    criteria: ClassVar[Criteria]  # How its summary is compared with a recorded one.
    unit: ClassVar[str] = "jobs"

    def __init__(self, plan: Any, store: str | Path) -> None:
        self.plan = plan
        self.store = Store(store, self.name)
        self.code = code_version()
        self._hashes: dict[int, tuple[Any, str]] = {}
        self.series = {self._series_of(job): job for job in self.jobs()}
        self.total = _size(self.series)

    @abstractmethod
    def jobs(self) -> list[Job]: ...

    def local(self, count: int) -> Local:
        """How this machine should run ``count`` jobs or trials."""
        return Local.for_jobs(count)

    def batch(self, jobs: list[Job], pool: Executor) -> int:
        """How many trials a worker should take at a time, of jobs that share their first step."""
        return 1

    def summary(self) -> pd.DataFrame:
        """All jobs' tables, in the plan's order."""
        return pd.concat(map(self.stored, self.series), ignore_index=True).drop(columns="code")

    def stored(self, series: str, columns: list[str] | None = None) -> pd.DataFrame:
        """A job's results. Of a job with trials: those trials, in order, with ``columns`` of the store."""
        job = self.series[series]
        table = self.store.read(series, None if columns is None else ["seed", *columns])
        if table is not None and job.trials is not None:
            table = job.trials.merge(table)
        if table is None or (job.trials is not None and len(table) < job.size):
            raise OSError(f"results have gone missing from {self.store.folder}; run the study again")
        return table

    def missing(self) -> dict[str, Job]:
        """The jobs that the store lacks, or of which it lacks some trials: then with only those."""
        lacking = {}
        for series, job in self.series.items():
            stored = self.store.read(series, None if job.trials is None else ["seed"])
            if stored is None:
                lacking[series] = job
            elif job.trials is not None and (absent := ~job.trials["seed"].isin(stored["seed"])).any():
                lacking[series] = job.only(absent)
        return lacking

    def complete(self, scheduler: str | None = None, progress: bool = True) -> int:
        """Run and store what is missing. Returns how many jobs or trials that was."""
        missing = self.missing()
        if not (count := _size(missing)):
            return 0
        self.store.folder.mkdir(parents=True, exist_ok=True)
        with (
            executor(scheduler, lambda: self.local(count)) as pool,
            progress_bar(self.total, self.unit.removesuffix("s"), self.total - count, progress) as bar,
            closing(pool.run(self._chunks(missing, pool))) as finished,
        ):
            for results in finished:
                for series, table in results.items():
                    job = self.series[series]
                    self.store.write(series, table.assign(code=job.settings.get("code", self.code)))
                    bar.update(1 if job.trials is None else len(table))
        return count

    def remaining(self, scheduler: str | None = None) -> tuple[int, float]:
        """How much is missing, and the seconds that it will take, from timing a sample that is not stored."""
        missing = self.missing()
        if not (count := _size(missing)):
            return 0, 0.0
        with executor(scheduler, lambda: self.local(count)) as pool:
            chunks = list(self._chunks(missing, pool))
            picks = np.random.default_rng(0).permutation(len(chunks))[: _TIMED_CHUNKS * pool.workers]
            sample = [chunks[pick].first(chunks[pick].batch) for pick in picks]
            list(pool.run(chunk.first(1) for chunk in sample[: pool.workers] if chunk.batch > 1))  # Compile and load.
            start = time.perf_counter()
            list(pool.run(sample))
            seconds = time.perf_counter() - start
        return count, seconds * count / sum(_size(chunk.jobs) for chunk in sample)

    def hash_of(self, value: Any) -> str:
        """:func:`source_hash`, once for each object, since many jobs share a graph or a method."""
        if id(value) not in self._hashes:
            self._hashes[id(value)] = (value, source_hash(value))  # Holding the value keeps its id from being reused.
        return self._hashes[id(value)][1]

    def _series_of(self, job: Job) -> str:
        return fingerprint(job.settings, [self.hash_of(part) for part in job.parts])

    def _chunks(self, missing: dict[str, Job], pool: Executor) -> Iterator[Chunk]:
        sharing: dict[tuple, dict[str, Job]] = defaultdict(dict)
        for series, job in missing.items():
            if job.trials is None:
                yield Chunk({series: job}, self.code)
            else:
                sharing[id(job.prepare), hash(job.trials["seed"].to_numpy().tobytes())][series] = job

        count = _size(missing)
        # Workers that began with equal chunks would stay in step: all making edits while a GPU idles, then all waiting
        # for it. So in a long run their first chunks differ in size.
        staggered = pool.workers if count > _STAGGER_FROM else 0
        shares = itertools.chain((turn / staggered for turn in range(1, staggered)), itertools.repeat(1))
        for jobs in sharing.values():
            batch = self.batch(list(jobs.values()), pool)
            # Longer chunks in a long run keep the shards few; shorter ones in a short run keep all workers busy.
            batches = min(max(count // (batch * _SHARDS_WANTED), 1), _MAX_BATCHES_PER_CHUNK)
            longest = min(batch * batches, math.ceil(count / (len(jobs) * pool.workers)))
            start = 0
            stop = next(iter(jobs.values())).size
            while start < stop:
                chunks_left = math.ceil((stop - start) / longest)
                length = math.ceil((stop - start) / chunks_left * next(shares))
                rows = slice(start, start + length)
                yield Chunk({series: job.only(rows) for series, job in jobs.items()}, self.code, batch)
                start += length


def _size(jobs: dict[str, Job]) -> int:
    return sum(job.size for job in jobs.values())
