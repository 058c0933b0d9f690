"""Training examples for the adversary who knows the method: it hides the release's own communities, and looks."""

import inspect
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.edits import Edits
from graphveil.exposure.evidence import Evidence
from graphveil.exposure.findings import Nodes, ranking
from graphveil.exposure.known_members import pagerank
from graphveil.exposure.observed import Observed
from graphveil.graph import Graph, nodes_by_label
from graphveil.hiding.group import group_of
from graphveil.hiding.method import Method

EDITED_WANTED = 1000  # Examples of edited nodes, as far as the limits on the number of groups allow.
FEWEST_GROUPS, MOST_GROUPS = 4, 18
UNEDITED_WANTED = 4000
# Groups that are hidden in one copy of the release disturb each other. So each has its own while the copies have at
# most this many nodes in all; and however large the graph, those in one copy hold at most this share of it.
COPIED_NODES, COPY_SHARE = 25_000, 0.1
SIZE_RATIO = 2.5  # A community stands for the group if it is at most this many times larger or smaller.


class Recipe(NamedTuple):
    """What the adversary is told about a release, besides the method."""

    size: int
    budget: float
    decoys: int
    changes_rows: bool


class Trial(NamedTuple):
    """A copy of the release in which the adversary has hidden groups, and the ``nodes`` of it to learn from."""

    evidence: Evidence
    nodes: Nodes
    is_edited: NDArray[np.bool_]


def simulate(observed: Observed, method: Method, recipe: Recipe, random: np.random.Generator) -> list[Trial]:
    """Empty if the method changes nothing on any of the release's communities."""
    graph = observed.graph
    edited_per_group = recipe.size * (1 + recipe.decoys)
    n_wanted = min(EDITED_WANTED, 2 * graph.n_nodes)  # A small graph soon has nothing new to teach.
    fewest = FEWEST_GROUPS // 2 if recipe.decoys else FEWEST_GROUPS  # Decoys bring their own variety.
    n_groups = int(np.clip(n_wanted / edited_per_group, fewest, MOST_GROUPS))
    affordable_copies = max(COPIED_NODES // graph.n_nodes, 1) if method.budgeted else 1
    room = COPY_SHARE * graph.n_nodes / edited_per_group
    groups_per_copy = int(np.clip(room, 1, math.ceil(n_groups / affordable_copies)))
    n_copies = math.ceil(n_groups / groups_per_copy)
    groups = itertools.cycle(_stand_in_groups(observed, recipe.size, n_groups, random))
    uses_rows = recipe.changes_rows or "features" in method.needs
    base = graph if uses_rows else graph.with_features(None)

    trials = []
    for _ in range(n_copies):
        chosen = list(itertools.islice(groups, groups_per_copy))
        if not method.budgeted:
            chosen = [_with_decoys(chosen, graph.n_nodes, recipe, method, random)]
        hidden = [(group, _hide(observed, base, group, method, recipe, random)) for group in chosen]
        hidden = [(group, edits) for group, edits in hidden if len(edits) or len(edits.nodes)]
        if hidden:
            edited = np.unique(np.concatenate([group for group, _ in hidden]))
            edits = _together([edits for _, edits in hidden], recipe.changes_rows)
            trials.append(_trial(graph, edits, edited, UNEDITED_WANTED // n_copies, random))
    return trials


def _stand_in_groups(observed: Observed, size: int, count: int, random: np.random.Generator) -> list[Nodes]:
    """Up to ``count`` of the release's communities, nearest in size first; or parts of larger ones."""
    clusters = itertools.chain.from_iterable(map(nodes_by_label, _partitions(observed, random)))
    communities = [nodes for nodes in clusters if len(nodes) >= min(size, 3)]
    communities.sort(key=lambda nodes: abs(math.log(len(nodes) / size)))
    used = np.zeros(observed.graph.n_nodes, bool)
    groups: list[Nodes] = []
    for nodes in communities:
        is_too_small = len(nodes) * SIZE_RATIO < size and len(groups) >= FEWEST_GROUPS
        if is_too_small or used[nodes].mean() > 0.5:
            continue
        if len(nodes) > SIZE_RATIO * size or len(nodes) == len(used):
            visits = pagerank(observed, random.choice(nodes, 1)) / np.maximum(observed.graph.degrees, 1)
            nodes = np.sort(nodes[ranking(visits[nodes])[:size]])
        used[nodes] = True
        groups.append(nodes)
        if len(groups) == count:
            break
    return groups or [np.sort(random.choice(len(used), size, replace=False))]


def _partitions(observed: Observed, random: np.random.Generator) -> Iterator[NDArray]:
    yield observed.communities
    yield observed.fine_communities
    if not observed.is_large:
        for resolution in (0.5, 2):
            yield leiden(observed.network, int(random.integers(2**31)), resolution)


def _takes_decoys(method: Method) -> bool:
    return "decoys" in inspect.signature(method.function).parameters


def _with_decoys(groups: list[Nodes], n: int, recipe: Recipe, method: Method, random: np.random.Generator) -> Nodes:
    """The groups as one, with decoys that the adversary picks itself so that it can label them."""
    members = np.unique(np.concatenate(groups))
    count = min(recipe.decoys * len(members), max(n // 2 - len(members), 0)) if _takes_decoys(method) else 0
    return np.union1d(members, random.choice(np.delete(np.arange(n), members), count, replace=False))


def _hide(
    observed: Observed, graph: Graph, group: Nodes, method: Method, recipe: Recipe, random: np.random.Generator
) -> Edits:
    if "communities" in method.needs:
        labels = observed.communities + 1
        labels[group] = 0
        graph = graph.with_communities(labels)
    options: dict = {"seed": int(random.integers(2**31))}
    if _takes_decoys(method):
        options["decoys"] = 0
    if recipe.budget <= 1:
        options["budget"] = recipe.budget
    else:
        options["n_edits"] = round(recipe.budget * len(group_of(graph, group).inside))
    try:
        return method(graph, group, **options)
    except ValueError:  # It does not apply to this group. If it applies to none, the adversary has failed.
        return Edits()


def _together(several: list[Edits], with_rows: bool) -> Edits:
    """Edits that were each made for the same graph, as one."""
    pairs = np.sort(np.concatenate([edits.pairs for edits in several]), axis=1)
    pairs, first = np.unique(pairs, axis=0, return_index=True)
    adds = np.concatenate([edits.adds for edits in several])[first]
    rewritten = [edits.rewritten for edits in several if len(edits.nodes)]
    if not with_rows or not rewritten:
        return Edits(pairs, adds)
    nodes, rows = map(np.concatenate, zip(*rewritten, strict=True))
    return Edits(pairs, adds, nodes, rows, np.zeros_like(nodes))


def _trial(graph: Graph, edits: Edits, edited: Nodes, n_unedited: int, random: np.random.Generator) -> Trial:
    """The edited nodes; as many of their old and new neighbours, who are the hardest to tell from them; and others."""
    neighbours = random.permutation(np.setdiff1d(edits.pairs, edited))[: len(edited)]
    others = random.choice(graph.n_nodes, min(n_unedited, graph.n_nodes), replace=False)
    nodes = np.unique(np.concatenate([edited, neighbours, others]))
    copy = Observed(graph.apply(edits), int(random.integers(2**31)))
    return Trial(Evidence(copy), nodes, np.isin(nodes, edited))
