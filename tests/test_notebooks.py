"""Chapters under papermill, and the rules by which a build runs a notebook again."""

import shutil

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell
from projects import CHAPTERS, ROOT, copy_project, run

from graphveil.version import PACKAGE


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return copy_project(tmp_path_factory.mktemp("project"))


def papermill(project, chapter, *options, **how):
    return run(
        project, "papermill", f"book/{chapter}.ipynb", "out.ipynb", "-f", f"params/smoke/{chapter}.yml", *options, **how
    )


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_holds_no_outputs_and_defaults_to_the_quick_profile(chapter):
    cells = [cell for cell in nbformat.read(ROOT / f"book/{chapter}.ipynb", 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    (parameters,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    exec(parameters.source, {}, defaults := {})
    profiles = {file.parent.name: yaml.safe_load(file.read_text()) for file in ROOT.glob(f"params/*/{chapter}.yml")}
    assert profiles["quick"].items() <= defaults.items()
    assert set(profiles["smoke"]) >= set(profiles["quick"]) <= set(profiles["paper"])  # No quick value leaks.


def test_a_chapter_runs_off_the_grid_with_single_values_and_renders(project):
    values = {"mu": "0.25", "sigma_c": "0.3", "min_community": "20", "budgets": "0.33", "p": "0.6", "n_targets": "1"}
    papermill(project, "dice_study", *(word for pair in values.items() for word in ("-p", *pair)))
    shutil.rmtree(project / "results")
    run(project, "graphveil", "render", "out.ipynb")
    page = (project / "out_html/index.html").read_text()
    assert "This build: 2 trials" in page
    assert "(budget 0.33)" in page
    assert not (project / "results").exists()
    assert "holds other files" in run(project, "graphveil", "render", "out.ipynb", "--out", "book", succeeds=False)


@pytest.mark.data
def test_the_real_networks_chapter_uses_the_papers_when_it_has_them(project):
    from graphveil.paths import data_folder

    papermill(project, "real_networks", GRAPHVEIL_DATA=str(data_folder()))
    assert "This build uses Wiki, Facebook and Bitcoin" in (project / "out.ipynb").read_text()


def test_a_misspelled_parameter_stops_the_run(project):
    assert "unknown parameter repeets (did you mean repeats?)" in papermill(
        project, "fcom_dice", "-p", "repeets", "2", succeeds=False
    )
    assert "did not finish" in run(project, "graphveil", "render", "out.ipynb", succeeds=False)


def test_no_edit_leaves_a_stale_page_and_a_failed_cell_fails_the_build(tmp_path):
    project = copy_project(tmp_path)
    shutil.copytree(PACKAGE, project / "lib/graphveil", ignore=shutil.ignore_patterns("__pycache__"))
    (project / "_toc.yml").write_text("root: tiny")
    notebook = nbformat.read(project / "book/dice_study.ipynb", 4)
    notebook.cells = [
        new_markdown_cell("# Tiny"),
        new_code_cell("divisor = 1", metadata={"tags": ["parameters"]}),
        new_code_cell("from graphveil.tiny import NUMBER\nprint('quotient', NUMBER // divisor)"),
    ]
    nbformat.write(notebook, project / "book/tiny.ipynb")

    def build(number, divisor, **how):
        (project / "lib/graphveil/tiny.py").write_text(f"NUMBER = {number}")
        (project / "params/quick/tiny.yml").write_text(f"divisor: {divisor}")
        log = run(project, "jupyter-book", "build", "book", PYTHONPATH=str(project / "lib"), **how)
        return log, (project / "_build/html/tiny.html").read_text()

    assert "quotient 6" in build(12, 2)[1]
    assert "Executing" not in build(12, 2)[0]
    assert "quotient 4" in build(12, 3)[1]
    assert "quotient 40" in build(120, 3)[1]
    assert "ZeroDivisionError" in build(120, 0, succeeds=False)[0]
    assert "PROFILE cannot be 'papr'" in build(120, 3, succeeds=False, PROFILE="papr")[0]
