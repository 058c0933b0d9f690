"""Scratch copies of the project, and its commands as a user runs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
CHAPTERS = sorted(file.stem for file in (ROOT / "params/quick").glob("*.yml"))


def copy_project(folder):
    for name in ("book", "params", "_config.yml", "_toc.yml"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def run(folder, *command, succeeds=True, **variables):
    """The command's output. It has a store of its own, and no real networks unless it is given some."""
    environment = os.environ | {"GRAPHVEIL_STORE": "", "GRAPHVEIL_DATA": "", "PROFILE": ""} | variables
    program = shutil.which(command[0], path=Path(sys.executable).parent)
    done = subprocess.run([program, *command[1:]], cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, (done.stdout + done.stderr)[-4000:]
    return done.stdout + done.stderr
