"""The release's edge table, in which an added edge is written just like an original one.

An added edge copies all the rows of a *donor*, an original edge in similar surroundings. So it is listed as often,
in as many directions and with the same kind of attributes. The rows are then sorted by their content alone.
"""

import re
from collections.abc import Collection
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.spatial import KDTree

from graphveil.detection.classical import louvain
from graphveil.edits import Edits
from graphveil.exposure.findings import Clusters
from graphveil.graph import Graph
from graphveil.io.columns import Column, plain
from graphveil.io.reading import Network, id_order
from graphveil.release.giveaways import TELLING_FROM, named_as_derived, pointing
from graphveil.release.imitation import Imitation
from graphveil.release.ties import computed, determines

_MOST_DONORS, _NEAREST = 20_000, 15
_NAMED_ID = re.compile(r"[\W_](?i:id)$|[a-z]I[Dd]$")  # Any id may have check digits.
_WEIGHTS_HELP_BY = 0.15  # In F1, over the same detector without weights.


class EdgeTable(NamedTuple):
    """``left_out`` and ``edited`` give the reason for each column that they name."""

    table: pd.DataFrame
    left_out: dict[str, str]
    edited: dict[str, str]


def without_isolating(graph: Graph, edits: Edits) -> Edits:
    """The edits, less any deletion that would take a node's last edge: an edge list could not name it then."""
    degrees, kept = graph.apply(Edits(edits.pairs, edits.adds)).degrees.copy(), np.ones(len(edits), bool)
    for place in np.flatnonzero(~edits.adds)[::-1]:
        if not degrees[edits.pairs[place]].all():
            kept[place] = False
            degrees[edits.pairs[place]] += 1
    return Edits(edits.pairs[kept], edits.adds[kept], edits.nodes, edits.rows, np.zeros_like(edits.steps))


def edit_edges(
    network: Network,
    edited: Graph,
    is_member: NDArray[np.bool_],
    random: np.random.Generator,
    keep: Collection[str] = (),
    drop: Collection[str] = (),
) -> EdgeTable:
    pairs, n, ends = network.pairs, edited.n_nodes, list(network.main.ends)
    rank = id_order(network.ids).argsort()
    codes, changes = _codes(pairs, n), network.structure.edits_to(edited.with_features(None))
    columns = {name: Column(network.edges[name]) for name in network.edges.columns.drop(ends)}
    left_out, changed, serials, imitations = {}, {}, {}, {}
    for name, column in columns.items():
        # Values are counted once for each pair, since a weight that both directions share is still unique.
        distinct = pd.DataFrame({"pair": codes, "value": column.codes}).drop_duplicates().index
        imitation = Imitation(Column(network.edges[name].iloc[distinct]))
        if name in drop:
            left_out[name] = "you asked for that"
        elif _numbers_edges(name, column, imitation):
            serials[name] = int(np.min(column.numbers)) if column.is_serial else 0  # type: ignore[arg-type]
            changed[name] = "numbered afresh"
        elif name not in keep and (reason := _unfit(name, column, imitation, network)):
            left_out[name] = reason
        else:
            imitations[name] = imitation
    numbers = dict(zip(ends, rank[pairs].T.astype(float), strict=True))
    numbers |= {name: i.numbers[columns[name].codes] for name, i in imitations.items() if i.numbers is not None}
    for name in computed(pd.DataFrame(numbers), [name for name, i in imitations.items() if i.invents], [*ends, *keep]):
        left_out[name] = "it follows from the edge's other cells, and the new values of added edges would not"
        del imitations[name]

    kept = np.flatnonzero(~np.isin(codes, _codes(changes.removed, n)))
    donors = _Donors(pairs, codes, edited, is_member, random)
    rows, added = donors.rows_for(_directed(changes.added, pairs, rank, random))
    source, new = np.append(kept, rows), np.concatenate([pairs[kept], added])
    free = {name: columns[name] for name in imitations if name not in keep and len(columns[name].values) > 1}
    own = kept[:0]
    if clue := _clue(free, source, new, is_member):
        # Whole rows are replaced: one column drawn alone would disagree with the others, and so mark the members.
        touching = is_member[pairs[kept]].any(axis=1)
        kept, own = kept[~touching], kept[touching]
        if any(name in keep for name in imitations):  # A kept column needs the true rows to stay on.
            redrawn, links = donors.one_row_for(pairs[own]), pairs[own]
        else:
            redrawn, links = donors.rows_for(pairs[own[np.unique(codes[own], return_index=True)[1]]])
            changed["(all rows)"] = f"each of the members' edges is listed as often as an outsiders' edge, since {clue}"
        source, new = np.concatenate([kept, redrawn, rows]), np.concatenate([pairs[kept], links, added])
        changed |= dict.fromkeys(free, f"drawn afresh for the members' edges, since {clue}")
    if network.main.undirected and (network.main.nodes is not None or not _two_way(pairs, n).any()):
        new = np.take_along_axis(new, rank[new].argsort(axis=1), axis=1)

    table = network.edges.iloc[source].reset_index(drop=True)
    table[ends] = network.ids.to_numpy()[new]
    # One draw for each pair and all columns, so that cells which agreed in the donor still do.
    draws = random.random(len(new))[np.unique(_codes(new, n), return_inverse=True)[1]][len(kept) :]
    for name, imitation in imitations.items():
        cells = imitation.like(columns[name].codes[source[len(kept) :]], draws)
        if name in keep:
            cells[: len(own)] = network.edges[name].iloc[own]
        table.loc[len(kept) :, name] = cells

    table = table.drop(columns=list(left_out))
    contents = [Column(table[name]).codes for name in table.columns.drop([*ends, *serials])]
    table = table.iloc[np.lexsort([*contents, *rank[new].T[::-1]])].reset_index(drop=True)
    for name, start in serials.items():
        table[name] = pd.RangeIndex(start, start + len(table)).astype("str")
    return EdgeTable(table, left_out, changed)


def _codes(pairs: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    return pairs.min(axis=1) * n + pairs.max(axis=1)


def _two_way(pairs: NDArray[np.int64], n: int) -> NDArray[np.bool_]:
    return np.isin(pairs @ [1, n], pairs @ [n, 1]) & (pairs[:, 0] != pairs[:, 1])


class _Donors:
    """Edges among the outsiders, looked up by their ends' degrees and common neighbours in the edited graph."""

    def __init__(self, pairs: NDArray, codes: NDArray, edited: Graph, is_member: NDArray, random: np.random.Generator):
        self.degrees, self.adjacency, self.random = edited.degrees, edited.to_scipy(), random
        self.order, self.sources = codes.argsort(kind="stable"), pairs[:, 0]
        _, starts, counts = np.unique(codes[self.order], return_index=True, return_counts=True)
        links = pairs[self.order[starts]]
        usable = links[:, 0] != links[:, 1]
        outside = usable & ~is_member[links].any(axis=1)
        chosen = random.permutation(np.flatnonzero(outside if outside.any() else usable))[:_MOST_DONORS]
        self.starts, self.counts, self.tree = starts[chosen], counts[chosen], KDTree(self._surroundings(links[chosen]))

    def _surroundings(self, pairs: NDArray) -> NDArray[np.float64]:
        common = (self.adjacency[pairs[:, 0]] * self.adjacency[pairs[:, 1]]).sum(axis=1)
        place = np.log1p(np.column_stack([common, np.sort(self.degrees[pairs], axis=1)]))
        return place + self.random.normal(0, 0.1, place.shape)

    def _pick(self, pairs: NDArray) -> NDArray[np.int64]:
        count = min(_NEAREST, self.tree.n)
        near = self.tree.query(self._surroundings(pairs), list(range(1, count + 1)))[1]
        return near[np.arange(len(pairs)), self.random.integers(count, size=len(pairs))]

    def one_row_for(self, pairs: NDArray) -> NDArray[np.int64]:
        donor = self._pick(pairs)
        return self.order[self.starts[donor] + self.random.integers(self.counts[donor])]

    def rows_for(self, pairs: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """All rows of each pair's donor, and for each row that pair: reversed where the row is against the first."""
        donor = self._pick(pairs)
        owner = np.repeat(np.arange(len(pairs)), np.where(pairs[:, 0] == pairs[:, 1], 1, self.counts[donor]))
        starts = self.starts[donor][owner]
        rows = self.order[starts + np.arange(len(owner)) - owner.searchsorted(owner)]
        reverse = self.sources[rows] != self.sources[self.order[starts]]
        return rows, np.where(reverse[:, None], pairs[owner, ::-1], pairs[owner])


def _directed(added: NDArray, pairs: NDArray, rank: NDArray, random: np.random.Generator) -> NDArray[np.int64]:
    """Added pairs as (source, target), by whatever rule the file's one-way edges follow."""
    import igraph

    n = len(rank)
    arcs = pairs[(pairs[:, 0] != pairs[:, 1]) & ~_two_way(pairs, n)]
    out, into = (np.bincount(end, minlength=n) + 0.01 for end in arcs.T)
    u, v = added.T
    orders = [order for each in (rank, np.arange(n)) for order in (each, -each)]
    if (directed := igraph.Graph(n, arcs, directed=True)).is_dag():
        orders.append(np.argsort(directed.topological_sorting()))  # It must stay free of cycles.
    if (order := next((each for each in orders if (each[arcs[:, 0]] < each[arcs[:, 1]]).all()), None)) is not None:
        forward = order[u] < order[v]
    else:
        rising = (rank[arcs[:, 0]] < rank[arcs[:, 1]]).mean()
        usual = np.where(rank[u] < rank[v], rising, 1 - rising)
        odds = out[u] * into[v] * usual / (out[v] * into[u] * (1 - usual))
        forward = random.random(len(added)) < odds / (1 + odds)
    return np.where(forward[:, None], added, added[:, ::-1])


def _numbers_edges(name: str, column: Column, imitation: Imitation) -> bool:
    """Whether it is an id or a row number, perhaps with gaps."""
    if plain(name) in ("id", "edgeid", "index", "indexlevel0", "column1"):
        return bool(imitation.unique_share > 0.5)
    numbers, rows = column.numbers, len(column.codes)
    if numbers is None or len(numbers) < max(rows, 10):
        return False
    return bool(not (numbers % 1).any() and np.ptp(numbers) < 3 * rows)


def _unfit(name: str, column: Column, imitation: Imitation, network: Network) -> str:
    """Why an added edge could not be given a believable value, if so."""
    if len(column.values) < 2:
        return ""
    if named_as_derived(name, column) and plain(name) != "strength":
        return "its name says that it was computed from the original edges"
    if not imitation.possible:
        return "it is text that differs from edge to edge, which cannot be made up for added edges"
    if imitation.invents and (_NAMED_ID.search(name) or _spells_ends(name, network) or imitation.breaks_pattern):
        return "it is an id, or its digits follow a pattern that the new values of added edges would break"
    if any(determines(end, column) for end in network.pairs.T):
        return "it describes one of the edge's nodes, so it would not fit an added edge"
    if column.numbers is not None and any(_adds_up(end, column.features()[:, 0]) for end in network.pairs.T):
        return "it adds up to the same total at each node, so the totals would show which nodes were edited"
    return ""


def _spells_ends(name: str, network: Network) -> bool:
    rows = network.edges[[name, *network.main.ends]].itertuples(index=False)
    return all(
        any(cell.startswith(u) and cell.endswith(v) for u, v in permutations(ends)) for cell, *ends in rows if cell
    )


def _adds_up(nodes: NDArray[np.int64], values: NDArray[np.float64]) -> bool:
    totals = np.bincount(nodes, values)[np.bincount(nodes) > 1]
    return bool(len(totals) >= 5 and stats.iqr(totals) < 0.1 * stats.iqr(values))


def _clue(columns: dict[str, Column], source: NDArray, pairs: NDArray, is_member: NDArray[np.bool_]) -> str:
    """What picks out the group in the edited table, if anything does. ``source`` is each row's original."""
    for name, column in columns.items():
        if _gives_away(column, source, pairs, is_member):
            return f"{name!r} picked out the group"
    _, first, repeats = np.unique(_codes(pairs, len(is_member)), return_index=True, return_counts=True)
    often = _gives_away(Column(pd.Series(repeats)), np.arange(len(first)), pairs[first], is_member)
    return "the repeats picked out the group" * often


def _gives_away(column: Column, source: NDArray, pairs: NDArray, is_member: NDArray[np.bool_]) -> bool:
    """Whether the column marks the members' edges in the edited table, or as a weight leads Louvain to them."""
    import igraph

    if len(column.values) < 2:
        return False
    cells, ends = Column(pd.Series(column.values[column.codes[source]], dtype="str")), is_member[pairs]
    if max(pointing(cells, ends.all(axis=1)), pointing(cells, ends.any(axis=1))) >= TELLING_FROM:
        return True
    inside, leaving = ends.all(axis=1), ends.sum(axis=1) == 1
    if not inside.any() or not leaving.any():
        return False
    weights = _as_weights(cells, inside, leaving)
    # Random weights also move Louvain about, so those between members must first be heavier than their others.
    if not stats.mannwhitneyu(weights[inside], weights[leaving], alternative="greater").pvalue <= 0.01:
        return False
    members, n = np.flatnonzero(is_member), len(is_member)
    plain_f1, weighted_f1 = (
        np.mean([Clusters(louvain(graph, seed)).recovery(members) for seed in range(5)])
        for graph in (igraph.Graph(n, pairs), igraph.Graph(n, pairs, edge_attrs={"weight": weights.tolist()}))
    )
    return bool(weighted_f1 >= max(plain_f1 + _WEIGHTS_HELP_BY, TELLING_FROM))


def _as_weights(cells: Column, inside: NDArray[np.bool_], leaving: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Weights that favour the edges inside the group: a strength as it is, and short distances or a category as 1."""
    if cells.numbers is None:
        shares = [
            np.bincount(cells.codes[each], minlength=len(cells.values)) / each.sum() for each in (inside, leaving)
        ]
        return np.where(cells.codes == (shares[0] - shares[1]).argmax(), 1, 0.01)
    numbers, ranks = cells.features()[:, 0], stats.rankdata(cells.features()[:, 0])
    if ranks[inside].mean() < ranks[leaving].mean():
        return np.where(numbers <= np.quantile(numbers[inside], 0.9), 1, 0.01)
    return numbers - min(numbers.min(), 0)
