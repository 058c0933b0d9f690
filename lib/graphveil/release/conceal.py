"""``conceal``: a network and its groups in, and a release with its private account out."""

import json
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphveil.files import new_folder, write_private
from graphveil.io.network import Network
from graphveil.io.reading import read_network
from graphveil.release import findings, log, report
from graphveil.release.columns import Key
from graphveil.release.drafts import Draft, Drafter
from graphveil.release.drawing import drawings
from graphveil.release.groups import find_groups
from graphveil.release.new_ids import draw_new_ids
from graphveil.release.search import cheapest
from graphveil.release.settings import DECOYS, Concealment
from graphveil.release.tables import Tables
from graphveil.release.update import Previous, read_release, save_tables


@dataclass(frozen=True, eq=False)
class Release:
    """What :func:`conceal` made. Only ``edges`` and ``nodes``, ``graph`` or ``files`` are to be published.

    Attributes:
        edges, nodes, graph: the release, with the original's ids and types, where it was given as DataFrames or as a
            NetworkX graph.
        files: the release's bytes by file name, where it was given as files.
        findings: all that the command prints with ``--json``.
        report: the private report, as a web page.
        edit_log: every edit, the decoys, the seed, and in ``renamed`` any new ids by the old ones.
    """

    edges: Any
    nodes: Any
    graph: Any
    files: dict[str, bytes]
    findings: findings.Findings
    report: str
    edit_log: dict[str, Any]
    _tables: Tables

    @property
    def decision(self) -> str:
        """Whether to publish, in a sentence."""
        return self.findings["decision"]

    @property
    def verdict(self) -> str:
        """A word for the most exposed group, from "hidden" to "exposed"."""
        return self.findings["verdict"]

    @property
    def exposure(self) -> float:
        """The best F1 with which an adversary recovers the most exposed group."""
        return self.findings["exposure"]

    @property
    def guarantee(self) -> dict[str, Any] | None:
        """That group's bound on ``precision`` and ``f1``, if it has one."""
        return self.findings["guarantee"]

    def save(self, out: str | Path) -> None:
        """Write ``out/release`` and ``out/private``, or nothing. ``previous`` takes that folder.

        Only files are written to ``out/release``. Save DataFrames or a graph in whatever form you wish to publish.
        """
        with new_folder(Path(out)) as folder:
            (folder / "release").mkdir()
            for name, content in self.files.items():
                (folder / "release" / name).write_bytes(content)
            (folder / "private").mkdir(mode=0o700)
            write_private(folder / log.PATH, json.dumps(self.edit_log, indent=1))
            write_private(folder / "private/audit.json", json.dumps(self.findings, indent=1))
            write_private(folder / "private/report.html", self.report)
            if renamed := self.edit_log["renamed"]:
                for number, group in enumerate(self.findings["groups"], 1):
                    members = "".join(f"{renamed[member]}\n" for member in group["members"])
                    write_private(folder / f"private/members_{number}.txt", members)
            if not self.edit_log["files"]:
                save_tables(folder / "private", self._tables)

    def __repr__(self) -> str:
        return "\n".join(report.lines(self.findings))


def conceal(
    edges: Any,
    members: Any = None,
    nodes: Any = None,
    *,
    column: str | None = None,
    value: Any = None,
    previous: Release | str | Path | None = None,
    undirected: bool = False,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
    **settings: Any,
) -> Release:
    """A copy of a network in which some groups are hard to find, with a verdict on it. The input is not changed.

    By default, the members and three decoys for each are redrawn, which bounds what any adversary can learn.

    Args:
        edges: a DataFrame of edges, a NetworkX graph or a file.
        members: one group's node ids or labels, or a file of them; or a list or a dictionary of several groups.
        nodes: one or more node tables, as DataFrames or files.
        column, value: in place of ``members``, a node column and one or more of its values.
        previous: this network's last release, or the folder that it was saved in.
        settings: ``decoys``, ``budget``, ``max_exposure``, ``method``, ``feature_rows``, ``keep``, ``drop``,
            ``new_ids`` and ``seed``, which are the command's options. The others are those of :func:`read_network`.
    """
    chosen = Concealment(**settings)
    if previous is not None and (chosen.budget, chosen.max_exposure) != (None, None):
        raise ValueError("--previous keeps what that release published, so it takes no --budget or --max-exposure")
    if chosen.seed is None:
        chosen = chosen.but(seed=secrets.randbits(128))
    draft_seed, audit_seed, update_seed, id_seed = np.random.SeedSequence(chosen.seed).spawn(4)

    network = read_network(edges, nodes, ends=ends, header=header, encoding=encoding, undirected=undirected)
    if len({path.name.lower() for path in network.files}) < len(network.files):
        raise ValueError("two input files have the same name, so one release cannot hold both; rename one")
    earlier = None
    if previous is not None:
        earlier = _previous(previous, network, update_seed)
        chosen = _continuing(chosen, earlier.log)
    new_ids = draw_new_ids(network, earlier.log.renamed if earlier else {}, id_seed) if chosen.new_ids else None
    original = Tables.of(network, new_ids)
    chosen, unwanted = _with_columns(chosen, network, column)
    if earlier is not None:
        earlier.check(original)
        unwanted = earlier.lacks(original) | unwanted
        original = earlier.with_absent(original)
    # A member who is absent from this month's files may still be listed.
    everyone = replace(network, nodes=original.nodes.loc[network.ids.union(original.ids, sort=False)])
    groups = find_groups(everyone, members, column, value)
    say = partial(print, file=sys.stderr) if progress else None
    drafter = Drafter(network, original, groups, chosen, unwanted, earlier, say)

    if chosen.max_exposure is not None:
        result, tried = cheapest(drafter, chosen.max_exposure, draft_seed)
    else:
        result = findings.audited(drafter, _draft(drafter, draft_seed), audit_seed)
        tried = [result.outline]
    return _release(drafter, result.draft, findings.of_release(drafter, result, tried))


def _continuing(settings: Concealment, earlier: log.Log) -> Concealment:
    """An update goes on with the method and the ids of the last release."""
    if settings.new_ids and not earlier.renamed:
        raise ValueError(
            "the previous release has the true ids, and --new-ids could be matched to them by the edges; "
            "if it was never published, leave out --previous"
        )
    method = settings.method or ("omit" if earlier.method == "omit" else "redraw")
    return settings.but(method=method, new_ids=bool(earlier.renamed))


def _with_columns(settings: Concealment, network: Network, naming: str | None) -> tuple[Concealment, dict[Key, str]]:
    """The settings with the columns as the files spell them, and the columns that the user has ruled out."""
    edge_columns = network.edges.columns.drop(list(network.ends))
    keep = [name if name in edge_columns else network.column(name) for name in settings.keep]
    drop = [name if name in [*edge_columns, *network.matrices] else network.column(name) for name in settings.drop]
    unwanted = {("node", name): "you asked for that" for name in drop if name in network.attributes}
    unwanted |= {("edge", name): "you asked for that" for name in drop if name in edge_columns}
    if settings.new_ids and network.name_column is not None and network.name_column not in keep:
        unwanted["node", network.name_column] = "it would undo the new ids"
    if naming is not None:
        unwanted["node", network.column(naming)] = "it named the group"
    if clash := {name for _, name in unwanted}.intersection(keep):
        raise ValueError(f"the column {min(clash)!r} cannot be kept: it names the group, or is also to be dropped")
    return settings.model_copy(update={"keep": keep, "drop": drop}), unwanted


def _previous(previous: Release | str | Path, network: Network, seed: np.random.SeedSequence) -> Previous:
    if isinstance(previous, Release):
        return Previous.of(previous._tables, log.Log.model_validate(previous.edit_log), seed)
    entries = log.read_log(Path(previous))
    return Previous.of(read_release(Path(previous), entries, network), entries, seed)


def _draft(drafter: Drafter, seed: np.random.SeedSequence) -> Draft:
    settings = drafter.settings
    if settings.budget is not None:
        return drafter.within(settings.budget, seed)
    return drafter.redrawn(DECOYS if settings.decoys is None else settings.decoys, seed)


def _release(drafter: Drafter, draft: Draft, found: findings.Findings) -> Release:
    original = drafter.original
    pictures = [drawings(original.ids.get_indexer(ids), original, draft.read) for ids in drafter.groups.values()]
    edit_log = {
        "format": log.FORMAT,
        **found["settings"],
        "members": drafter.members.tolist(),
        "redrawn": draft.erased.strata.to_dict(),
        "proven": draft.erased.proven,
        "late": draft.erased.late,
        "renamed": {} if original.layout.new_ids is None else original.layout.new_ids.to_dict(),
        "left_out": found["left_out"],
        "edited": found["edited"],
        **log.changes(original, draft.read),
        "files": {},
    }
    files = {name: content for name, content in draft.written.items() if isinstance(content, bytes)}
    if len(files) == len(draft.written):
        edit_log["files"] = {
            path.name: log.patch(path.read_bytes(), files[path.name]) for path in drafter.network.files
        }
    objects = {name: _without_unused_categories(each) for name, each in draft.written.items() if name not in files}
    tables = [table for name, table in objects.items() if name.startswith("nodes")]
    nodes = tables[0] if len(tables) == 1 else tables or None
    page = report.page(found, pictures)
    return Release(objects.get("edges"), nodes, objects.get("graph"), files, found, page, edit_log, draft.tables)


def _without_unused_categories(table: Any) -> Any:
    """A categorical column would still list the values that only the erased nodes had, or the old ids."""
    if isinstance(table, pd.DataFrame):
        for name, cells in table.select_dtypes("category").items():
            table[name] = cells.cat.remove_unused_categories()
        if isinstance(table.index, pd.CategoricalIndex):
            table.index = table.index.remove_unused_categories()
    return table
