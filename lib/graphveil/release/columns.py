"""Which columns a release may hold. No rule here knows who the members are."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from graphveil.io.columns import LIST_MARK, Column, plain
from graphveil.release.node_rows import measurements
from graphveil.release.tables import Tables

Key = tuple[str, str]  # "node" or "edge", and a column's name.

# The shares of cells with a value of their own from which a copy stands out. An edited node has many edge rows, so
# there a small share is enough.
RARE_IN_EDGES = 0.2
RARE_IN_NODES = 0.9
RARE_IN_TEXT = 0.5
STALE_FROM = 0.97  # A column's rank correlation with a statistic of the edges.
NEIGHBOURS_BY_CHANCE = 1e-4  # A p-value, for the rows whose cell is the id of a neighbour.
LEAST_ROWS = 10  # Fewer show no pattern.
SAMPLE = 2000  # Cells from which a column's kind is read.

_CLUSTERING = re.compile(r"modularity|communit|louvain|leiden|infomap|^cluster(id)?$|partition|component(id|number)")
_STATISTIC = re.compile(
    r"degree|centrality|pagerank|betwee?nn?ess|closn?en?ess|eccentricity|clustering|triangles|coreness|kcore|jaccard"
    r"|embeddedness|commonneighbou?rs|^(authority|hub|eigenvector)$"
)
_ROLE = re.compile(
    r"\b(manager|boss|supervisor|reports to|mentor|parent|mother|father|spouse|partner|referrer|by|b?cc)( ?(id|no))?$"
)
_TIME_WORDS = {"time", "date", "datetime", "timestamp", "ts"}
_DATE_OR_CLOCK = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d")


@dataclass(frozen=True)
class Columns:
    """What becomes of the columns. ``left_out`` and ``traced`` give a reason for each.

    Attributes:
        traced: columns that stay, although they show which rows were edited.
        rewritten: edge columns in which true edges got other cells.
        renumbered: edge ids, which are counted afresh since their gaps would show what was removed.
    """

    left_out: dict[Key, str] = field(default_factory=dict)
    traced: dict[Key, str] = field(default_factory=dict)
    rewritten: dict[Key, str] = field(default_factory=dict)
    renumbered: list[str] = field(default_factory=list)

    def applied_to(self, tables: Tables) -> Tables:
        """Without the columns that are left out, and with the edge ids erased."""
        nodes = tables.nodes[[name for name in tables.nodes if ("node", name) not in self.left_out]]
        edges = tables.edges[[name for name in tables.edges if ("edge", name) not in self.left_out]]
        edges = edges.assign(**dict.fromkeys(self.renumbered, ""))
        matrices = {name: each for name, each in tables.matrices.items() if ("node", name) not in self.left_out}
        return replace(tables, nodes=nodes, edges=edges, matrices=matrices)

    def finished(self, tables: Tables) -> Tables:
        """In the order of a release, with new edge ids."""
        tables = self.applied_to(tables).in_order()
        numbers = pd.RangeIndex(len(tables.edges)).astype("str")
        return replace(tables, edges=tables.edges.assign(**dict.fromkeys(self.renumbered, numbers)))


def choose_columns(
    tables: Tables,
    known: pd.Index,
    keep: Collection[str],
    unwanted: dict[Key, str],
    *,
    decoys: bool,
    copied: Collection[str],
) -> Columns:
    """Leave out the columns that would show the old edges, and without decoys, those that would show the edits.

    Args:
        known: the ids and labels of all nodes, including any that were erased from ``tables``.
        keep: columns that the user wants whatever they show.
        unwanted: columns that are already ruled out.
        copied: whether "node" rows and "edge" rows will be copied.
    """
    rules = _Rules(tables, known)
    chosen = Columns(dict(unwanted))
    columns = {("node", name): column for name, column in tables.node_columns.items()}
    columns |= {("edge", name): column for name, column in tables.edge_columns.items()}
    for key, column in columns.items():
        kind, name = key
        if key in unwanted or key == ("node", tables.name_column):
            continue
        if kind == "edge" and _numbers_edges(name, column):
            chosen.renumbered.append(name)
            continue
        if rules.names_nodes(kind, name, column):
            unfit = "it names nodes, and so shows their old ties"
            if name in keep and decoys:
                raise ValueError(f"the column {name!r} cannot be kept: {unfit}, which tell members from decoys")
        else:
            unfit = rules.stale(kind, name, column)
        trace = ""
        if kind in copied and len(column.values) > 1 and not (kind == "node" and name in keep):
            unfit = unfit or rules.uncopyable(kind, name, column)
            trace = rules.trace(kind, name, column)

        if unfit and name not in keep:
            chosen.left_out[key] = unfit
        elif trace and name not in keep and not decoys:
            chosen.left_out[key] = trace
        elif unfit or trace:
            chosen.traced[key] = unfit or trace
    return chosen


class _Rules:
    """Each method gives a reason against a column, or "" if it has none."""

    def __init__(self, tables: Tables, known: pd.Index) -> None:
        self.tables = tables
        self.known = set(known)

    def names_nodes(self, kind: str, name: str, column: Column) -> bool:
        """Whether its cells are ids or labels, as those of a column of managers are."""
        if not column.is_text:
            return False
        filled = np.flatnonzero(~column.blank)
        if column.numbers is None:
            cells = column.values[filled[:: len(filled) // SAMPLE + 1]]
            naming = [cell in self.known or not self.known.isdisjoint(LIST_MARK.split(cell)) for cell in cells]
            return 2 * sum(naming) > len(naming)

        # Small numbers such as ages are often ids too, so it takes more: a role as its name, or a fit beyond chance.
        is_flag = np.isin(column.numbers[filled], (0, 1)).all()
        by_role = not is_flag and bool(_ROLE.search(" ".join(_words(name))))
        if len(filled) <= 2 and not by_role:
            return False
        cells = pd.Index(column.values, dtype="str").str.removesuffix(".0")  # As pandas saves ids beside blanks.
        is_id = np.array([cell in self.known for cell in cells[filled]])
        if is_id.mean() < (0.5 if by_role else 0.9):
            return False
        span = float(np.ptp(column.numbers[filled])) + 1
        few_numbers_are_ids = span > 2 * len(self.known)
        not_a_code = _words(name)[-1:] == ["id"] and span > 3 * len(filled)
        return by_role or few_numbers_are_ids or not_a_code or (kind == "node" and self._are_neighbours(cells, column))

    def _are_neighbours(self, cells: pd.Index, column: Column) -> bool:
        graph = self.tables.structure
        named = self.tables.ids.get_indexer(cells)[column.codes]
        nodes = np.flatnonzero(named >= 0)
        if len(nodes) < LEAST_ROWS:
            return False
        linked = graph.to_scipy()[nodes, named[nodes]].sum()
        by_chance = graph.degrees[named[nodes]].mean() / graph.n_nodes
        is_significant = stats.binom.sf(linked - 1, len(nodes), by_chance) < NEIGHBOURS_BY_CHANCE
        return bool(is_significant and linked / len(nodes) > min(2 * by_chance, (1 + by_chance) / 2))

    def stale(self, kind: str, name: str, column: Column) -> str:
        """Whether it was computed from the original edges, or follows the order of the original rows."""
        if len(column.values) < 2:
            return ""
        numeric = column.numbers is not None
        if _CLUSTERING.search(plain(name)) or (numeric and _STATISTIC.search(plain(name))):
            return "its name says that it was computed from the original edges"
        if kind == "node" and name in self._drawing:
            return "it is a colour, size or position from a drawing of the original"
        if kind == "edge" or not numeric or len(column.values) <= 3 or len(column.codes) < LEAST_ROWS:
            return ""
        if _counts_rows(column, gaps=2.5):  # At most half of the nodes have been erased.
            return "it numbers the original rows"
        ranks = _ranks(column.features()[:, 0])
        followed = [statistic for statistic, own in self._statistics.items() if abs(ranks @ own) >= STALE_FROM]
        return f"it follows each node's {followed[0]} in the original" if followed else ""

    def uncopyable(self, kind: str, name: str, column: Column) -> str:
        """Whether a copied cell would be plainly wrong."""
        if _is_time(name, column):
            return ""
        if kind == "edge" and any(_determines(end, column) for end in self.tables.pairs.T):
            return "it describes one of the edge's nodes, so it would not fit an added edge"
        if kind == "edge" and _words(name)[-1:] == ["id"] and self._rare_share(kind, column) >= RARE_IN_EDGES:
            return "it is an id, which cannot be copied to another edge"
        if column.numbers is None and not column.width and self._rare_share(kind, column) > RARE_IN_TEXT:
            return f"it is text that belongs to one {kind}, and cannot be copied to another"
        return ""

    def trace(self, kind: str, name: str, column: Column) -> str:
        """Whether a copied cell could be told from the others."""
        if kind == "edge" and _is_time(name, column):
            return "it holds times, and a copied time shows that its row was added"
        least = RARE_IN_EDGES if kind == "edge" else RARE_IN_NODES
        if self._rare_share(kind, column) < least or (kind == "node" and name in self._measurements):
            return ""
        return "its values seldom repeat, so a copied one shows that its row was edited"

    def _rare_share(self, kind: str, column: Column) -> float:
        """The share of the filled cells whose value occurs at one node alone, as a message's time does."""
        rare = column.counts == 1
        if kind == "edge":
            pairs = self.tables.pairs
            values = np.concatenate([column.codes, column.codes[pairs[:, 0] != pairs[:, 1]]])
            nodes = np.concatenate([pairs[:, 0], pairs[pairs[:, 0] != pairs[:, 1], 1]])
            places, rows = np.unique((values << 32) + nodes, return_counts=True)
            value = places >> 32
            rare[value[rows == column.counts[value]]] = True
        return column.counts[rare & ~column.blank].sum() / max(column.counts[~column.blank].sum(), 1)

    @cached_property
    def _measurements(self) -> set[str]:
        return set(measurements(self.tables))

    @cached_property
    def _drawing(self) -> list[str]:
        """Positions that keep neighbours close, and what goes with them. Reading has left out plainer drawings."""
        columns = self.tables.node_columns
        named = [name for name in columns if re.fullmatch(r"(pos(ition)?|layout)?[xyz]", plain(name))]
        axes = [name for name in named if columns[name].numbers is not None]
        if sum(len(columns[name].values) > 3 for name in axes) < 2 or not self.tables.structure.n_edges:
            return []
        points = np.hstack([columns[name].features() for name in axes])
        low, high = self.tables.structure.edges.T
        between_neighbours = np.square(points[low] - points[high]).sum(axis=1).mean()
        between_any_two = 2 * points.var(axis=0).sum()
        return [*axes, "size", "color", "colour"] if between_neighbours < between_any_two / 2 else []

    @cached_property
    def _statistics(self) -> dict[str, NDArray[np.float64]]:
        structure = self.tables.structure
        graph = structure.to_igraph()
        clustering = np.array(graph.transitivity_local_undirected(mode="zero"))
        statistics = {
            "degree": structure.degrees,
            "PageRank": graph.pagerank(),
            "core number": graph.coreness(),
            "clustering coefficient": clustering,
            "triangles": np.rint(clustering * structure.degrees * (structure.degrees - 1)),
        }
        if structure.n_nodes * structure.n_edges < 3e7:  # About a second.
            statistics |= {"betweenness": graph.betweenness(), "closeness": np.nan_to_num(graph.closeness())}

        weights: dict[str, NDArray | None] = {"number of edges": None}
        for name, column in self.tables.edge_columns.items():
            if column.numbers is not None:
                weights[f"total {name}"] = column.features()[:, 0]
        for name, weight in weights.items():
            out, into = (np.bincount(end, weight, structure.n_nodes) for end in self.tables.pairs.T)
            statistics |= {name: out + into, f"outgoing {name}": out, f"incoming {name}": into}
        return {name: _ranks(np.asarray(values, float).round(10)) for name, values in statistics.items()}


def _words(name: str) -> list[str]:
    """The words of ``sent_at`` or ``messageID``, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _is_time(name: str, column: Column) -> bool:
    if _TIME_WORDS.intersection(_words(name)):
        return True
    return column.numbers is None and all(map(_DATE_OR_CLOCK.search, column.values[~column.blank][:SAMPLE]))


def _numbers_edges(name: str, column: Column) -> bool:
    """Whether it is an edge id or a row number. Erasing half of the nodes may take most of the rows."""
    if plain(name) in ("id", "edgeid", "index", "indexlevel0"):
        return 2 * len(column.values) > len(column.codes)
    return not _is_time(name, column) and _counts_rows(column, gaps=20)


def _counts_rows(column: Column, gaps: float) -> bool:
    """Whether it has a distinct whole number in each row, spanning at most ``gaps`` times the rows."""
    rows = len(column.codes)
    if column.numbers is None or len(column.values) < max(rows, LEAST_ROWS):
        return False
    return bool(not (column.numbers % 1).any() and np.ptp(column.numbers) < gaps * rows)


def _determines(nodes: NDArray[np.int64], column: Column) -> bool:
    """Whether all rows of one node agree in the column, and not just because it has one usual value."""
    unusual = column.codes != column.counts.argmax()
    agreements = unusual.sum() - len(pd.unique(nodes[unusual]))
    combinations = pd.unique((nodes << 32) + column.codes)
    return bool(agreements >= LEAST_ROWS and len(combinations) == len(pd.unique(nodes)))


def _ranks(values: NDArray) -> NDArray[np.float64]:
    """Scaled so that a dot product is Spearman's correlation."""
    centred = stats.rankdata(values) - (len(values) + 1) / 2
    return centred / (np.linalg.norm(centred) or 1)
