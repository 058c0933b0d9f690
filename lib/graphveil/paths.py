"""Where the project keeps its data and results, whatever folder a chapter is run from."""

import os
from pathlib import Path

from graphveil.version import PACKAGE


def project_root() -> Path:
    """The nearest folder at or above the working one that holds the book, else the working one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if _has_book(folder)), here)


def packaged_book() -> Path:
    """The book that came with the package: inside it when installed, and beside it in a checkout."""
    return PACKAGE / "template" if _has_book(PACKAGE / "template") else PACKAGE.parent.parent


def book_root() -> Path:
    """The project, or when run from outside one, the book that came with the package."""
    return project_root() if _has_book(project_root()) else packaged_book()


def user_file(name: str) -> Path:
    """A file named in parameters: relative to the working folder if it is there, else to the book's root."""
    path = Path(name).expanduser()
    places = [path, book_root() / path]
    return next((place for place in places if place.exists()), project_root() / path)


def _has_book(folder: Path) -> bool:
    return (folder / "book").is_dir() and (folder / "params").is_dir()


def _folder(variable: str, default: str) -> Path:
    # Relative to the root, not to the working folder, which is book/ during a build.
    return project_root() / Path(os.environ.get(variable) or default).expanduser()


def data_folder() -> Path:
    return _folder("GRAPHVEIL_DATA", "data")


def store_folder() -> Path:
    """The project's store, which is ``GRAPHVEIL_STORE`` or else the folder ``results``."""
    return _folder("GRAPHVEIL_STORE", "results")


def recorded_folder() -> Path:
    return book_root() / "book" / "recorded"
