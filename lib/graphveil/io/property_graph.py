"""A graph as a table of nodes and a table of edges, and the simple graph with features that they describe."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph
from graphveil.io.columns import Column, SparseFeatures
from graphveil.io.formats.parsed import check_size, positions_in


class PropertyGraph:
    """Node i of every graph and array here is row i of ``nodes``.

    Attributes:
        nodes: the attributes as text, indexed by id.
        edges: a row for each edge as listed, with any direction, weights and repeats.
        matrices: sparse features of over 200 columns, by name, with a row for each node.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    matrices: dict[str, sparse.csr_array]

    @property
    def ends(self) -> tuple[str, str]:
        """The edge columns that name the two nodes."""
        raise NotImplementedError

    @property
    def name_column(self) -> str | None:
        """The node column that holds labels."""
        raise NotImplementedError

    @property
    def ids(self) -> pd.Index:
        """Each node's id, as text."""
        return self.nodes.index

    @cached_property
    def names(self) -> pd.Index:
        """What to call each node: its label where it has one, and else its id."""
        if self.name_column not in self.nodes:
            return self.ids
        labels = pd.Index(self.nodes[self.name_column].astype("str"))
        return labels.where(labels != "", self.ids).rename(None)

    @cached_property
    def pairs(self) -> NDArray[np.int64]:
        """The two nodes of each row of ``edges``."""
        return np.column_stack([positions_in(self.ids, self.edges[end]) for end in self.ends])

    @cached_property
    def structure(self) -> Graph:
        return Graph(self.pairs, n_nodes=len(self.ids))

    @cached_property
    def node_columns(self) -> dict[str, Column]:
        return {name: Column(cells) for name, cells in self.nodes.items()}

    @cached_property
    def edge_columns(self) -> dict[str, Column]:
        return {name: Column(cells) for name, cells in self.edges.items() if name not in self.ends}

    @cached_property
    def sparse_features(self) -> dict[str, SparseFeatures]:
        return {name: SparseFeatures(matrix) for name, matrix in self.matrices.items()}

    @property
    def attributes(self) -> list[str]:
        """The names of the node columns and of the matrices."""
        return [*self.nodes, *self.matrices]

    def features(self, names: Collection[str]) -> list[str]:
        """Those of some attributes that are columns of numbers or categories, and then those that are matrices."""
        columns = [name for name in names if name in self.node_columns and name != self.name_column]
        matrices = [name for name in self.matrices if name in names]
        return [name for name in columns if self.node_columns[name].width] + matrices

    def graph_with(self, features: Collection[str], coded_as: "PropertyGraph | None" = None) -> Graph:
        """The simple graph with some :meth:`features`, by the categories of these tables or of others."""
        if not features:
            return self.structure
        coding = coded_as or self
        columns = {name: coding.node_columns[name] for name in features if name not in self.matrices}
        check_size(len(self.ids), sum(column.width for column in columns.values()))
        blocks: list[NDArray] = [column.features(self.node_columns[name]) for name, column in columns.items()]
        blocks += [coding.sparse_features[name].dense(self.matrices[name]) for name in features if name not in columns]
        return self.structure.with_features(np.hstack(blocks))
