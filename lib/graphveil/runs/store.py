"""Results on disk: ``<store>/<series>/<content hash>.parquet``.

A series holds the results of one job; within it, the seed identifies a trial. Shards are written atomically and never
changed, so runs can share a store and be killed at any moment.
"""

import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphveil.files import write_atomically

FORMAT = 2
_FORMAT_KEY = b"graphveil.store"
_HASH = "[0-9a-f]" * 24
_SHARD = f"{_HASH}.parquet"  # Any other file is not ours, and is left alone.


class Store:
    """One study's part of a store: the folder itself for sweeps, and a subfolder for any other study."""

    def __init__(self, folder: str | Path, study: str = "sweep") -> None:
        self.folder = Path(folder).expanduser() / ("" if study == "sweep" else study)

    def write(self, series: str, results: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(results, preserve_index=False, nthreads=1)
        stamped = table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT)})
        sink = pa.BufferOutputStream()
        pq.write_table(stamped, sink, compression="zstd", write_statistics=False)
        content = sink.getvalue().to_pybytes()
        write_atomically(self.folder / series / _name(content), content)

    def read(self, series: str, columns: list[str] | None = None) -> pd.DataFrame | None:
        """A series' results, or ``None`` if it has none. A trial that two runs both stored is read once."""
        tables = [file.read(columns, use_threads=False) for file in _intact(self.folder / series)]
        if not tables:
            return None
        results = pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)
        shard = pd.Series(np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
        first = shard.groupby(results["seed"], dropna=False).transform("min") if "seed" in results else 0
        return results[shard == first].reset_index(drop=True)


def read_store(folder: str | Path, study: str = "sweep") -> pd.DataFrame:
    """Every trial in a store, including those from other code, which the columns ``code`` and ``series`` tell apart.

    Trials at budget 0 are stored once, under the method ``none``. Other studies' tables are read by their name.
    """
    store = Store(folder, study)
    names = sorted({shard.parent.name for shard in store.folder.glob(f"{_HASH}/{_SHARD}")})
    tables = {series: table for series in names if (table := store.read(series)) is not None}
    if not tables:
        raise FileNotFoundError(f"{store.folder} holds no stored results of a {study}")
    current = {series: upgraded(table, study) for series, table in tables.items()}
    return pd.concat(current, names=["series", None]).reset_index("series").reset_index(drop=True)


def upgraded(table: pd.DataFrame, study: str) -> pd.DataFrame:
    """A table of store or recorded format 1 with today's columns. Any later table passes as it is."""
    if "min_community" in table and "n" not in table:
        table = table.assign(n=np.nan, average_degree=np.nan)
    if study == "sweep" and "f1" not in table:
        # Every trial was DMoN's, and a store's column "detector" held its settings.
        table = table.rename(columns={"detector": "detector_settings"}).assign(detector="dmon", f1=np.nan)
    return table


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}.parquet"


def _intact(folder: Path) -> Iterator[pq.ParquetFile]:
    for shard in sorted(folder.glob(_SHARD)):
        try:
            content = shard.read_bytes()
            if _name(content) != shard.name:
                shard.replace(shard.with_suffix(".damaged"))
                warnings.warn(f"{shard} is damaged and was set aside; a run recomputes its trials", stacklevel=3)
                continue
        except FileNotFoundError:  # Another run has just set it aside.
            continue
        file = pq.ParquetFile(pa.BufferReader(content))
        if (version := int(file.metadata.metadata[_FORMAT_KEY])) > FORMAT:
            raise ValueError(f"{shard} has store format {version}; upgrade graphveil, which reads up to {FORMAT}")
        yield file
