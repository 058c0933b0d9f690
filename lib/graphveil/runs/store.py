"""Trials on disk: ``<store>/<series>/<content hash>.parquet``.

A series is one method and p on one graph, detector and code version; within it, the seed identifies a trial.
Shards are written atomically and never changed, so runs can share a store and be killed at any moment.
"""

import hashlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphveil.files import write_atomically

FORMAT = 1
_FORMAT_KEY = b"graphveil.store"
_HASH = "[0-9a-f]" * 24
_SHARD = f"{_HASH}.parquet"  # Any other file is not ours, and is left alone.
_TEXT, _REAL, _WHOLE = pa.string(), pa.float64(), pa.int64()
SCHEMA = pa.schema(
    {
        "network": _TEXT,
        "setup": _TEXT,
        "mu": _REAL,
        "sigma_c": _REAL,
        "min_community": _WHOLE,
        "graph_seed": _WHOLE,
        "feature_seed": _WHOLE,
        "target": _WHOLE,
        "size": _WHOLE,
        "method": _TEXT,
        "budget": _REAL,
        "p": _REAL,
        "repeat": _WHOLE,
        "seed": _WHOLE,
        "edits": _WHOLE,
        "feature_rows": _WHOLE,
        "m1": _REAL,
        "m2": _REAL,
        "ecs": _REAL,
        "clusters": _WHOLE,
        "detector": _TEXT,
        "device": _TEXT,
        "code": _TEXT,
    },
    metadata={_FORMAT_KEY: str(FORMAT)},
)


class Store:
    """``schema`` is ``None`` for a study whose tables bring their own columns."""

    def __init__(self, folder: str | Path, schema: pa.Schema | None = SCHEMA) -> None:
        self.folder, self.schema = Path(folder).expanduser(), schema

    def write(self, series: str, trials: pd.DataFrame) -> None:
        sink = pa.BufferOutputStream()
        table = pa.Table.from_pandas(trials, self.schema, preserve_index=False).replace_schema_metadata(SCHEMA.metadata)
        pq.write_table(table, sink, compression="zstd", write_statistics=False)
        content = sink.getvalue().to_pybytes()
        write_atomically(self.folder / series / _name(content), content)

    def read(self, series: str, columns: list[str]) -> pd.DataFrame:
        """A series' trials, indexed by seed."""
        trials = _read((self.folder / series).glob(_SHARD), ["seed", *columns]).set_index("seed")
        return trials[~trials.index.duplicated()]

    def read_one(self, series: str) -> pd.DataFrame | None:
        """The table of a series that is written all at once."""
        file = next(_intact((self.folder / series).glob(_SHARD)), None)
        return None if file is None else file.read().to_pandas()


def read_store(folder: str | Path, study: str = "sweep") -> pd.DataFrame:
    """Every trial in a store, including those from other code, which the columns ``code`` and ``series`` tell apart.

    Trials at budget 0 are stored once, under the method ``none``. Other studies' tables are read by their name.
    """
    store = Store(folder if study == "sweep" else Path(folder) / study)
    found = sorted({shard.parent.name for shard in store.folder.glob(f"{_HASH}/{_SHARD}")})
    if not found:
        raise FileNotFoundError(f"{store.folder} holds no stored results of a {study}")
    columns = [name for name in SCHEMA.names if name != "seed"]
    tables = {
        series: store.read(series, columns).reset_index()[SCHEMA.names] if study == "sweep" else store.read_one(series)
        for series in found
    }
    return pd.concat(tables, names=["series", None]).reset_index("series").reset_index(drop=True)


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}.parquet"


def _read(shards: Iterable[Path], columns: list[str]) -> pd.DataFrame:
    tables = [file.read(columns, use_threads=False) for file in _intact(shards)]
    return pa.concat_tables([SCHEMA.empty_table().select(columns), *tables]).to_pandas(use_threads=False)


def _intact(shards: Iterable[Path]) -> Iterator[pq.ParquetFile]:
    for shard in sorted(shards):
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
