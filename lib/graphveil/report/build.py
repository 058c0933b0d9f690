"""What a build does with a chapter's notebook: set its parameters, run it, and offer it to the reader."""

import ast
import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from jupyter_cache.executors.utils import single_nb_execution
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from papermill.translators import PythonTranslator
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.logging import getLogger

# A chapter's trials use every core, but its imports, statistics and charts use one. A second chapter fills the gaps.
CHAPTERS_AT_ONCE = 2
PAGES_BRANCH = "gh-pages"  # Where the workflow puts the site, and so where Colab finds the notebooks.


def read(app: Sphinx, page: str, source: list[str]) -> None:
    if _is_notebook(app, page):
        source[0] = nbformat.writes(_for_the_build(app, page))


def execute_side_by_side(app: Sphinx, env: Any, pages: list[str]) -> None:
    """Fill the execution cache, from which MyST-NB would otherwise run one chapter after another."""
    cache = get_cache(env.mystnb_config.execution_cache_path)
    chapters = {page: _for_the_build(app, page) for page in pages if _is_notebook(app, page)}
    waiting = [page for page, notebook in chapters.items() if not _has_run(notebook) and not _cached(cache, notebook)]
    if len(waiting) < 2 or env.mystnb_config.execution_mode != "cache":
        return
    import torch

    if torch.cuda.is_available():  # A chapter sizes its batches by the GPU's free memory, so it must be alone.
        return
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Idle threads must not spin on the other chapter's cores.
    waiting.sort(key=lambda page: -len(chapters[page].cells))  # Long chapters first, so that both end together.
    with ThreadPoolExecutor(CHAPTERS_AT_ONCE) as pool:
        folders = {page: str(Path(env.doc2path(page)).parent) for page in waiting}
        runs = {pool.submit(single_nb_execution, chapters[page], folders[page], None, False): page for page in waiting}
        try:
            for run in as_completed(runs):
                result = run.result()
                if result.err:
                    raise ExtensionError(f"the chapter {runs[run]} failed:\n{result.err}")
                cache.cache_notebook_bundle(CacheBundleIn(result.nb, runs[run]), check_validity=False, overwrite=True)
                getLogger(__name__).info(f"Executed {runs[run]} in {result.time:.0f} s")
        finally:
            pool.shutdown(cancel_futures=True)


def offer(app: Sphinx, page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """Put the chapter's notebook on the site, with the parameters that the page shows, and link it under the title."""
    if not _is_notebook(app, page):
        return
    notebook = _with_parameters(app, page)
    address = f"notebooks/{page}.ipynb"
    links = [f'<a download href="{escape(context["pathto"](address, 1))}">Download the notebook</a>']
    repository = app.config.html_theme_options.get("repository_url")
    if repository:
        install = f'if not find_spec("graphveil"):\n    %pip install -q git+{repository}'
        notebook.cells.insert(0, new_code_cell(f"from importlib.util import find_spec\n\n{install}"))
    if repository and repository.startswith("https://github.com/"):
        project = repository.removeprefix("https://github.com/")
        colab = f"https://colab.research.google.com/github/{project}/blob/{PAGES_BRANCH}/{address}"
        links.append(f'<a href="{escape(colab)}">Open in Colab</a>')
    file = Path(app.outdir) / address
    file.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, file)
    line = f'<p class="gv-offer">{" · ".join(links)}</p>'
    context["body"] = context["body"].replace("</h1>", f"</h1>{line}", 1)


def with_values(source: str, values: dict[str, Any]) -> str:
    """A parameters cell with other values. Its comments stay, and new names follow at the end.

    >>> with_values("mu = [0.1]  # Mixing", {"mu": 0.3, "n": 600})
    'mu = 0.3  # Mixing\\nn = 600'
    """
    lines = source.splitlines()
    unplaced = {name: f"{name} = {PythonTranslator.translate(value)}" for name, value in values.items()}
    for statement in reversed(ast.parse(source).body):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], end_lineno=int(last)) if name in unplaced:
                comment = lines[last - 1].encode()[statement.end_col_offset :].decode()  # Offsets count bytes.
                lines[statement.lineno - 1 : last] = [unplaced.pop(name) + comment]
    return "\n".join([*lines, *unplaced.values()])


def _with_parameters(app: Sphinx, page: str) -> NotebookNode:
    """The notebook with its parameters in one cell: those that papermill ran it with, or else the profile's."""
    notebook = nbformat.read(app.env.doc2path(page), 4)
    for cell in _tagged(notebook, "injected-parameters"):
        notebook.cells.remove(cell)
    if _has_run(notebook):
        values = notebook.metadata.papermill.get("parameters", {})
    else:
        values = app.config.graphveil_inputs["parameters"].get(page, {})
    cells = _tagged(notebook, "parameters")
    if cells:
        cells[0].source = with_values(cells[0].source, values)
    elif values:
        raise ExtensionError(f"{page}.ipynb is given parameters, but has no cell with the tag 'parameters'")
    return notebook


def _for_the_build(app: Sphinx, page: str) -> NotebookNode:
    notebook = _with_parameters(app, page)
    if _has_run(notebook):
        notebook.metadata.mystnb = {"execution_mode": "off"}
        return notebook
    # A page opens on the recorded run, unless the reader has asked for other values than the chapter's own.
    inputs = app.config.graphveil_inputs
    unchanged = _parameters_code(notebook) == _parameters_code(nbformat.read(app.env.doc2path(page), 4))
    opens_on = "recorded" if unchanged or os.environ.get("PROFILE") == "smoke" else "own"
    # The execution cache compares code cells and nothing else, so this one changes with all other inputs.
    stamp = json.dumps([inputs["code"], inputs["data"]])
    hidden = new_code_cell(f"# {stamp}\n%env GRAPHVEIL_OPENS_ON={opens_on}", metadata={"tags": ["remove-cell"]})
    notebook.cells.insert(0, hidden)
    return notebook


def _tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def _parameters_code(notebook: NotebookNode) -> list[str]:
    """The parameters cell without its comments and layout."""
    return [ast.unparse(ast.parse(cell.source)) for cell in _tagged(notebook, "parameters")]


def _is_notebook(app: Sphinx, page: str) -> bool:
    return page in app.env.found_docs and str(app.env.doc2path(page)).endswith(".ipynb")


def _has_run(notebook: NotebookNode) -> bool:
    return bool(notebook.metadata.get("papermill", {}).get("end_time"))


def _cached(cache: Any, notebook: NotebookNode) -> bool:
    try:
        cache.match_cache_notebook(notebook)
    except KeyError:
        return False
    return True
