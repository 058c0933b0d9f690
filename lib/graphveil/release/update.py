"""``--previous``: a later release in which the same nodes have the same published rows.

Fresh decoys would not do, since two sets of decoys intersect in the group.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphveil.io.network import Network
from graphveil.release.columns import Key
from graphveil.release.decoys import Candidates, Erased
from graphveil.release.log import Log, released_files
from graphveil.release.settings import DECOYS
from graphveil.release.tables import Layout, Tables


@dataclass(frozen=True, eq=False)
class Previous:
    """An earlier release: its tables as published, and what its log says of them."""

    tables: Tables
    erased: Erased
    log: Log

    @classmethod
    def of(cls, tables: Tables, log: Log, seed: np.random.SeedSequence) -> Self:
        """A release without decoys gets some now, so that not only the members' rows stay unchanged."""
        erased = Erased(pd.Series(log.redrawn, dtype=np.int64), log.proven, log.late)
        members = pd.Index(log.members, dtype="str")
        tables = tables.on(tables.ids.union(members.union(erased.ids), sort=False))
        if not len(erased.ids.difference(members)):
            candidates = Candidates(tables, members, [], Erased(proven=False))
            erased = candidates.choose(min(DECOYS, candidates.most), seed)
        return cls(tables, erased, log)

    def check(self, current: Tables) -> None:
        shared = self.tables.ids.isin(current.ids).sum()
        if 10 * shared < min(len(self.tables.ids), len(current.ids)):
            raise ValueError(
                f"only {shared:,} of the previous release's {len(self.tables.ids):,} nodes are in this network; "
                "an update needs the same network, with the same ids"
            )

    def with_absent(self, current: Tables) -> Tables:
        """With the redrawn nodes that the new files lack. Of those, only the labels are known."""
        absent = current.blank(self.erased.ids.difference(current.ids))
        if (label := current.name_column) in self.tables.nodes:
            absent.nodes[label] = self.tables.nodes.loc[absent.ids, label]
        return current.plus(absent).in_order()

    def lacks(self, current: Tables) -> dict[Key, str]:
        """The columns for which the redrawn nodes have no published cells."""
        missing = [("node", name) for name in current.nodes if name not in self.tables.nodes]
        missing += [("node", name) for name in current.matrices if name not in self.tables.matrices]
        missing += [("edge", name) for name in current.edge_columns if name not in self.tables.edges]
        return dict.fromkeys(missing, "the previous release did not have it")

    def published(self, current: Tables) -> Tables:
        """The redrawn nodes' rows, and every edge row that names one of them."""
        is_redrawn = self.tables.ids.isin(self.erased.ids)
        edges = self.tables.edges[is_redrawn[self.tables.pairs].any(axis=1)]
        edges = edges.rename(columns=dict(zip(self.tables.ends, current.ends, strict=True)))
        rows = self.tables.on(self.tables.ids[is_redrawn])
        sides = rows.sides if current.sides.any() else np.zeros_like(rows.sides)
        return replace(rows, edges=edges, sides=sides, layout=current.layout)

    def late(self, members: pd.Index) -> list[str]:
        """Members whose true edges were published, in this release or one before it."""
        joined = members.difference(self.erased.ids).intersection(self.tables.ids)
        return [*self.erased.late, *joined]

    def news(self, members: pd.Index, present: pd.Index) -> Iterator[str]:
        """What has changed about the members. ``present`` are the nodes of the new files."""
        if left := len(pd.Index(self.log.members).difference(members)):
            yield f"Former members stay redrawn ({left:,}), since their true edges would show who they were."
        if gone := len(self.erased.ids.difference(present)):
            yield (
                f"Redrawn nodes that are no longer in your files stay in the release as published ({gone:,}), "
                "since their leaving could tell members from decoys."
            )


def read_release(folder: Path, log: Log, network: Network) -> Tables:
    """The tables of a saved release. Its files may have other names than the network's, but not other formats."""
    if not log.files:
        return _load_tables(folder / "private", Tables.of(network).layout)
    files = released_files(folder, log)
    problem = f"an update needs files like the previous release's ({', '.join(map(repr, files))})"
    if [Path(name).suffix.lower() for name in files] != [path.suffix.lower() for path in network.files]:
        raise ValueError(f"{problem}: as many, and of the same kinds")
    try:
        copy = network.read_copy({path.name: each for path, each in zip(network.files, files.values(), strict=True)})
    except ValueError as error:
        raise ValueError(f"{problem}, with the same separator, header and names for the id columns") from error
    named = np.concatenate([file.ids for file in copy.files.values()])
    tables = Tables.of(copy)
    new_ids = pd.Series(log.renamed, dtype="str") if log.renamed else None
    return tables.on(tables.ids[tables.ids.isin(named)]).with_old_ids(new_ids)


def save_tables(folder: Path, tables: Tables) -> None:
    """For an update of a release that has no files. The ends of an edge come first."""
    tables.nodes.to_parquet(folder / "published_nodes.parquet", index=True)
    tables.edges[[*tables.ends, *tables.edge_columns]].to_parquet(folder / "published_edges.parquet")
    for name, matrix in tables.matrices.items():
        sparse.save_npz(folder / f"published_{name.encode().hex()}.npz", matrix)


def _load_tables(folder: Path, layout: Layout) -> Tables:
    nodes = pd.read_parquet(folder / "published_nodes.parquet")
    edges = pd.read_parquet(folder / "published_edges.parquet")
    matrices = {
        bytes.fromhex(file.stem.removeprefix("published_")).decode(): sparse.load_npz(file)
        for file in folder.glob("published_*.npz")
    }
    layout = layout._replace(ends=tuple(edges.columns[:2]))
    return Tables(nodes, edges, np.zeros(len(nodes), np.int64), layout, matrices).with_sides()
