"""What the notebooks share: parameters, the run that a page describes, checked prose and the charts' theme."""

import ast
import re

import altair as alt
import nbformat
import pandas as pd
import pytest
import vl_convert
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from projects import ROOT

from graphveil.report import marks, theme
from graphveil.report.notebook import Runs, checked, parameters, sweep_plan
from graphveil.studies.plan import Plan


@pytest.fixture
def kernel():
    """Runs a cell, as Jupyter would."""
    shell = InteractiveShell.instance(enable_html_pager=False)
    yield lambda cell: shell.run_cell(cell, store_history=True).raise_error()
    shell.reset()
    InteractiveShell.clear_instance()


def test_parameters_follow_a_live_kernel(kernel):
    kernel("# Parameters: ours\nmu = [0.1]\nrepeats = 1")
    kernel("import math\nscratch = 3")
    assert (parameters(Plan).mu, parameters(Plan).seed) == ([0.1], 0)
    kernel("# Parameters: ours\nmu = [0.2]\nrepeats = 1\ngraph_seed = 4")
    kernel("seed = 5")
    assert (parameters(Plan).mu, parameters(Plan).graph_seed, parameters(Plan).seed) == ([0.2], 4, 5)


def test_a_misspelled_parameter_is_an_error_until_it_is_mended(kernel):
    kernel("# Parameters: ours\nrepeats = 1")
    kernel("# Parameters\nrepeets = 2")
    with pytest.raises(ValueError, match=r"unknown parameter repeets \(did you mean repeats\?\)"):
        parameters(Plan)
    kernel("# Parameters\nrepeats = 2\nPAPERMILL_INPUT_PATH = 'in.ipynb'")
    assert parameters(Plan).repeats == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("methods = ['dice']", "needs dice and fcom_dice"),
        ("budgets = [0]", "needs one above 0"),
        ("networks = ['karate']", "use real_networks"),
        ("detectors = ['dmon', 'leiden']", "follows one detector"),
    ],
)
def test_a_chapter_refuses_what_it_cannot_show(kernel, line, message):
    kernel(f"# Parameters\n{line}")
    with pytest.raises(ValueError, match=message):
        sweep_plan(needs=["dice", "fcom_dice"])


@pytest.mark.parametrize("chapter", ["dice_study", "hidability", "fcom_dice", "real_networks", "replication"])
def test_no_variable_of_a_chapter_is_taken_for_a_parameter_on_a_second_run(chapter):
    for cell in nbformat.read(ROOT / f"book/{chapter}.ipynb", 4).cells:
        if cell.cell_type == "code" and not cell.source.startswith("# Parameters"):
            statements = [node for node in ast.parse(cell.source).body if isinstance(node, ast.Assign | ast.For)]
            targets = [getattr(node, "target", None) or node.targets[0] for node in statements]
            names = {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
            assert not names & set(Plan.model_fields)


def test_a_false_conclusion_fails_the_book_and_is_left_out_of_a_readers_run(monkeypatch):
    monkeypatch.delenv("GRAPHVEIL_OPENS_ON", raising=False)
    assert (checked("It rises.", holds=True), checked("It rises.", holds=False)) == ("It rises.", "")
    monkeypatch.setenv("GRAPHVEIL_OPENS_ON", "recorded")
    assert checked("It rises.", holds=True) == "It rises."
    with pytest.raises(AssertionError, match="no longer supports this: It rises"):
        checked("It rises.", holds=False)


@pytest.mark.parametrize(("opens_on", "order", "rows"), [("recorded", "recorded own", 2), ("", "own recorded", 1)])
def test_a_page_opens_on_the_run_that_it_describes(kernel, monkeypatch, opens_on, order, rows):
    monkeypatch.setenv("GRAPHVEIL_OPENS_ON", opens_on)
    runs = Runs.of(pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [1, 2]}))
    with capture_output() as captured:
        runs.show(pd.DataFrame.copy)
    first, second = order.split()
    assert re.findall(r'data-run="(\w+)"( hidden)?', captured.outputs[0].data["text/html"]) == [
        (first, ""),
        (second, " hidden"),
    ]
    assert len(runs.described) == runs.trials == rows


def drawn(chart):
    return vl_convert.vegalite_to_svg(theme.styled(chart))


def estimates(**columns):
    return pd.DataFrame(columns).assign(low=lambda rows: rows["value"] - 0.1, high=lambda rows: rows["value"] + 0.1)


@pytest.mark.parametrize("methods", [["dice", "fcom_dice"], ["mine", "fcom_dice"]])
def test_a_method_keeps_its_colour_and_name_in_any_company(methods):
    table = estimates(method=methods, mu=0.3, budget=1.0, value=[0.2, 0.4])
    chart = marks.curves(alt.Chart(table).encode(x="budget", y="value", color="method")).facet("mu")
    svg = drawn(chart)
    assert re.search(rf'FCom-DICE[^>]*fill="{theme.METHOD_COLOURS["fcom_dice"]}"', svg)
    assert ">FCom-DICE<" in svg
    assert ">μ = 0.3<" in svg
    assert len(set(theme.METHOD_COLOURS.values())) == len(theme.METHOD_COLOURS)


def test_a_signed_heatmap_has_a_key_and_is_white_at_zero():
    table = estimates(score="m2", mu=[0.1, 0.2, 0.3], sigma_c=float("nan"), value=[-0.1, 0, 0.5])
    svg = drawn(marks.heatmaps(alt.Chart(table).encode(x="mu:O", y="sigma_c:O"), "Lead", signed=True))
    cells = re.findall(r'"rect mark"[^>]*fill="rgb\((\d+), (\d+), (\d+)\)"', svg)
    loss, zero, gain = ([int(part) for part in cell] for cell in cells)
    assert loss[0] > loss[2]
    assert zero == [255, 255, 255]
    assert gain[2] > gain[0]
    assert ">Lead<" in svg
    assert svg.count(">original<") == 1
