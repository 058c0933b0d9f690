"""Columns that would point at the group, or at the edits, however well the edges were changed."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from graphveil.io.columns import Column, plain
from graphveil.io.reading import Network

# Correlations with membership: of a column that is beyond repair, and of one that may not stay as it is.
COPY_FROM, TELLING_FROM = 0.8, 0.5
_BY_CHANCE = 0.001
_STALE_FROM = 0.98
_CLUSTERING = re.compile(r"modularity|communit|louvain|leiden|infomap|^cluster(id)?$|partition|component(id|number)")
_METRIC = re.compile(
    r"degree|centrality|pagerank|betwee?nn?ess|closn?en?ess|eccentricity|clustering|triangles|coreness|kcore|jaccard"
    r"|embeddedness|commonneighbou?rs|^(authority|hub|eigenvector|strength)$"
)


def pointing(column: Column, marked: NDArray[np.bool_]) -> float:
    """How well a simple rule on one column picks out the marked rows, as a Matthews correlation from 0 to 1.

    The rules are: one value, or all but one; the values that other marked rows mostly have; a range, in numeric or
    alphabetical order; and a word. A rule that might fit by chance counts only if it is one value that fits closely.
    """
    n, size, counts = len(marked), int(marked.sum()), column.counts
    if len(counts) < 2 or not 0 < size < n:
        return 0.0
    hits = np.bincount(column.codes[marked], minlength=len(counts))
    best = float(abs(_correlation(hits, counts, size, n)).max())
    best *= best >= COPY_FROM and n < 40
    for found, picked, tries in _rules(column, hits, marked):
        correlations = _correlation(found, picked, size, n)
        if (score := correlations.max(initial=0)) > max(best, 0.3):
            rule = correlations.argmax()
            if tries * stats.hypergeom.sf(found[rule] - 1, n, size, picked[rule]) < _BY_CHANCE * (
                1 + 50 * (score > 0.99)
            ):
                best = float(score)
    return best


def _rules(column: Column, hits: NDArray, marked: NDArray[np.bool_]) -> Iterator[tuple[NDArray, NDArray, int]]:
    """For each kind of rule: the marked rows and all rows that each one picks, and how many could have been tried."""
    counts, size = column.counts, hits.sum()
    yield np.append(hits, size - hits), np.append(counts, len(marked) - counts), (counts > 1).sum()
    if len(counts) == 2:
        return
    among_marked, among_others = 2 * (hits - 1) > counts - 1, 2 * hits > counts - 1  # Each row without its own vote.
    found = hits[among_marked].sum(keepdims=True)
    yield found, found + (counts - hits)[among_others & (counts > 1)].sum(), len(counts)

    order = np.arange(len(counts)) if column.numbers is None else column.numbers.argsort(kind="stable")
    found, picked = (np.append(0, each[order].cumsum()) for each in (hits, counts))
    if len(held := np.flatnonzero(hits[order])) > 48:
        held = held[np.linspace(0, len(held) - 1, 48).astype(int)]
    low, high = (held[each] for each in np.triu_indices(len(held)))
    yield found[high + 1] - found[low], picked[high + 1] - picked[low], len(counts)

    if column.numbers is None:
        words = pd.Series(column.values).str.lower().str.findall(r"[^\W\d_]+|\d+").map(set).map(list).explode().dropna()
        totals = pd.DataFrame({"found": hits, "picked": counts}).loc[words.index].groupby(words.to_numpy()).sum()
        yield totals["found"].to_numpy(), totals["picked"].to_numpy(), max((totals["picked"] > 1).sum(), 1)


def _correlation(found: NDArray, picked: NDArray, size: int, n: int) -> NDArray[np.float64]:
    spread = np.sqrt(picked * (n - picked.astype(float)) * size * (n - size))
    return (found * float(n) - picked * float(size)) / np.where(spread > 0, spread, np.inf)


def named_as_derived(name: str, column: Column) -> bool:
    return bool(_CLUSTERING.search(plain(name)) or (column.numbers is not None and _METRIC.search(plain(name))))


def derived(network: Network) -> dict[str, str]:
    """Node columns that were computed from the original edges. Comparing one with the release would show the edits."""
    reasons, metrics = {}, None
    for name, column in network.columns.items():
        if len(column.values) > 1 and named_as_derived(name, column):
            reasons[name] = "its name says that it was computed from the original edges"
        elif _names_neighbours(network, column):
            reasons[name] = "it names a neighbour of each node in the original"
        elif column.numbers is not None and len(column.values) > 3 and len(network.ids) >= 10:
            metrics = _metrics(network) if metrics is None else metrics
            ranks = _ranks(column.features()[:, 0])
            if stale := [metric for metric, own in metrics.items() if abs(ranks @ own) >= _STALE_FROM]:
                reasons[name] = f"it follows each node's {stale[0]} in the original"
    return reasons | dict.fromkeys(_layout(network), "it is a position in which the original neighbours lie close")


def _names_neighbours(network: Network, column: Column) -> bool:
    """As a column of managers does. A named node that was no longer a neighbour would show an edit."""
    if not column.is_text or len(column.values) <= 3:
        return False
    named = network.ids.get_indexer(column.values)[column.codes]
    nodes = np.flatnonzero((named >= 0) & (named != np.arange(len(named))))
    return bool(len(nodes) >= 10 and network.structure.to_scipy()[nodes, named[nodes]].mean() > 0.9)


def _ranks(values: NDArray) -> NDArray[np.float64]:
    """Scaled so that a dot product is Spearman's correlation."""
    centred = stats.rankdata(values) - (len(values) + 1) / 2
    return centred / (np.linalg.norm(centred) or 1)


def _metrics(network: Network) -> dict[str, NDArray[np.float64]]:
    graph, (sources, targets), n = network.structure.to_igraph(), network.pairs.T, len(network.ids)
    metrics = {"degree": graph.degree(), "PageRank": graph.pagerank(), "core number": graph.coreness()}
    metrics["clustering coefficient"] = local = np.array(graph.transitivity_local_undirected(mode="zero"))
    metrics["triangles"] = np.rint(local * network.structure.degrees * (network.structure.degrees - 1))
    if n * graph.ecount() < 3e7:
        metrics |= {"betweenness": graph.betweenness(), "closeness": np.nan_to_num(graph.closeness())}
    columns = {name: Column(cells) for name, cells in network.edges.items() if name not in network.main.ends}
    weights = {f"total {name}": each.features()[:, 0] for name, each in columns.items() if each.numbers is not None}
    for name, weight in {"number of edges": None, **weights}.items():
        out, into = np.bincount(sources, weight, n), np.bincount(targets, weight, n)
        metrics |= {name: out + into, f"outgoing {name}": out, f"incoming {name}": into}
    return {name: _ranks(np.asarray(values, float).round(10)) for name, values in metrics.items()}


def _layout(network: Network) -> list[str]:
    named = [name for name in network.nodes if re.fullmatch(r"(pos(ition)?|layout)?[xyz]", plain(name))]
    axes = [name for name in named if network.columns[name].numbers is not None]
    if sum(len(network.columns[name].values) > 3 for name in axes) < 2:
        return []
    points, (u, v) = np.hstack([network.columns[name].features() for name in axes]), network.structure.edges.T
    linked = np.square(points[u] - points[v]).sum(axis=1).mean()
    return axes if linked < points.var(axis=0).sum() else []  # Half of what two random nodes would give.
