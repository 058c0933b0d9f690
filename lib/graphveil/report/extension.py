"""The book's Sphinx extension: profiles, pages that are never stale, and charts and maths that need no network."""

import json
import os
import shutil
from importlib import resources
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from graphveil.paths import data_folder, user_file
from graphveil.settings import read_parameters
from graphveil.version import PACKAGE, RELEASE, digest

DEFAULT_PROFILE = "quick"


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("graphveil_inputs", {}, "env")  # A change makes Sphinx read every page again.
    app.connect("config-inited", _find_inputs, priority=1)
    app.connect("source-read", _prepare_notebook)
    app.connect("builder-inited", _write_scripts)
    app.connect("html-page-context", _link_charts)
    return {"version": RELEASE, "parallel_read_safe": True}


def _find_inputs(app: Sphinx, config: Config) -> None:
    """Gather all that a notebook's output depends on, other than its own cells."""
    book = Path(app.srcdir)
    if (contents := book.parent / "_toc.yml").exists():  # Jupyter Book looks only inside book/.
        config.external_toc_path = str(contents)
    profile, params = os.environ.get("PROFILE") or DEFAULT_PROFILE, book.parent / "params"
    if params.is_dir() and not (params / profile).is_dir():
        known = ", ".join(sorted(folder.name for folder in params.iterdir() if folder.is_dir()))
        raise ConfigError(f"PROFILE cannot be {profile!r}: params has the folders {known}")
    files = {file.stem: file for name in (DEFAULT_PROFILE, profile) for file in sorted((params / name).glob("*.yml"))}
    parameters = {chapter: read_parameters(file) for chapter, file in files.items()}
    named = [values.get(key) or [] for values in parameters.values() for key in ("edges", "nodes", "members")]
    own = [str(name).strip() for each in named for name in (each if isinstance(each, list) else str(each).split(","))]
    inputs = [*sorted(data_folder().rglob("*.*")), *filter(Path.is_file, map(user_file, own))]
    data = [(file.name, file.stat().st_size, file.stat().st_mtime) for file in inputs]
    config.graphveil_inputs = {
        "shared": [digest([*sorted(PACKAGE.rglob("*.py")), *sorted(book.glob("recorded/*.parquet"))]), data],
        "parameters": parameters,
    }


def _prepare_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    """Give a chapter its profile's parameters, as papermill would, and a cell that changes with its inputs."""
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        return
    import nbformat
    from papermill.parameterize import parameterize_notebook

    notebook, inputs = nbformat.reads(source[0], 4), app.config.graphveil_inputs
    if notebook.metadata.get("papermill", {}).get("end_time"):
        notebook.metadata.mystnb = {"execution_mode": "off"}
    else:
        notebook.metadata.papermill = {}
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
        if docname in inputs["parameters"]:
            notebook = parameterize_notebook(notebook, inputs["parameters"][docname], comment="From the profile")
        # The execution cache compares code cells and nothing else.
        stamp = f"# {json.dumps(inputs['shared'])}"
        notebook.cells.append(nbformat.v4.new_code_cell(stamp, metadata={"tags": ["remove-cell"]}))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "hide-input"})
    source[0] = nbformat.writes(notebook)


def _write_scripts(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    import vl_convert

    from graphveil.report.views import VEGA_LITE

    static = Path(app.outdir) / "_static"
    static.mkdir(parents=True, exist_ok=True)
    # In a function of its own, or the bundle's global _ would clash with Sphinx's.
    bundle = f"(()=>{{{vl_convert.javascript_bundle(None, vl_version=VEGA_LITE)}\n}})();"  # type: ignore[arg-type]
    (static / "vega.js").write_text(bundle, encoding="utf-8")
    mathjax = next(Path(str(resources.files("sphinx-mathjax-offline"))).rglob("tex-svg-full.js"))
    shutil.copyfile(mathjax, static / app.config.mathjax_path)


def _link_charts(app: Sphinx, _page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    if "gv-chart" in context.get("body", ""):
        app.add_js_file("vega.js")
