"""The exposure audit: the best F1 with which any adversary recovers a group."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graphveil.detection.consensus import consensus_louvain
from graphveil.detection.detector import Detector
from graphveil.edits import Edits
from graphveil.exposure import blind
from graphveil.exposure.adversaries import TRAINED_ON, Attempt, Attempts
from graphveil.exposure.briefing import USUAL_DECOYS, is_erased, recipe_of, suspected_methods
from graphveil.exposure.cost import cost_of
from graphveil.exposure.findings import Nodes, ranking
from graphveil.exposure.known_members import pagerank, with_known_members
from graphveil.exposure.known_method import with_known_method
from graphveil.exposure.observed import Observed
from graphveil.exposure.scoring import Audit, chance_draws, recovery, scored
from graphveil.graph import Graph, checked_nodes, nodes_by_label
from graphveil.hiding import METHODS
from graphveil.progress import progress_bar

# In a large graph the detectors get the nodes nearest to the group: this many, or so many for each member.
VICINITY, VICINITY_PER_MEMBER = 3000, 10
KNOWN_DRAWS = 3  # The fewest sets of known members to average over.


def audit(
    graph: Graph | Any,
    target: ArrayLike | Iterable[Any],
    edits: Edits | Graph | Any = None,
    *,
    nodes: Any = None,
    method: str | Callable[..., Edits] | None = None,
    budget: float | None = None,
    decoys: int | None = None,
    detectors: Sequence[str | Callable[..., Any]] = (),
    seed: int = 0,
    repeats: int = 3,
    restarts: int = 2,
    progress: bool = False,
) -> Audit:
    """Try to recover a group as adversaries would who are blind, who know some members, and who know the method.

    No adversary sees ``graph.communities``. A graph's latest findings are kept for as long as the graph is, so auditing
    other edits or targets on it pays only for what is new.

    Args:
        graph: a Graph, or what :func:`read` takes, with ``nodes`` as its node table. The target then lists ids.
        edits: the changes to judge, or the graph that they led to. Without any, the graph is judged as it stands.
            Where ``graph`` is data, so may this be, or a pair ``(edges, nodes)`` if the node table changed too.
        method: the name or function of the method that made them. By default, each built-in one that could have. With
            a method and no edits, ``graph`` is taken to be that method's release.
        budget, decoys: what the adversary who knows the method is told. By default they are read off the edits, and
            without edits they are 1 and 3.
        detectors: functions ``(graph, k, seed) -> labels``, or names, to try besides the registered ones.
        repeats: how many seeds each detector runs with.
        restarts: fits for each of those seeds, of which a GNN keeps the one with the least loss.
    """
    if nodes is not None or not isinstance(graph, Graph):
        from graphveil.io.audit_inputs import audit_inputs

        is_omit = method is not None and METHODS.resolve(method).name == "omit"
        omitted_decoys = (USUAL_DECOYS if decoys is None else decoys) if is_omit else None
        graph, target, edits = audit_inputs(graph, target, edits, nodes, omitted_decoys)
    members = checked_nodes(target, graph)
    if len(members) == graph.n_nodes:
        raise ValueError("the target is the whole graph, so there is nobody to hide among")
    if not isinstance(edits, Edits | Graph | None):
        raise ValueError(f"edits must be Edits, the edited Graph or None, not {type(edits).__name__}")
    effort = _effort(detectors, seed, repeats, restarts)
    changes = graph.edits_to(edits) if isinstance(edits, Graph) else Edits() if edits is None else edits
    is_edited = bool(len(changes) or len(changes.nodes))
    edited = graph.apply(changes) if is_edited else graph
    if method is not None:
        methods = [METHODS.resolve(method)] if is_edited or edits is None else []
    else:
        methods = suspected_methods(graph, members, changes) if is_edited else []
    recipes = [recipe_of(graph, members, changes, each, budget, decoys) for each in methods]

    with progress_bar(2 + len(methods), "step", show=progress) as bar:
        old = _inquiry(graph, effort)
        before = old.attempts(members)
        if is_edited:
            old.observed.spare_memory()
        bar.update()
        new = _inquiry(edited, effort)
        after = new.attempts(members)
        bar.update()
        for each, recipe in zip(methods, recipes, strict=True):
            after[TRAINED_ON + each.name] = with_known_method(new.observed, each, recipe, seed)
            bar.update()

    cost = cost_of(graph, edited, members, old.observed.communities, new.observed.communities)
    return scored(before, after, members, graph, cost, is_erased(graph, members, changes))


def rank_exposure(
    graph: Graph,
    *,
    detectors: Sequence[str | Callable[..., Any]] = (),
    seed: int = 0,
    repeats: int = 3,
    restarts: int = 2,
    progress: bool = False,
) -> pd.DataFrame:
    """The graph's communities, most exposed first, from one run of the blind adversaries. See :func:`audit`.

    The columns are ``size``, ``exposure``, the ``strongest`` adversary, ``chance``, and each adversary's F1. A graph
    without communities gets those of :func:`consensus_louvain`, which are exposed almost by definition. Informed
    adversaries are not tried, so a low score here does not show that a community is hidden.
    """
    with progress_bar(1, "step", show=progress) as bar:
        found = _inquiry(graph, _effort(detectors, seed, repeats, restarts)).blind_attempts()
        bar.update()
    if graph.communities is None:
        graph = graph.with_communities(consensus_louvain(graph))
    sizes = np.bincount(graph.membership)
    groups = nodes_by_label(graph.membership)
    scores = pd.DataFrame(
        [{name: recovery(attempt, members)[0] for name, attempt in found.items()} for members in groups],
        index=pd.Index(graph.labels, name="community"),
    )
    chance = {size: chance_draws(found, graph.n_nodes, size).max(axis=1).mean() for size in set(sizes.tolist())}
    overall = {
        "size": sizes,
        "exposure": scores.max(axis=1),
        "strongest": scores.idxmax(axis=1),
        "chance": [chance[size] for size in sizes],
    }
    return pd.DataFrame(overall).join(scores).sort_values(["exposure", "size"], ascending=False)


@dataclass(frozen=True)
class _Effort:
    """Two efforts are equal if they give the same findings."""

    detectors: list[Detector] = field(compare=False)
    versions: tuple[tuple[str, str, str], ...]
    seed: int
    repeats: int
    restarts: int


def _effort(detectors: Any, seed: int, repeats: int, restarts: int) -> _Effort:
    for name, value, least in (("seed", seed, 0), ("repeats", repeats, 1), ("restarts", restarts, 1)):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")
    is_one = isinstance(detectors, str) or callable(detectors)
    records = blind.detectors_with([detectors] if is_one else detectors)
    versions = tuple((each.name, each.kind, each.source_hash) for each in records)
    return _Effort(records, versions, int(seed), int(repeats), int(restarts))


class _Inquiry:
    """The adversaries' work on one graph, each part of which is done once."""

    def __init__(self, graph: Graph, effort: _Effort) -> None:
        self.effort = effort
        self.observed = Observed(graph, effort.seed)
        self.seeds = np.random.default_rng(effort.seed).integers(2**31, size=(effort.repeats, effort.restarts))
        self.done: dict[tuple, Attempts] = {}

    def attempts(self, members: Nodes) -> Attempts:
        """Those of the blind adversaries, and of those who know some members."""
        draws = max(KNOWN_DRAWS, self.effort.repeats)
        informed = with_known_members(self.observed, members, self.effort.seed, draws)
        return self.blind_attempts(members) | self._once(("members", members.tobytes()), informed)

    def blind_attempts(self, members: Nodes | None = None) -> Attempts:
        graph = self.observed.graph
        if members is not None and self.observed.is_large:
            nearby = blind.clusterings_within(graph, self._vicinity(members), self.effort.detectors, self.seeds)
            clusterings = self._once(("vicinity", members.tobytes()), nearby)
            clusterings = clusterings | self._once(("cheap",), blind.whole_clusterings(self.observed))
        else:
            clusterings = self._once(("whole",), blind.clusterings(graph, self.effort.detectors, self.seeds))
        return clusterings | self._once(("traces",), blind.trace_checks(self.observed))

    def _vicinity(self, members: Nodes) -> Nodes:
        nearness = pagerank(self.observed, members) / np.maximum(self.observed.graph.degrees, 1)
        nearness[members] = np.inf
        return np.sort(ranking(nearness)[: max(VICINITY, VICINITY_PER_MEMBER * len(members))])

    def _once(self, key: tuple, work: Iterable[tuple[str, Attempt]]) -> Attempts:
        """``work`` is a generator, so it costs nothing unless it is needed."""
        if key not in self.done:
            self.done[key] = dict(work)
        return self.done[key]


_LATEST: WeakKeyDictionary[Graph, _Inquiry] = WeakKeyDictionary()


def _inquiry(graph: Graph, effort: _Effort) -> _Inquiry:
    inquiry = _LATEST.get(graph)
    if inquiry is None or inquiry.effort != effort:
        inquiry = _LATEST[graph] = _Inquiry(graph, effort)
    return inquiry
