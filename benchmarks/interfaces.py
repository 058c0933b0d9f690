"""The command, papermill and the book build, in a scratch copy of the project with an empty store."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent
STEPS = {
    "start-up": "graphveil --help",
    "a small run": "graphveil run params/smoke/dice_study.yml",
    "a dry run of the paper's DICE grid": "graphveil run params/paper/dice_study.yml --dry-run",
    "papermill, smoke": "papermill book/fcom_dice.ipynb out.ipynb -f params/smoke/fcom_dice.yml",
    "cold quick build": "jupyter-book build book",
    "unchanged rebuild": "jupyter-book build book",
    "papermill, quick, trials stored": "papermill book/dice_study.ipynb out.ipynb -f params/quick/dice_study.yml",
}


def interfaces() -> Iterator[dict[str, Any]]:
    """Wall time, and the peak resident memory of all processes together."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PATH": path, "PROFILE": "quick", "GRAPHVEIL_STORE": "results"}
        for name in ("book", "params", "_config.yml", "_toc.yml"):
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, Path(scratch) / name)
        for name, command in STEPS.items():
            start, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
            process = psutil.Popen(command.split(), cwd=scratch, env=environment, stdout=quiet, stderr=quiet)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
                time.sleep(0.02 + min(time.perf_counter() - start, 10) / 50)
            if process.returncode:
                raise RuntimeError(f"{command} failed")
            yield {
                "what": name,
                "command": f"`{command}`",
                "s": time.perf_counter() - start,
                "peak GB": peak / 1e9,
            }
