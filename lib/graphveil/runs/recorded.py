"""Summaries of large runs, each in one Parquet file that says how it was made."""

import io
import json
import platform
import re
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphveil.files import write_atomically
from graphveil.runs.runner import Run
from graphveil.runs.store import upgraded
from graphveil.version import RELEASE

FORMAT = 2
_KEY = b"graphveil.recorded"
LIBRARIES = ("torch", "triton", "numba", "numpy", "scipy", "pandas", "networkx", "igraph")
# Far finer than any sampling error, and a third of the size of full precision.
_DECIMALS = {"m1": 6, "m1_sd": 5, "edits": 2, "feature_rows": 2, "clusters": 2} | dict.fromkeys(
    ("m2", "m2_sd", "ecs", "ecs_sd", "f1", "f1_sd", "m1_gain", "m2_gain"), 4
)


class Recorded(NamedTuple):
    summary: pd.DataFrame
    stamp: dict[str, Any]


def record(path: Path, run: Run, command: str, computed: int, seconds: float) -> None:
    """Write a completed run's summary. ``computed`` of its trials were run by ``command``, in ``seconds``."""
    stamp = {
        "format": FORMAT,
        "command": command,
        "parameters": run.plan.model_dump(),
        "release": RELEASE,
        "code": run.code,
        "libraries": library_versions(LIBRARIES),
        "hardware": hardware(),
        "date": datetime.now(UTC).date().isoformat(),
        "trials": run.total,
        "unit": run.unit,
        "computed": computed,
        "seconds": round(seconds, 1),
    }
    table = pa.Table.from_pandas(run.summary().round(_DECIMALS), preserve_index=False)
    content = io.BytesIO()
    pq.write_table(
        table.replace_schema_metadata({_KEY: json.dumps(stamp)}), content, compression="zstd", compression_level=12
    )
    write_atomically(path, content.getvalue())


def read_recorded(path: Path) -> Recorded:
    table = pq.read_table(path)
    if _KEY not in (table.schema.metadata or {}):
        raise ValueError(f"{path} is not a recorded run")
    stamp = json.loads(table.schema.metadata[_KEY])
    if stamp["format"] > FORMAT:
        raise ValueError(f"{path} has format {stamp['format']}; upgrade graphveil, which reads up to {FORMAT}")
    return Recorded(upgraded(table.to_pandas(), stamp["parameters"].get("study", "sweep")), stamp)


def library_versions(names: tuple[str, ...]) -> dict[str, str]:
    installed = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    return {"python": platform.python_version()} | {name: installed[name] for name in names if name in installed}


def hardware() -> str:
    import torch

    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    cores = joblib.cpu_count()
    cpu = f"{cores} {'core' if cores == 1 else 'cores'} of {model[1] if model else platform.machine()}"
    return f"{torch.cuda.get_device_name()}, {cpu}" if torch.cuda.is_available() else cpu
