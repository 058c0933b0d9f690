"""One contract for every detector, the budget of every method, and the hash of their source."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import graphveil as gv
from graphveil.detection import DETECTORS, TUNED_DMON
from graphveil.hiding import METHODS
from graphveil.sources import source_files, source_hash
from graphveil.studies.plan import Plan


def cliques(scale=1, count=4):
    """Cliques of ten, the first four of them bridged, with features that tell them apart."""
    n = 10 * count
    labels = np.arange(n) // 10
    edges = [(u, v) for u in range(n) for v in range(u) if labels[u] == labels[v]] + [(0, 10), (11, 20), (21, 30)]
    noise = np.random.default_rng(0).normal(0, 0.05, (n, count))
    return gv.Graph(edges, scale * (np.eye(count)[labels] + noise), labels)


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_finds_clear_cliques_and_agrees_with_its_batches(name):
    # At resolution 6, a clique with over a sixth of the edges rightly falls apart.
    graph, detector = cliques(count=8 if name == "leiden_finest" else 4), DETECTORS[name]
    assert max(gv.ecs(graph.communities, detector.fit_best(graph, 4, np.arange(6).reshape(2, 3)))) == 1
    edits = [gv.Edits(), gv.dice(graph, range(10), 1, seed=0), gv.fcom_dice(graph, range(10), 1, seed=0)]
    together = detector.fit_edited(graph, edits, 4, np.array([5, 6, 2**62]))
    for labels, each, seed in zip(together, edits, [5, 6, 2**62], strict=True):
        assert gv.ecs(labels, detector(graph.apply(each), 4, seed)) == 1


@pytest.mark.parametrize("detector", [TUNED_DMON, DETECTORS["smoothed_kmeans"]])
def test_prepared_features_have_no_units_and_need_not_exist(detector):
    for graph in (cliques(1000), cliques().with_features(None)):
        assert gv.ecs(graph.communities, detector.fit_best(graph, 4, np.arange(3)[None])[0]) == 1


def test_a_users_detector_never_sees_the_communities_and_its_answer_is_checked():
    def names(graph, k, seed):
        assert graph.communities is None
        return ["b"] * 30 + ["a"] * 10

    assert DETECTORS.resolve(names)(cliques(), 4, 0).tolist() == [1] * 30 + [0] * 10
    with pytest.raises(ValueError, match="a label, never NaN, for each of the 40 nodes"):
        DETECTORS.resolve(lambda graph, k, seed: [0, 1])(cliques(), 4, 0)


def test_a_method_that_exceeds_its_budget_is_an_error():
    def greedy(graph, target, budget=None, *, n_edits=None, p=0.5, seed=None):
        return gv.dice(graph, target, n_edits=10, seed=seed)

    assert len(METHODS.resolve(greedy)(cliques(), range(10), n_edits=10)) == 10
    with pytest.raises(ValueError, match="greedy changed 10 edges on a budget of 9"):
        METHODS.resolve(greedy)(cliques(), range(10), 0.2)
    assert len(gv.Method(greedy, budgeted=False)(cliques(), range(10), 0.2, p=1)) == 10


def test_edits_that_do_not_fit_the_graph_never_reach_a_detector():
    def again(graph, target, budget=None, *, n_edits=None, p=0.5, seed=None):
        return gv.Edits.of(graph.edges[:0], graph.edges[:n_edits])

    for function in (again, partial(again)):
        with pytest.raises(ValueError, match="the method again failed: the edits do not fit"):
            METHODS.resolve(function)(cliques(), range(10), n_edits=3)


def test_a_plan_takes_paths_and_does_not_take_a_model_for_a_list(tmp_path):
    plan = Plan(edges=tmp_path / "a.csv", nodes=[tmp_path / "b.csv"])
    assert (plan.edges, plan.nodes) == (str(tmp_path / "a.csv"), [str(tmp_path / "b.csv")])
    with pytest.raises(ValueError, match="must be a function, not MinCutPool"):
        Plan(detectors=gv.MinCutPool(4))


def test_names_modules_and_functions_all_resolve(monkeypatch):
    monkeypatch.setitem(METHODS, "mine", partial(gv.dice, p=1))
    assert (METHODS["mine"].name, METHODS["mine"].label) == ("mine", "mine")
    assert METHODS.resolve("DICE").label == "DICE"
    assert METHODS.resolve("graphveil:dice").function is gv.dice
    for choice, message in (("dize", "choose from dice"), ("graphveil:dize", "cannot be imported"), (3, "function")):
        with pytest.raises(ValueError, match=message):
            METHODS.resolve(choice)


def test_a_method_depends_on_what_it_imports_at_any_depth_and_not_on_other_methods():
    files = source_files(["graphveil.hiding.disperse.method"])
    assert {"hiding/disperse/hosts.py", "detection/classical.py", "graph.py"} <= set(files)
    assert not {"hiding/dice.py", "detection/dmon.py"} & set(files)
    assert "detection/__init__.py" in source_files(["graphveil.exposure.audit"])  # It holds the tuned settings.
    assert "detection/kmeans.py" not in source_files(["graphveil.studies.trials", "graphveil.detection.repair"])
    assert "detection/engine/cpu_kernels.py" in source_files(["graphveil.detection.gnn"])
    assert len({record.source_hash for record in (*METHODS.values(), *DETECTORS.values())}) == len(
        [*METHODS, *DETECTORS]
    )


CELL = """
import functools, types
import numpy as np
import graphveil as gv

helpers = types.ModuleType("helpers")
exec("def offset(): return 100", vars(helpers))
WEIGHTS = np.array([200])

@functools.cache
def cached(): return 300

class Model:
    _width = 400
    def forward(self): return {"a", "b", "c"}, super().__repr__(), 500

def unrelated(): return 900

@functools.wraps(gv.m2)
def mine(graph, k, seed=600):
    return [Model().forward() for _ in range(k)], cached(), WEIGHTS, helpers.offset(), gv.dice
"""


def hash_of(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return source_hash(namespace["mine"])


def test_a_users_function_changes_its_hash_with_all_that_it_uses_and_nothing_else():
    changed = {hash_of(CELL.replace(str(number), "7")) for number in range(100, 700, 100)}
    assert len(changed | {hash_of(CELL), hash_of(CELL.replace("gv.dice", "gv.m1"))}) == 8
    assert hash_of("\n\n" + CELL.replace("900", "7")) == hash_of(CELL)


def test_hashes_are_the_same_in_another_process_which_needs_no_torch():
    script = f"""{CELL}
import sys
from graphveil.detection import DETECTORS
from graphveil.hiding import METHODS
print(gv.Detector(mine).source_hash, DETECTORS["mincut"].source_hash, {{"torch", "sklearn"}} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [hash_of(CELL), DETECTORS["mincut"].source_hash, "set()"]
