"""``graphveil conceal`` with its report, on Facebook."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphveil.datasets.networks import downloaded, load


def conceal() -> Iterator[dict[str, Any]]:
    """Wall time from the command's start to its report, for CSV files with 1,283 feature columns (target: 90 s)."""
    if "facebook" not in downloaded():
        print("needs the real networks: run `make data`")
        return
    graph = load("facebook")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.DataFrame(graph.edges, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
        pd.DataFrame(graph.features).astype(int).add_prefix("f").to_csv(folder / "nodes.csv", index_label="id")
        np.savetxt(folder / "members.txt", members := graph.members(len(graph.labels) // 2), "%d")
        command = (
            "conceal edges.csv --nodes nodes.csv --members members.txt --budget 0.5 --seed 0 --out out --json --quiet"
        )
        start = time.perf_counter()
        found = json.loads(subprocess.check_output([sys.executable, "-m", "graphveil", *command.split()], cwd=folder))
        yield {
            "members": len(members),
            "s": time.perf_counter() - start,
            "exposure before": found["exposure_before"],
            "after": found["exposure"],
        }
