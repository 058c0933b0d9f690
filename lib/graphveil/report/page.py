"""One executed chapter as a web page, with the book's look."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from graphveil.paths import book_root

_MARKER = ".buildinfo"  # Sphinx leaves this in every site that it writes.


def render_page(notebook: Path, folder: Path) -> Path:
    """Write the page into a folder that is new, empty or an earlier page's, and return its address."""
    try:
        run = json.loads(notebook.read_bytes())["metadata"]["papermill"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{notebook} is not a notebook that papermill has run") from None
    if not run.get("end_time") or run.get("exception"):
        raise ValueError(f"papermill did not finish {notebook}; its last output says why")
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise FileExistsError(f"{folder} holds other files; choose another folder with --out")
    with tempfile.TemporaryDirectory() as scratch:
        root, book = book_root(), Path(scratch) / "book"
        shutil.copytree(root / "book/_static", book / "_static")
        for source in (root / "_config.yml", root / "book/references.md", root / "book/references.bib"):
            shutil.copy(source, book)
        shutil.copy(notebook, book / "index.ipynb")
        (book / "_toc.yml").write_text("format: jb-book\nroot: index\nchapters: [{file: references}]\n")
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(book)]
        build = subprocess.run(command, capture_output=True, text=True, check=False)
        if build.returncode:
            raise ValueError(f"could not render {notebook}:\n{build.stderr}")
        shutil.copytree(book / "_build/html", folder, dirs_exist_ok=True)
    return folder / "index.html"
