"""``graphveil conceal`` with its default settings and its report, on Facebook and on large graphs."""

import json
import os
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
from graphveil.graph import Graph

COMMUNITY = 50  # Nodes in each community of a planted graph.
PLANTED = [("20,000 nodes", 20_000, 0), ("40,000 nodes, three hubs", 40_000, 3), ("200,000 nodes", 200_000, 0)]


def conceal() -> Iterator[dict[str, Any]]:
    """From the command's start to its report, for CSV files (targets: Facebook in 60 s, 20,000 nodes in 30 s)."""
    if "facebook" in downloaded():
        graph = load("facebook")
        yield {"network": "Facebook, 1,283 columns"} | _run(graph, graph.members(len(graph.labels) // 2))
    else:
        print("Facebook needs the real networks: run `make data`")
    for name, n, hubs in PLANTED:
        graph = _planted(n, hubs)
        yield {"network": name} | _run(graph, graph.members(7))


def _planted(n: int, hubs: int) -> Graph:
    """Five edges a node, a fifth of them between communities. Each hub is linked to half of the nodes."""
    random = np.random.default_rng(0)
    count = n // COMMUNITY
    sources = random.integers(n, size=5 * n)
    inside = sources % count + count * random.integers(COMMUNITY, size=5 * n)
    targets = np.where(random.random(5 * n) < 0.8, inside, random.integers(n, size=5 * n))
    spokes = [np.column_stack([np.full(n // 2, hub), random.permutation(n)[: n // 2]]) for hub in range(hubs)]
    return Graph(np.concatenate([np.column_stack([sources, targets]), *spokes]), None, np.arange(n) % count)


def _run(graph: Graph, members: np.ndarray) -> dict[str, Any]:
    command = "conceal edges.csv --members members.txt --seed 0 --out out --json --quiet"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.DataFrame(graph.edges, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
        if graph.features is not None:
            pd.DataFrame(graph.features).astype(int).add_prefix("f").to_csv(folder / "nodes.csv", index_label="id")
            command += " --nodes nodes.csv"
        np.savetxt(folder / "members.txt", members, "%d")
        start = time.perf_counter()
        with (folder / "found.json").open("w") as output:
            process = subprocess.Popen([sys.executable, "-m", "graphveil", *command.split()], cwd=folder, stdout=output)
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
        found = json.loads((folder / "found.json").read_text())
    return {
        "members": len(members),
        "s": seconds,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "GB": usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20),
        "exposure before": found["exposure_before"],
        "after": found["exposure"],
    }
