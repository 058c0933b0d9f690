"""The exposure audit: the best F1 with which any adversary recovers a group."""

from dataclasses import dataclass
from numbers import Integral
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from graphveil.edits import Edits
from graphveil.exposure.adversaries import KINDS, findings
from graphveil.exposure.cost import Cost, cost_of
from graphveil.exposure.findings import Clusters, Finding
from graphveil.graph import Graph, checked_nodes
from graphveil.progress import progress_bar

Findings = dict[str, list[Finding]]
_CHANCE_DRAWS = 20
_LATEST: WeakKeyDictionary[Graph, tuple[tuple, Findings]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Audit:
    """What :func:`audit` found.

    Attributes:
        table: a row for each adversary. ``before`` and ``after`` are its mean F1 over the seeds, and
            ``before_spread`` and ``after_spread`` their standard deviations. ``chance`` is its F1 for a random group
            of the same size. ``failed`` marks a detector that collapsed or found no structure with every seed, in
            either graph. Its score is then missing, except that one which failed only after the edit keeps its
            score from before: breaking a detector is not hiding from it.
        cost: ``edges_removed``, ``edges_added``, ``feature_rows``; ``degree_shift``, the mean change in a member's
            degree; ``degree_distance``, between the degree distributions (Kolmogorov–Smirnov);
            ``modularity_before`` and ``modularity_after``; and ``ecs_outside``, the agreement of the other nodes'
            communities. The last three are of Leiden's partitions.
    """

    table: pd.DataFrame
    cost: Cost

    @property
    def before(self) -> float:
        """The exposure of the original graph: the highest F1 of any adversary."""
        return float(self.table["before"].max())

    @property
    def after(self) -> float:
        """The exposure of the edited graph."""
        return float(self.table["after"].max())

    @property
    def chance(self) -> float:
        """The exposure of a random group of the same size, below which no edit can be expected to go."""
        return float(self.table["chance"].max())

    @property
    def strongest(self) -> str:
        """The adversary that does best on the edited graph."""
        return str(self.table["after"].idxmax())

    def __repr__(self) -> str:
        summary = (
            f"exposure {self.before:.2f} before, {self.after:.2f} after ({self.strongest}), {self.chance:.2f} by chance"
        )
        cost = ", ".join(f"{name} {round(value, 3)}" for name, value in self.cost._asdict().items())
        return f"{summary}\n{self.table.round(2).to_string()}\n{cost}"


def audit(
    graph: Graph,
    target: ArrayLike,
    edits: Edits | Graph | None = None,
    *,
    seed: int = 0,
    repeats: int = 3,
    restarts: int = 2,
    progress: bool = False,
) -> Audit:
    """Try to recover a group with three GNNs, four other clusterers and seven checks for traces of editing.

    No adversary sees the target or ``graph.communities``. Without features, those that read them are left out, and
    the GNNs get features made from the edges. A graph's latest findings are kept for as long as the graph is, so
    auditing other edits or targets on it pays only for what is new.

    Args:
        edits: the changes to judge, or the graph that they led to. Without any, ``after`` equals ``before``.
        repeats: how many seeds each detector runs with.
        restarts: fits for each of those seeds, of which a GNN or k-means keeps the one with the least loss.
    """
    members = checked_nodes(target, graph.n_nodes)
    if len(members) == graph.n_nodes:
        raise ValueError("the target is the whole graph, so there is nobody to hide among")
    if not isinstance(edits, Edits | Graph | None):
        raise ValueError(f"edits must be Edits, the edited Graph or None, not {type(edits).__name__}")
    changes = graph.edits_to(edits) if isinstance(edits, Graph) else edits
    edited = graph.apply(changes) if changes is not None and len(changes) + len(changes.nodes) else graph
    old, new = (_findings(each, seed, repeats, restarts, progress) for each in (graph, edited))

    before, after = _scores(old, members), _scores(new, members)
    table = pd.DataFrame(
        {
            "kind": pd.Series(KINDS),
            "before": before["mean"],
            "after": after["mean"].fillna(before["mean"]),
            "before_spread": before["spread"],
            "after_spread": after["spread"].fillna(before["spread"]),
            "chance": _chance(new, graph.n_nodes, len(members)),
            "failed": before["mean"].isna() | after["mean"].isna(),
        },
        index=pd.Index([name for name in KINDS if name in old and name in new], name="adversary"),
    )
    return Audit(table.astype({"failed": bool}), cost_of(graph, edited, members, _leiden(old), _leiden(new)))


def rank_exposure(
    graph: Graph, *, seed: int = 0, repeats: int = 3, restarts: int = 2, progress: bool = False
) -> pd.DataFrame:
    """The graph's communities, most exposed first, from one run of the adversaries. See :func:`audit`.

    The columns are ``size``, ``exposure``, the ``strongest`` adversary, ``chance``, and each adversary's F1. A graph
    without communities gets those of :func:`consensus_louvain`, which are exposed almost by definition.
    """
    from graphveil.detection.consensus import consensus_louvain

    found = _findings(graph, seed, repeats, restarts, progress)
    if graph.communities is None:
        graph = graph.with_communities(consensus_louvain(graph))
    sizes = np.bincount(graph.membership)
    groups = np.split(np.argsort(graph.membership, kind="stable"), sizes.cumsum()[:-1])
    scores = pd.DataFrame(
        [{name: _recovery(found[name], members)[0] for name in KINDS if name in found} for members in groups],
        index=pd.Index(graph.labels, name="community"),
    )
    chance = {size: _chance(found, graph.n_nodes, size).max() for size in set(sizes.tolist())}
    overall = {
        "size": sizes,
        "exposure": scores.max(axis=1),
        "strongest": scores.idxmax(axis=1),
        "chance": [chance[size] for size in sizes],
    }
    return pd.DataFrame(overall).join(scores).sort_values(["exposure", "size"], ascending=False)


def _findings(graph: Graph, seed: int, repeats: int, restarts: int, progress: bool) -> Findings:
    for name, value, least in (("seed", seed, 0), ("repeats", repeats, 1), ("restarts", restarts, 1)):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")
    if graph not in _LATEST or _LATEST[graph][0] != (seed, repeats, restarts):
        found = {}
        with progress_bar(len(KINDS), "adversary", show=progress) as bar:
            for name, runs in findings(graph, seed, repeats, restarts):
                found[name] = runs
                bar.update()
            bar.total = bar.n
        _LATEST[graph] = (seed, repeats, restarts), found
    return _LATEST[graph][1]


def _recovery(runs: list[Finding], members: NDArray[np.int64]) -> tuple[float, float]:
    """The mean and spread of the runs that did not fail."""
    scores = [run.recovery(members) for run in runs if not run.failed]
    return (float(np.mean(scores)), float(np.std(scores, ddof=len(scores) > 1))) if scores else (np.nan, np.nan)


def _scores(found: Findings, members: NDArray[np.int64]) -> pd.DataFrame:
    return pd.DataFrame([_recovery(runs, members) for runs in found.values()], list(found), ["mean", "spread"])


def _chance(found: Findings, n: int, size: int) -> pd.Series:
    random = np.random.default_rng(0)
    groups = [random.choice(n, size, replace=False) for _ in range(_CHANCE_DRAWS)]
    return pd.Series({name: np.mean([_recovery(runs, group)[0] for group in groups]) for name, runs in found.items()})


def _leiden(found: Findings) -> list[NDArray]:
    return [run.labels for run in found["leiden"] if isinstance(run, Clusters)]
