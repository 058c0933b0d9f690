"""Chapters under papermill, and the rules by which a build runs a notebook again."""

import shutil

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from papermill.translators import PythonTranslator
from projects import CHAPTERS, ROOT, copy_project, dead_links, run

from graphveil.version import PACKAGE


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return copy_project(tmp_path_factory.mktemp("project"))


def papermill(project, chapter, *options, **how):
    return run(
        project, "papermill", f"book/{chapter}.ipynb", "out.ipynb", "-f", f"params/smoke/{chapter}.yml", *options, **how
    )


def outputs(project):
    """The prose and figures of the last run."""
    cells = nbformat.read(project / "out.ipynb", 4).cells
    return " ".join(str(cell.outputs if cell.cell_type == "code" else cell.source) for cell in cells)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_holds_no_outputs_and_defaults_to_the_quick_profile(chapter):
    cells = [cell for cell in nbformat.read(ROOT / f"book/{chapter}.ipynb", 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    (parameters,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    exec(parameters.source, {}, defaults := {})
    profiles = {file.parent.name: yaml.safe_load(file.read_text()) for file in ROOT.glob(f"params/*/{chapter}.yml")}
    assert profiles["quick"].items() <= defaults.items()
    assert set(profiles["smoke"]) >= set(profiles["quick"]) <= set(profiles["paper"])  # No quick value leaks.
    known = {parameter.name for parameter in PythonTranslator.inspect(parameters)}  # Papermill warns of any other.
    assert {name for values in profiles.values() for name in values} <= known


def test_a_chapter_runs_off_the_grid_with_single_values_and_renders(project):
    values = {"mu": "0.25", "sigma_c": "0.3", "min_community": "20", "budgets": "0.33", "p": "0.6", "n_targets": "1"}
    papermill(project, "dice_study", *(word for pair in values.items() for word in ("-p", *pair)))
    shutil.rmtree(project / "results")
    run(project, "graphveil", "render", "out.ipynb")
    page = BeautifulSoup((project / "out_html/index.html").read_bytes(), "html.parser")
    assert page.select_one(".gv-view:not([hidden]) .gv-label").text == "This run: 2 trials"
    assert "at budget 0.33" in page.text
    assert page.text.count("mu = ") == 1
    assert "mu = 0.25  # Mixing" in page.text
    assert not dead_links(project / "out_html")
    assert not (project / "results").exists()
    assert "holds other files" in run(project, "graphveil", "render", "out.ipynb", "--out", "book", succeeds=False)


def test_the_real_networks_chapter_runs_without_a_download(project):
    papermill(project, "real_networks")
    assert "Karate club" in outputs(project)


def test_the_page_of_a_users_network_speaks_of_that_network(project):
    cliques = [(u, v) for u in range(12) for v in range(u) if u // 4 == v // 4 or u == v + 1]
    (project / "ties.csv").write_text("source,target\n" + "".join(f"n{u},n{v}\n" for u, v in cliques))
    (project / "people.csv").write_text("id,2020\n" + "".join(f"n{u},team{u // 4}\n" for u in range(12)))
    log = papermill(
        project, "own_network", "-p", "edges", "ties.csv", "-p", "nodes", "people.csv", "-p", "column", "2020"
    )
    assert "unknown parameter" not in log
    assert "Its 3 communities come from the column 2020" in outputs(project)
    assert "Misérables" not in outputs(project)


def test_a_misspelled_parameter_stops_the_run(project):
    assert "unknown parameter repeets (did you mean repeats?)" in papermill(
        project, "fcom_dice", "-p", "repeets", "2", succeeds=False
    )
    assert "did not finish" in run(project, "graphveil", "render", "out.ipynb", succeeds=False)


def test_no_edit_leaves_a_stale_page_and_a_failed_cell_fails_the_build(tmp_path):
    project = copy_project(tmp_path)
    shutil.copytree(PACKAGE, project / "lib/graphveil", ignore=shutil.ignore_patterns("__pycache__"))
    (project / "_toc.yml").write_text("format: jb-book\nroot: tiny\nchapters: [{file: other}]")
    settings = project / "_config.yml"
    settings.write_text(settings.read_text().replace('url: ""', 'url: "https://github.com/owner/name.git"'))
    notebook = nbformat.read(project / "book/dice_study.ipynb", 4)
    notebook.cells = [
        new_markdown_cell("# Tiny"),
        new_code_cell("divisor = 2", metadata={"tags": ["parameters"]}),
        new_code_cell("import os\nprint('opens on', os.environ['GRAPHVEIL_OPENS_ON'])"),
        new_code_cell("from graphveil.tiny import NUMBER\nprint('quotient', NUMBER // divisor)"),
    ]
    for name in ("tiny", "other"):  # Two, so that they run side by side.
        nbformat.write(notebook, project / f"book/{name}.ipynb")

    def build(number, divisor, **how):
        (project / "lib/graphveil/tiny.py").write_text(f"NUMBER = {number}")
        (project / "params/quick/tiny.yml").write_text(f"divisor: {divisor}")
        log = run(project, "jupyter-book", "build", "book", PYTHONPATH=str(project / "lib"), **how)
        return log, (project / "_build/html/tiny.html").read_text()

    log, page = build(12, 2)
    assert "Executed other" in log
    assert "Executing" not in log  # MyST-NB found both in the cache.
    assert "quotient 6" in page
    assert "opens on recorded" in page
    assert "https://github.com/owner/name/blob/main/book/tiny.ipynb" in page
    assert "colab.research.google.com/github/owner/name/blob/gh-pages/notebooks/tiny.ipynb" in page
    offered = nbformat.read(project / "_build/html/notebooks/tiny.ipynb", 4)
    assert offered.cells[0].source.endswith("%pip install -q git+https://github.com/owner/name")

    vega = project / "_build/html/_static/vega.js"
    bundle, written = vega.read_bytes(), vega.stat().st_mtime_ns
    assert "Execut" not in build(12, 2)[0].partition("updating environment")[2]
    assert vega.stat().st_mtime_ns == written
    vega.write_bytes(bundle.replace(b", altair ", b", altair 0"))  # As another version left it.
    log, page = build(12, 3)
    assert b", altair 0" not in vega.read_bytes()
    assert "quotient 4" in page
    assert "opens on own" in page
    assert "quotient 40" in build(120, 3)[1]
    assert "ZeroDivisionError" in build(121, 0, succeeds=False)[0]
    assert "PROFILE cannot be 'papr'" in build(120, 3, succeeds=False, PROFILE="papr")[0]
