"""One release at one budget: edit the tables, write them, read them back, and audit what was read."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.exposure.audit import Audit, audit
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.io.columns import Column
from graphveil.io.groups import around_group
from graphveil.io.reading import Network, read_network
from graphveil.release.edges import edit_edges, without_isolating
from graphveil.release.giveaways import COPY_FROM, TELLING_FROM, derived
from graphveil.release.nodes import rewrite, telling


@dataclass(frozen=True, eq=False)
class Draft:
    """``before`` and ``after`` have the release's columns as features. ``cells`` holds the node columns that changed.

    ``left_out`` and ``edited`` map ("node" or "edge", column) to the reason.
    """

    budget: float
    before: Graph
    after: Graph
    audit: Audit
    cells: dict[str, pd.Series]
    left_out: dict[tuple[str, str], str]
    edited: dict[tuple[str, str], str]


class Drafter:
    """Releases of one network for one group. ``naming`` is the column that was used to name the group."""

    def __init__(
        self,
        network: Network,
        members: NDArray[np.int64],
        method: str,
        seed: int,
        naming: str | None = None,
        keep: Sequence[str] = (),
        drop: Sequence[str] = (),
        feature_rows: int | None = None,
    ) -> None:
        self.network, self.members, self.method = network, members, method
        self.is_member = np.isin(np.arange(len(network.ids)), members)
        self.options = {} if feature_rows is None else {"feature_rows": feature_rows}
        self.method_seed, self.table_seed, self.audit_seed = (
            np.random.SeedSequence(seed).generate_state(3, np.uint64).tolist()
        )
        attributes = network.edges.columns.drop(list(network.main.ends))
        self.keep, self.drop = (
            {name if name in attributes else network.column(name) for name in each} for each in (keep, drop)
        )
        naming = naming and network.column(naming)
        if clash := self.keep & {naming, *self.drop}:
            raise ValueError(f"the column {min(clash)!r} cannot be kept: it names the group, or is also to be dropped")
        reasons = derived(network) | telling(network.columns, self.is_member, COPY_FROM)
        reasons |= {name: "you asked for that" for name in self.drop if name in network.nodes}
        reasons |= {naming: "it named the group"} if naming else {}
        self.left_out = {name: reason for name, reason in reasons.items() if name not in self.keep}
        self._before: tuple[list[str], Graph] = (network.feature_columns(list(self.left_out)), self.graph)

    @cached_property
    def graph(self) -> Graph:
        graph = self.network.graph(without=list(self.left_out))
        return around_group(graph, self.members) if self.method == "fcom_dice" else graph

    def draft(self, budget: float, folder: Path, progress: bool = True) -> Draft:
        network, random = self.network, np.random.default_rng(self.table_seed)
        edits = METHODS[self.method](self.graph, self.members, budget, seed=self.method_seed, **self.options)
        edits = without_isolating(self.graph, edits)
        cells = rewrite(network, self.left_out, edits, random)
        remaining = {name: each for name, each in network.columns.items() if name not in self.keep | set(self.left_out)}
        remaining |= {name: Column(each) for name, each in cells.items() if name in remaining}
        left_out = self.left_out | telling(remaining, self.is_member, TELLING_FROM)
        cells = {name: each for name, each in cells.items() if name not in left_out}
        nodes = {name: cells.get(name, each) for name, each in network.nodes.items() if name not in left_out}
        intended = self.graph.apply(edits)
        edges = edit_edges(network, intended, self.is_member, random, self.keep, self.drop)
        network.write(folder, pd.DataFrame(nodes, network.ids), edges.table)

        if (used := network.feature_columns(list(left_out))) != self._before[0]:
            self._before = used, network.graph(without=list(left_out))
        before, after = self._before[1], self._read_back(folder, used, set(nodes), list(edges.table))
        if not np.array_equal(after.edges, intended.edges):
            raise ValueError(
                "the release does not read back as it was written, so it was discarded; try another format"
            )
        changes = {name: (each != network.nodes[name]) & each.notna() for name, each in cells.items()}
        edited = {("node", name): f"changed for {each.sum():,} of the members" for name, each in changes.items()}
        omitted = {("node", name): reason for name, reason in left_out.items()}
        omitted |= {("edge", name): reason for name, reason in edges.left_out.items()}
        edited |= {("edge", name): reason for name, reason in edges.edited.items()}
        result = audit(before, self.members, after, seed=self.audit_seed, progress=progress)
        return Draft(budget, before, after, result, cells, omitted, edited)

    def _read_back(self, folder: Path, used: list[str], written: set[str], edge_columns: list[str]) -> Graph:
        """The files in a folder as a graph with the original's node numbers and feature columns."""
        network, main = self.network, self.network.main
        files, ends = [folder / path.name for path in network.parts], list(main.ends) if main.header else None
        if main.header is False:
            ends = [f"column {edge_columns.index(end) + 1}" for end in main.ends]
        with warnings.catch_warnings(action="ignore"):
            back = read_network(files[0], files[1:], ends=ends, header=main.header)
        tables = [pd.DataFrame(index=network.ids)]
        for part, copy in zip(network.parts.values(), back.parts.values(), strict=True):
            if part.nodes is not None and copy.nodes is not None:
                names = [name for name in part.nodes if name in written]
                shifted = len(names) == copy.nodes.shape[1] and any(name.startswith("column ") for name in names)
                tables.append(
                    (copy.nodes.set_axis(names, axis=1) if shifted else copy.nodes).reindex(network.ids, fill_value="")
                )
        # A list of feature ids no longer mentions a feature that nobody has.
        table = pd.concat(tables, axis=1).reindex(columns=used, fill_value=0)
        features = [network.columns[name].features(Column(cells)) for name, cells in table.items()]
        pairs = network.ids.get_indexer(back.ids)[back.pairs]
        return Graph(pairs, np.hstack(features) if features else None, n_nodes=len(network.ids))
