"""One executed chapter as a web page, with the book's look."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

from graphveil.paths import book_root

_MARKER = ".graphveil-page"  # Tells a folder that holds a rendered page from any other, such as a built book.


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
        site = _build_alone(notebook, Path(scratch) / "book")
        page = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
        _unlink_the_rest_of_the_book(page, site)
        (site / "index.html").write_text(str(page), encoding="utf-8")
        (site / _MARKER).touch()
        shutil.copytree(site, folder, dirs_exist_ok=True)
    return folder / "index.html"


def _build_alone(notebook: Path, book: Path) -> Path:
    """Build a book of this chapter and its references."""
    root = book_root()
    shutil.copytree(root / "book/_static", book / "_static")
    for source in (root / "_config.yml", root / "book/references.md", root / "book/references.bib"):
        shutil.copy(source, book)
    shutil.copy(notebook, book / "index.ipynb")
    (book / "_toc.yml").write_text("format: jb-book\nroot: index\nchapters: [{file: references}]\n")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(book)]
    build = subprocess.run(command, capture_output=True, text=True, check=False)
    if build.returncode:
        raise ValueError(f"could not render {notebook}:\n{build.stderr}")
    return book / "_build/html"


def _unlink_the_rest_of_the_book(page: BeautifulSoup, site: Path) -> None:
    """Keep the words of each link to another chapter, and drop the link."""
    ids = {element["id"] for element in page.select("[id]")}
    for link in page.select("article a[href]"):
        address = urlsplit(str(link["href"]))
        if address.scheme:
            continue
        exists = (site / unquote(address.path)).exists() if address.path else unquote(address.fragment) in ids
        if not exists:
            link.unwrap()
    for reference in page.select("article :is(code.std-numref, code.eq)"):
        reference.replace_with("a part of another chapter")
