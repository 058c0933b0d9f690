"""``graphveil init``: the book and its parameters, out of the package and into a user's folder."""

import shutil
from pathlib import Path

from graphveil.files import new_folder
from graphveil.paths import packaged_book

_LITTER = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__", "_build")


def copy_book(folder: Path) -> None:
    with new_folder(folder) as scratch:
        # Contents without permissions, since an installed package may be read-only.
        for name in ("book", "params"):
            shutil.copytree(packaged_book() / name, scratch / name, ignore=_LITTER, copy_function=shutil.copyfile)
        for name in ("_config.yml", "_toc.yml"):
            shutil.copyfile(packaged_book() / name, scratch / name)
