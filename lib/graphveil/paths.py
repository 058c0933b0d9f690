"""Where the project keeps its data and results, whatever folder a chapter is run from."""

import os
from pathlib import Path

from graphveil.version import PACKAGE


def project_root() -> Path:
    """The nearest folder at or above the working one that holds the book, else the working one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if _has_book(folder)), here)


def book_root() -> Path:
    """The project, or when run from outside one, the book that came with the package."""
    places = (project_root(), PACKAGE / "template", PACKAGE.parent.parent)
    return next((folder for folder in places if _has_book(folder)), places[0])


def _has_book(folder: Path) -> bool:
    return (folder / "book").is_dir() and (folder / "params").is_dir()


def _folder(variable: str, default: str) -> Path:
    # Relative to the root, not to the working folder, which is book/ during a build.
    return project_root() / Path(os.environ.get(variable) or default).expanduser()


def data_folder() -> Path:
    return _folder("GRAPHVEIL_DATA", "data")


def store_folder() -> Path:
    return _folder("GRAPHVEIL_STORE", "results")


def recorded_folder() -> Path:
    return book_root() / "book" / "recorded"
