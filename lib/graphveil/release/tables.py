"""A network as two tables and nothing else: what a release is made from, and what it is."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphveil.detection.classical import leiden
from graphveil.hiding.decoys import sides_of
from graphveil.io.network import Network, id_order
from graphveil.io.property_graph import PropertyGraph


class Layout(NamedTuple):
    """What the files declare, and how they are to be written, whatever their rows hold."""

    ends: tuple[str, str]  # The edge columns that name the two nodes.
    undirected: bool
    name_column: str | None
    lists_nodes: bool  # False for a bare edge list, which cannot name a node without edges.
    new_ids: pd.Series | None = None  # What the release calls each node, by its id.


@dataclass(frozen=True, eq=False)
class Tables(PropertyGraph):
    """``sides`` has each node's side of a two-mode network, and is 0 throughout in any other."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    sides: NDArray[np.int64]
    layout: Layout
    matrices: dict[str, sparse.csr_array] = field(default_factory=dict)

    @classmethod
    def of(cls, network: Network, new_ids: pd.Series | None = None) -> Self:
        """With the nodes in :attr:`order`, so that nothing can follow the order of the files."""
        layout = Layout(network.ends, network.main.undirected, network.name_column, network.lists_nodes, new_ids)
        sides = np.zeros(len(network.ids), np.int64) if network.sides is None else np.asarray(network.sides, np.int64)
        tables = cls(network.nodes, network.edges, sides, layout, network.matrices)
        tables = tables.take(tables.order)
        return tables if tables.sides.any() else tables.with_sides()

    def with_sides(self) -> Self:
        """The sides are the two ends' columns, if no node is in both; or else any two that all edges join."""
        sources, targets = self.pairs.T
        is_target = np.bincount(targets, minlength=len(self.ids)) > 0
        if not self.layout.undirected and not is_target[sources].any():
            return replace(self, sides=is_target.astype(np.int64))
        sides = sides_of(self.structure)
        return self if sides is None else replace(self, sides=sides)

    @property
    def ends(self) -> tuple[str, str]:
        return self.layout.ends

    @property
    def name_column(self) -> str | None:
        return self.layout.name_column

    @property
    def order(self) -> NDArray[np.int64]:
        """The rows in order of the ids that the release will have. With new ids, nothing may follow the old ones."""
        new_ids = self.layout.new_ids
        return id_order(self.ids if new_ids is None else pd.Index(new_ids[self.ids]))

    def with_new_ids(self) -> Self:
        return self if self.layout.new_ids is None else self._renamed(self.layout.new_ids)

    def with_old_ids(self, new_ids: pd.Series | None) -> Self:
        """For tables that were read from a release with these new ids."""
        if new_ids is None:
            return self
        old_ids = pd.Series(new_ids.index, new_ids.array)
        return self.without(self.ids.difference(old_ids.index))._renamed(old_ids)

    def _renamed(self, names: pd.Series) -> Self:
        ids = pd.Index(names[self.ids])
        edges = with_ends(self.edges, self.layout, ids, self.pairs)
        return replace(self, nodes=self.nodes.set_axis(ids), edges=edges, layout=self.layout._replace(new_ids=None))

    @cached_property
    def clusters(self) -> NDArray[np.int32]:
        return leiden(self.structure.to_igraph(), 0)

    def true_columns(self, keep: Collection[str]) -> list[str]:
        """The node columns that no edit changes: the labels, and those that the user keeps."""
        return [name for name in self.nodes if name in keep or name == self.name_column]

    def take(self, rows: NDArray[np.int64]) -> Self:
        """Some of the node rows, with all edge rows."""
        matrices = {name: matrix[rows] for name, matrix in self.matrices.items()}
        return replace(self, nodes=self.nodes.iloc[rows], sides=self.sides[rows], matrices=matrices)

    def without(self, ids: pd.Index) -> Self:
        """Without some nodes, and without every edge row that names one of them."""
        stays = ~self.ids.isin(ids)
        return replace(self.take(np.flatnonzero(stays)), edges=self.edges[stays[self.pairs].all(axis=1)])

    def plus(self, other: "Tables") -> Self:
        """With the rows of other tables as well, in this one's columns."""
        nodes = pd.concat([self.nodes, other.nodes[self.nodes.columns]])
        edges = pd.concat([self.edges, other.edges[self.edges.columns]], ignore_index=True)
        matrices = {
            name: sparse.vstack([matrix, other.matrices[name][:, : matrix.shape[1]]], format="csr")
            for name, matrix in self.matrices.items()
        }
        return replace(self, nodes=nodes, edges=edges, sides=np.append(self.sides, other.sides), matrices=matrices)

    def blank(self, ids: pd.Index) -> Self:
        """Other nodes, without edges and with rows that say nothing: empty text, and zeros in a matrix."""
        cells = {
            name: pd.Series(0 if pd.api.types.is_numeric_dtype(kind) else "", ids, kind)
            for name, kind in self.nodes.dtypes.items()
        }
        matrices = {name: sparse.csr_array((len(ids), m.shape[1]), dtype=m.dtype) for name, m in self.matrices.items()}
        sides = np.zeros(len(ids), np.int64)
        return replace(self, nodes=pd.DataFrame(cells, ids), edges=self.edges[:0], sides=sides, matrices=matrices)

    def on(self, ids: pd.Index) -> Self:
        """On exactly these nodes, in this order. Those that it lacks are blank."""
        if ids.equals(self.ids):
            return self
        tables = self.without(self.ids.difference(ids)).plus(self.blank(ids.difference(self.ids)))
        return tables.take(tables.ids.get_indexer(ids))

    def in_order(self) -> Self:
        """With the rows sorted by their content alone. Where direction means nothing, the lower id comes first."""
        order = self.order
        tables = self.take(order)
        pairs = order.argsort()[self.pairs]
        links = pairs[pairs[:, 0] != pairs[:, 1]]
        if self.layout.undirected and not two_way(links).all():
            precedence = tables.sides * len(order) + np.arange(len(order))
            pairs = np.take_along_axis(pairs, precedence[pairs].argsort(axis=1), axis=1)

        contents = [column.codes for column in self.edge_columns.values()]
        rows = np.lexsort([*contents, pairs[:, 1], pairs[:, 0]])
        return replace(tables, edges=with_ends(self.edges.iloc[rows], self.layout, tables.ids, pairs[rows]))


def changed_cells(before: Tables, after: Tables) -> dict[str, NDArray[np.int64]]:
    """For two versions of the same nodes, the rows that differ in each of the later one's columns."""
    changed = {}
    for name, new in after.node_columns.items():
        old = before.node_columns[name]
        old_codes = pd.Index(old.values, old.values.dtype).get_indexer(new.values)
        changed[name] = np.flatnonzero(old_codes[new.codes] != old.codes)
    return changed


def changed_rows(before: Tables, after: Tables) -> NDArray[np.bool_]:
    changed = np.zeros(len(before.ids), bool)
    for rows in changed_cells(before, after).values():
        changed[rows] = True
    for name, matrix in after.matrices.items():
        changed |= (matrix != before.matrices[name]).sum(axis=1) > 0
    return changed


def with_ends(rows: pd.DataFrame, layout: Layout, ids: pd.Index, pairs: NDArray[np.int64]) -> pd.DataFrame:
    """Edge rows that join other pairs of nodes."""
    ends = {end: ids[nodes] for end, nodes in zip(layout.ends, pairs.T, strict=True)}
    return rows.reset_index(drop=True).assign(**ends)


def pair_codes(pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """One number for each unordered pair."""
    return (pairs.min(axis=1) << 32) + pairs.max(axis=1)


def two_way(links: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each (source, target), whether the reverse is listed too."""
    sources, targets = links.T
    return pd.Index((targets << 32) + sources).isin((sources << 32) + targets)
