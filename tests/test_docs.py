"""The examples in docstrings and in the guide run, and the guide's tables match the code."""

import doctest
import importlib
import re

import pytest
from projects import ROOT

import graphveil as gv
from graphveil.hiding import METHODS
from graphveil.stealth.plan import StealthPlan
from graphveil.study.plan import Plan
from graphveil.version import PACKAGE

WITH_EXAMPLES = [file.relative_to(PACKAGE.parent) for file in PACKAGE.rglob("*.py") if ">>> " in file.read_text()]


@pytest.mark.parametrize("module", sorted(".".join(file.with_suffix("").parts) for file in WITH_EXAMPLES))
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert failed == 0 < attempted


@pytest.mark.parametrize(
    "page", ["README.md", "book/guide/library.md", "book/guide/stealth.md", "book/guide/exposure.md"]
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(METHODS, "cut_only", None)  # So that the guide's own method is removed afterwards.
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)), {"__name__": __name__})
    assert capsys.readouterr().out


def test_the_guide_lists_every_parameter_and_public_name():
    parameters, api = ((ROOT / f"book/guide/{page}.md").read_text() for page in ("parameters", "api"))
    assert not [name for name in (*Plan.model_fields, *gv.DMoN.model_fields, *METHODS) if f"`{name}`" not in parameters]
    assert not [
        name for name in StealthPlan.model_fields if f"`{name}`" not in (ROOT / "book/guide/stealth.md").read_text()
    ]
    assert not [name for name in gv.__all__ if f"graphveil.{name}" not in api]
