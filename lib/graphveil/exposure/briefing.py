"""What the adversary who knows the method is told, as far as it can be read off the edits."""

from numbers import Integral

import numpy as np

from graphveil.edits import Edits
from graphveil.exposure.findings import Nodes
from graphveil.exposure.simulation import Recipe
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.hiding.method import Method

BUILT_IN = ("dice", "fcom_dice", "disperse", "safeness", "modularity", "redraw", "omit")  # The rest are variants.
USUAL_BUDGET, USUAL_DECOYS = 1.0, 3


def is_erased(graph: Graph, members: Nodes, edits: Edits) -> bool:
    """Whether the members lost most of their ties to outsiders. A method with a budget cuts none of those."""
    return 2 * _ties(edits.removed, members) > _ties(graph.edges, members)


def _ties(pairs: np.ndarray, members: Nodes) -> int:
    return int((np.isin(pairs, members).sum(axis=1) == 1).sum())


def suspected_methods(graph: Graph, members: Nodes, edits: Edits) -> list[Method]:
    """The built-in methods that could have made these edits. A group with no tie to the outside rules none out."""
    erased = is_erased(graph, members, edits)
    methods = [METHODS[name] for name in BUILT_IN]
    if _ties(graph.edges, members):
        methods = [method for method in methods if method.budgeted != erased]
    return [method for method in methods if graph.features is not None or "features" not in method.needs]


def recipe_of(
    graph: Graph, members: Nodes, edits: Edits, method: Method, budget: float | None, decoys: int | None
) -> Recipe:
    """``budget`` and ``decoys`` are what the user says, if anything."""
    if budget is not None and not 0 <= budget < np.inf:
        raise ValueError(f"budget must be a number from 0 up, not {budget!r}")
    if decoys is not None and (not isinstance(decoys, Integral) or decoys < 0):
        raise ValueError(f"decoys must be a whole number from 0 up, not {decoys!r}")
    are_known = bool(len(edits) or len(edits.nodes))
    if budget is None:
        inside = np.isin(graph.edges, members).all(axis=1).sum()
        budget = len(edits) / inside if len(edits) and inside else USUAL_BUDGET
    if decoys is None:
        decoys = round(len(erased_nodes(graph, members, edits)) / len(members)) - 1 if are_known else USUAL_DECOYS
    changes_rows = bool(len(edits.nodes)) if are_known else graph.features is not None
    return Recipe(len(members), float(budget), 0 if method.budgeted else int(decoys), changes_rows)


def erased_nodes(graph: Graph, members: Nodes, edits: Edits) -> Nodes:
    """The members and, about, their decoys: of each other flip, the end that had more of its edges changed."""
    flips = np.bincount(edits.pairs.ravel(), minlength=graph.n_nodes)
    gained = np.bincount(edits.added.ravel(), minlength=graph.n_nodes)
    changed = flips / (graph.degrees + gained + 1)  # The 1 lets a hub come before its leaves.
    unexplained = edits.pairs[~np.isin(edits.pairs, members).any(axis=1)]
    ends = np.take_along_axis(unexplained, changed[unexplained].argmax(axis=1)[:, None], axis=1)
    return np.union1d(members, ends)
