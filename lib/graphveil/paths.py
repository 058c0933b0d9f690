"""Where the project keeps its data and results, whatever folder a chapter is run from."""

import os
from pathlib import Path


def project_root() -> Path:
    """The nearest folder at or above the working one that holds ``book`` and ``params``, else the working one."""
    here = Path.cwd()
    return next((p for p in (here, *here.parents) if (p / "book").is_dir() and (p / "params").is_dir()), here)


def _folder(variable: str, default: str) -> Path:
    # Relative to the root, not to the working folder, which is book/ during a build.
    return project_root() / Path(os.environ.get(variable) or default).expanduser()


def data_folder() -> Path:
    return _folder("GRAPHVEIL_DATA", "data")


def store_folder() -> Path:
    return _folder("GRAPHVEIL_STORE", "results")
