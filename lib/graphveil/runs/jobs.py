"""A job is what a study asks for, and the store keeps as one series. A chunk is what a worker runs at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from graphveil.version import code_version


@dataclass(frozen=True, eq=False)
class Job:
    """``function(*inputs, **settings, **options)``, which returns a table and must be seeded by its settings.

    Stored results are reused while the settings and the ``parts`` are the same, and so is all code that these can run.

    Attributes:
        settings: plain JSON values. They become columns of the table.
        uses: the methods and detectors that the function looks up by name, or their whole lists.
        options: arguments that do not decide the result, such as the device.
        trials: for a job that can be done in parts and extended later, a row for each trial, with its own ``seed``.
            The function is then called as ``function(rows, prepare(rows), *inputs, **options)`` on some of the rows
            at a time, and returns them with their results.
        prepare: a first step on such rows. It is done once for all jobs that share this very object.
    """

    function: Callable[..., pd.DataFrame]
    settings: dict[str, Any]
    inputs: tuple = ()
    uses: tuple = ()
    options: dict[str, Any] = field(default_factory=dict)
    trials: pd.DataFrame | None = None
    prepare: Callable[[pd.DataFrame], Any] = len

    @property
    def size(self) -> int:
        return 1 if self.trials is None else len(self.trials)

    @property
    def parts(self) -> tuple:
        return self.function, self.prepare, *self.inputs, *self.uses

    def only(self, rows: Any) -> "Job":
        """The job with only some of its trials, given as a slice or a mask."""
        return self if self.trials is None else replace(self, trials=self.trials[rows])


@dataclass(frozen=True, eq=False)
class Chunk:
    """One whole job; or the same trials of jobs that share their first step, to be run ``batch`` at a time."""

    jobs: dict[str, Job]  # By their series.
    version: str
    batch: int = 1

    def first(self, count: int) -> "Chunk":
        return replace(self, jobs={series: job.only(slice(count)) for series, job in self.jobs.items()})

    def run(self) -> dict[str, pd.DataFrame]:
        """Each series' new results, with the job's settings as columns."""
        if code_version() != self.version:
            raise RuntimeError("a worker has another version of graphveil; install the same one everywhere")
        parts: dict[str, list[pd.DataFrame]] = {series: [] for series in self.jobs}
        series, leader = next(iter(self.jobs.items()))
        if leader.trials is None:
            parts[series].append(leader.function(*leader.inputs, **leader.settings, **leader.options))
        else:
            for start in range(0, leader.size, self.batch):
                rows = leader.trials[start : start + self.batch]
                prepared = leader.prepare(rows)
                for series, job in self.jobs.items():
                    parts[series].append(job.function(rows, prepared, *job.inputs, **job.options))
        return {
            series: with_settings(pd.concat(parts[series], ignore_index=True), job.settings)
            for series, job in self.jobs.items()
        }


def with_settings(table: pd.DataFrame, settings: dict[str, Any]) -> pd.DataFrame:
    """The table with a constant column for each setting. ``None`` becomes NaN."""

    def column(value: Any) -> Any:
        if isinstance(value, list | tuple | dict):
            return [value] * len(table)
        return np.nan if value is None else value

    return pd.DataFrame(dict(table.items()) | {name: column(value) for name, value in settings.items()})
