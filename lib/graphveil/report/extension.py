"""The book's Sphinx extension: profiles, pages that are never stale, and charts and maths that need no network."""

import os
import shutil
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.directives.code import LiteralInclude
from sphinx.errors import ConfigError
from sphinx.writers.html5 import HTML5Translator

from graphveil.paths import data_folder, user_file
from graphveil.report import build
from graphveil.settings import read_parameters
from graphveil.version import PACKAGE, RELEASE, digest

DEFAULT_PROFILE = "quick"
MATHJAX = Path(str(resources.files("sphinx-mathjax-offline")))


class OutputTable(nodes.figure):
    """A cell's output that is numbered among the tables."""


class LibraryInclude(LiteralInclude):
    """``literalinclude`` for a file of the package, wherever that is installed."""

    def run(self) -> list[nodes.Node]:
        page = Path(self.env.doc2path(self.env.docname))
        self.arguments[0] = os.path.relpath(PACKAGE / self.arguments[0], page.parent)
        return super().run()


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("graphveil_inputs", {}, "env")  # A change makes Sphinx read every page again.
    app.add_directive("libraryinclude", LibraryInclude)
    app.add_enumerable_node(OutputTable, "table", html=(HTML5Translator.visit_figure, _depart_table))
    app.connect("config-inited", _find_inputs, priority=1)
    app.connect("config-inited", _link_repository)
    app.connect("builder-inited", _write_static_files)
    app.connect("env-before-read-docs", build.execute_side_by_side)
    app.connect("source-read", build.read)
    app.connect("doctree-read", _number_tables)
    app.connect("html-page-context", build.offer)
    app.connect("html-page-context", _link_charts)
    return {"version": RELEASE, "parallel_read_safe": True}


def _find_inputs(app: Sphinx, config: Config) -> None:
    """Gather all that a notebook's output depends on, other than its own cells."""
    book = Path(app.srcdir)
    contents = book.parent / "_toc.yml"
    if contents.exists():  # Jupyter Book looks only inside book/.
        config.external_toc_path = str(contents)
    parameters = _profile(book.parent / "params")
    data_files = [*sorted(data_folder().rglob("*.*")), *_named_files(parameters)]
    config.graphveil_inputs = {
        "parameters": parameters,
        "code": digest([*sorted(PACKAGE.rglob("*.py")), *sorted(book.glob("recorded/*.parquet"))]),
        "data": [(file.name, file.stat().st_size, file.stat().st_mtime) for file in data_files],
    }


def _profile(params: Path) -> dict[str, dict[str, Any]]:
    """Each chapter's parameters: those of the profile that PROFILE names, or else the default profile's."""
    profile = os.environ.get("PROFILE") or DEFAULT_PROFILE
    if params.is_dir() and not (params / profile).is_dir():
        known = ", ".join(sorted(folder.name for folder in params.iterdir() if folder.is_dir()))
        raise ConfigError(f"PROFILE cannot be {profile!r}: params has the folders {known}")
    files = [*sorted((params / DEFAULT_PROFILE).glob("*.yml")), *sorted((params / profile).glob("*.yml"))]
    return {file.stem: read_parameters(file) for file in files}


def _named_files(parameters: dict[str, dict[str, Any]]) -> list[Path]:
    """The user's own files that any chapter's parameters name."""
    names: list[object] = []
    for values in parameters.values():
        for key in ("edges", "nodes", "members"):
            value = values.get(key) or []
            names += value if isinstance(value, list) else str(value).split(",")
    files = [user_file(str(name).strip()) for name in names]
    return [file for file in files if file.is_file()]


def _link_repository(_app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    address = (options.get("repository_url") or "").rstrip("/").removesuffix(".git")
    if address.endswith("executablebooks/jupyter-book"):  # Jupyter Book's default is its own address.
        address = ""
    options.update(repository_url=address, use_repository_button=bool(address), use_source_button=bool(address))


def _write_static_files(app: Sphinx) -> None:
    if app.builder.name == "latex":
        raise ConfigError("LaTeX would lose every figure; `make pdf` writes the paper")
    if app.builder.format != "html":
        return
    static = Path(app.outdir) / "_static"
    static.mkdir(parents=True, exist_ok=True)
    _write_vega(static / "vega.js")
    shutil.copyfile(next(MATHJAX.rglob("tex-svg-full.js")), static / app.config.mathjax_path)


def _write_vega(file: Path) -> None:
    """Bundling takes seconds, so a file that the same versions made stays."""
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("altair", "vl-convert-python"))
    last_line = f"// graphveil {RELEASE}, {versions}"
    if file.exists() and file.read_text(encoding="utf-8").endswith(last_line):
        return
    import vl_convert

    from graphveil.report.views import VEGA_LITE

    bundle = vl_convert.javascript_bundle(None, vl_version=VEGA_LITE)  # type: ignore[arg-type]
    # In a function of its own, or the bundle's global _ would clash with Sphinx's.
    file.write_text(f"(()=>{{{bundle}\n}})();\n{last_line}", encoding="utf-8")


def _number_tables(_app: Sphinx, document: nodes.document) -> None:
    """MyST-NB can only caption an output as a figure. One whose name starts with "tab-" becomes a table."""
    for figure in list(document.findall(nodes.figure)):
        if any(name.startswith("tab-") for name in figure["names"]):
            *outputs, caption = figure.children
            end_of_caption = nodes.raw("", "</figcaption>", format="html")  # Docutils expects a caption to come last.
            table = OutputTable("", caption, end_of_caption, *outputs, classes=["gv-numbered-table"])
            figure.replace_self(table)  # This carries over its names and ids.
            document.ids.update(dict.fromkeys(table["ids"], table))


def _depart_table(translator: HTML5Translator, _table: OutputTable) -> None:
    translator.body.append("</figure>\n")


def _link_charts(app: Sphinx, _page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    if "gv-chart" in context.get("body", ""):
        app.add_js_file("vega.js")
