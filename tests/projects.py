"""Scratch copies of the project, and its commands as a user runs them."""

import ast
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup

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


def definitions(chapter):
    """A chapter's imports, functions and constants, without running its trials."""
    cells = [cell for cell in nbformat.read(ROOT / f"book/{chapter}.ipynb", 4).cells if cell.cell_type == "code"]
    namespace = {}
    for statement in (statement for cell in cells for statement in ast.parse(cell.source).body):
        constant = isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]).isupper()
        if constant or isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef):
            exec(ast.unparse(statement), namespace)
    return SimpleNamespace(**namespace)


def dead_links(site):
    """The links within a built site whose file or anchor is missing."""

    @cache
    def anchors_and_links(file):
        page = BeautifulSoup(file.read_bytes(), "html.parser")
        return {each["id"] for each in page.select("[id]")}, {each["href"] for each in page.select("a[href]")}

    dead = []
    for file in site.resolve().rglob("*.html"):
        if "_static" in file.parts:
            continue
        for link in anchors_and_links(file)[1]:
            address = urlsplit(link)
            if address.scheme:
                continue
            target = (file.parent / unquote(address.path)).resolve() if address.path else file
            anchor = unquote(address.fragment)
            if not target.is_file() or (anchor and anchor not in anchors_and_links(target)[0]):
                dead.append(f"{file.name}: {link}")
    return dead
