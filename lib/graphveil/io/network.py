"""A user's data as one network: its tables as they were written, and the simple graph that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph
from graphveil.io.columns import DIRECTIONS, plain
from graphveil.io.formats import parse
from graphveil.io.formats.parsed import Contents, Hints, ParsedFile, positions_in
from graphveil.io.notes import reading_notes
from graphveil.io.property_graph import PropertyGraph

NAME_COLUMNS = ("label", "name", "id")
Matrices = dict[str, sparse.csr_array]


@dataclass(frozen=True, eq=False)
class Network(PropertyGraph):
    """A network with its node ids and all its columns. Row i of ``nodes`` is node i of :meth:`graph`."""

    files: dict[Path, ParsedFile]
    hints: Hints
    nodes: pd.DataFrame
    edges: pd.DataFrame
    matrices: Matrices = field(default_factory=dict)

    @classmethod
    def of(cls, files: dict[Path, ParsedFile], hints: Hints, ids: pd.Index) -> "Network":
        """The files with their nodes in the order of ``ids``. A node that a table lacks has blank cells there."""
        tables = [pd.DataFrame(index=ids)]
        matrices: Matrices = {}
        for file in files.values():
            if file.nodes is not None and (file.nodes.shape[1] or file.matrices):
                rows = positions_in(file.nodes.index, ids)
                table = file.nodes.iloc[rows].set_axis(ids)
                if (rows < 0).any():
                    is_text = table.dtypes == "str"
                    table.loc[rows < 0, is_text] = ""
                    table.loc[rows < 0, ~is_text] = 0
                tables.append(table)
                matrices |= {name: _rows_at(matrix, rows) for name, matrix in file.matrices.items()}
        edges = next(iter(files.values())).edges
        return cls(files, hints, pd.concat(tables, axis=1).rename_axis(None), edges, matrices)

    @property
    def main(self) -> ParsedFile:
        return next(iter(self.files.values()))

    @property
    def ends(self) -> tuple[str, str]:
        return self.main.ends

    @property
    def lists_nodes(self) -> bool:
        """False for a bare edge list, which cannot name a node without edges."""
        return any(file.nodes is not None for file in self.files.values())

    @cached_property
    def sides(self) -> NDArray[np.int64] | None:
        """0 or 1 for each node, if the file declares that every edge joins two kinds of node."""
        return None if self.main.on_right is None else self.main.on_right(self.ids).astype(np.int64)

    @cached_property
    def name_column(self) -> str | None:
        """A column with a usual name for labels, in which few values repeat."""
        names = (name for wanted in NAME_COLUMNS for name in self.nodes if plain(name) == wanted)
        enough = min(len(self.ids), max(len(self.ids), 10) // 2 + 1)
        return next((name for name in names if self.nodes[name].nunique() >= enough), None)

    @property
    def community_column(self) -> str | None:
        """The column that holds communities by its name, or by the format's convention."""
        return next((name for name in self.nodes if plain(name) == "community"), self.main.classes)

    @cached_property
    def notes(self) -> list[str]:
        """What the user should know about how the files were understood."""
        notes = reading_notes(self)
        for name, features in self.sparse_features.items():
            if features.is_large:
                width = features.matrix.shape[1]
                notes.append(f"the {width:,} columns of {name!r} are analysed by their {DIRECTIONS} main directions")
        return notes

    def column(self, name: str) -> str:
        """A node column's name as the files spell it."""
        if name in self.nodes:
            return name
        if alike := [each for each in self.nodes if plain(each) == plain(name)]:
            return alike[0]
        known = get_close_matches(name, self.nodes, 3) or list(self.nodes)[:12]
        advice = f"try {', '.join(known)}" if known else "the files have none"
        raise ValueError(f"there is no node column {name!r}; {advice}")

    def graph(self, communities: str | None = None) -> Graph:
        """The simple graph. Its features are all matrices, and the other columns of numbers or categories."""
        communities = communities and self.column(communities)
        features = self.features([name for name in self.attributes if name != communities])
        graph = self.graph_with(features).with_ids(self.ids)
        if communities is None:
            return graph
        column = self.node_columns[communities]
        whole = column.numbers is not None and (column.numbers % 1 == 0).all()
        labels = column.numbers.astype(np.int64) if whole else column.values.astype(str)  # type: ignore[union-attr]
        return graph.with_communities(labels[column.codes])

    def written(self, nodes: pd.DataFrame, edges: pd.DataFrame, matrices: Matrices | None = None) -> dict[str, Any]:
        """Other tables in this network's formats, by file name: bytes, a DataFrame or a NetworkX graph.

        Rows are written in the order given, and in a two-mode file each edge must start on the first side.
        ``matrices`` have a row for each of the nodes, and are by default the network's own.
        """
        if (on_right := self.main.on_right) is not None:
            sources, targets = (on_right(pd.Index(edges[end])) for end in self.ends)
            if (sources == targets).any():
                raise ValueError("the file has two sides, so it cannot hold an edge between two nodes of one side")
        matrices = self.matrices if matrices is None else matrices
        written = {}
        for path, file in self.files.items():
            own_columns = [] if file.nodes is None else [name for name in file.nodes if name in nodes]
            own_matrices = {name: matrices[name] for name in file.matrices if name in matrices}
            written[path.name] = file.write(Contents(nodes[own_columns], edges, own_matrices))
        return written

    def read_copy(self, copy: Mapping[str, Any]) -> "Network":
        """What :meth:`written` made, with the columns' names and the order of the nodes as here.

        It has all the nodes of this network, and after them any that only the copy has.
        """
        files: dict[Path, ParsedFile] = {}
        ids = self.ids
        for path, original in self.files.items():
            hints = Hints(ids=ids if files else None, layout=original.layout, two_sides=original.on_right is not None)
            files[path] = parse(path, copy[path.name], hints)
            found = files[path].ids
            ids = ids.append(found[positions_in(ids, found) < 0])
        return Network.of(files, Hints(), ids)


def id_order(ids: pd.Index) -> NDArray[np.int64]:
    """The positions that sort ids: as numbers if all are whole numbers, else as text."""
    by_text = ids.argsort()
    if not are_whole_numbers(ids):
        return by_text
    numbers = ids.astype("int64[pyarrow]").to_numpy(np.int64)
    return by_text[numbers[by_text].argsort(kind="stable")]


def are_whole_numbers(ids: pd.Index) -> bool:
    return bool(ids.str.fullmatch(r"-?[0-9]{1,18}").all())


def _rows_at(matrix: sparse.csr_array, rows: NDArray[np.int64]) -> sparse.csr_array:
    """Row −1 is all zeros."""
    return sparse.vstack([matrix, sparse.csr_array((1, matrix.shape[1]), dtype=matrix.dtype)], format="csr")[rows]
