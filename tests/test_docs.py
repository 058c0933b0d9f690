"""The examples in docstrings and in the guide run, and the guide's tables match the code."""

import doctest
import importlib
import re
import shlex
from functools import partial
from pathlib import Path

import pytest
import typer
from projects import ROOT

import graphveil as gv
from graphveil import cli
from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
from graphveil.studies.plan import Plan
from graphveil.studies.poster.plan import StealthPlan
from graphveil.version import PACKAGE

WITH_EXAMPLES = [file.relative_to(PACKAGE.parent) for file in PACKAGE.rglob("*.py") if ">>> " in file.read_text()]


@pytest.mark.parametrize("module", sorted(".".join(file.with_suffix("").parts) for file in WITH_EXAMPLES))
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert failed == 0 < attempted


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"book/guide/{page}.md" for page in ("library", "extending", "stealth", "exposure", "files"))],
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for registry in (METHODS, DETECTORS):  # So that the guide's own additions are removed afterwards.
        monkeypatch.setattr(registry, "data", dict(registry))
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)), {"__name__": __name__})
    assert capsys.readouterr().out


def test_the_guide_lists_every_parameter_and_public_name():
    parameters, api = ((ROOT / f"book/guide/{page}.md").read_text() for page in ("parameters", "api"))
    assert not [
        name
        for name in (*Plan.model_fields, *gv.DMoN.model_fields, *METHODS, *DETECTORS)
        if f"`{name}`" not in parameters
    ]
    assert not [
        name for name in StealthPlan.model_fields if f"`{name}`" not in (ROOT / "book/guide/stealth.md").read_text()
    ]
    assert not [name for name in gv.__all__ if f"graphveil.{name}" not in api]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_tutorial_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(bash|python)\n(.*?)```", (ROOT / "book/guide/tutorial.md").read_text(), re.S)
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for program, *words in (shlex.split(line, comments=True) for line in block.splitlines()):
            {"cd": lambda words: monkeypatch.chdir(*words), "graphveil": partial(cli.app, standalone_mode=False)}[
                program
            ](words)
    assert "Do not publish as it is: the group is exposed" in capsys.readouterr().out
    assert Path("restored/edges.csv").read_bytes() == (ROOT / "book/example/edges.csv").read_bytes()


def test_the_guide_lists_every_option_of_conceal_and_audit():
    page, commands = (ROOT / "book/guide/concealing.md").read_text(), typer.main.get_command(cli.app).commands
    options = {each.opts[0] for name in ("conceal", "audit") for each in commands[name].params[1:]}
    assert not [option for option in options if f"`{option}" not in page]
