"""Drafts of one release. Each is audited as it reads back from what would be published."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graphveil.exposure.audit import Audit, audit
from graphveil.exposure.observed import LARGE_FROM
from graphveil.io.network import Network
from graphveil.release.budget import edit_within_budget
from graphveil.release.columns import Columns, Key
from graphveil.release.decoys import Candidates, Erased
from graphveil.release.redrawing import erase, rebuild
from graphveil.release.settings import Concealment
from graphveil.release.tables import Tables
from graphveil.release.update import Previous


@dataclass(frozen=True, eq=False)
class Draft:
    """``read`` is what a reader makes of ``written``, on the nodes of the original.

    ``settings`` have the method and its budget or decoys. With a budget, nobody is ``erased``.
    """

    settings: Concealment
    tables: Tables
    columns: Columns
    erased: Erased
    written: dict[str, Any]
    read: Tables


@dataclass(frozen=True, eq=False)
class Drafter:
    """``groups`` maps each group's name to its ids, and ``unwanted`` the columns that are ruled out to the reason."""

    network: Network
    original: Tables
    groups: dict[str, pd.Index]
    settings: Concealment
    unwanted: dict[Key, str]
    previous: Previous | None
    say: Callable[[str], None] | None

    @property
    def members(self) -> pd.Index:
        return self.original.ids[self.original.ids.isin(np.concatenate(list(self.groups.values())))]

    @property
    def candidates(self) -> Candidates:
        if self.previous is None:
            return Candidates(self.original, self.members, self.settings.keep, Erased())
        earlier = replace(self.previous.erased, late=self.previous.late(self.members))
        is_new = ~self.original.ids.isin(self.previous.tables.ids)
        return Candidates(self.original, self.members, self.settings.keep, earlier, is_new)

    def redrawn(self, decoys: int, seed: np.random.SeedSequence, proven: bool = True) -> Draft:
        """With the members and so many decoys for each redrawn or omitted."""
        method = "omit" if self.settings.method == "omit" else "redraw"
        self._tell(f"{method}, {decoys} decoys: editing")
        decoy_seed, drawing_seed = seed.spawn(2)
        erased = self.candidates.choose(decoys, decoy_seed)
        tables, columns = rebuild(
            erase(self.original, erased.ids, self.settings.keep),
            drawing_seed,
            omit=method == "omit",
            decoys=decoys > 0 or self.previous is not None,
            keep=self.settings.keep,
            unwanted=self.unwanted,
            published=None if self.previous is None else self.previous.published(self.original),
        )
        settings = self.settings.model_copy(update={"method": method, "decoys": decoys})
        return self._written(settings, tables, columns, replace(erased, proven=erased.proven and proven))

    def within(self, budget: float, seed: np.random.SeedSequence) -> Draft:
        """With only the members edited."""
        settings = self.settings.model_copy(update={"method": self.settings.method or "disperse", "budget": budget})
        self._tell(f"{settings.method}, budget {budget:g}: editing")
        groups = [self.original.ids.get_indexer(ids) for ids in self.groups.values()]
        tables, columns = edit_within_budget(self.original, groups, settings, self.unwanted, seed)
        return self._written(settings, tables, columns, Erased(proven=False))

    def _written(self, settings: Concealment, tables: Tables, columns: Columns, erased: Erased) -> Draft:
        public = tables.with_new_ids()
        written = self.network.written(public.nodes, public.edges, public.matrices)
        read = Tables.of(self.network.read_copy(written)).with_old_ids(tables.layout.new_ids).on(self.original.ids)
        if not np.array_equal(read.structure.edges, tables.on(self.original.ids).structure.edges):
            raise ValueError(
                "the release does not read back as it was written, so it was discarded; try another format"
            )
        # A matrix has zeros for a column that was left out, and a list of features omits one that nobody has.
        read = replace(read, nodes=read.nodes.reindex(columns=tables.nodes.columns, fill_value=""))
        return Draft(settings, tables, columns, erased, written, read)

    def audits(self, draft: Draft, seed: np.random.SeedSequence) -> dict[str, Audit]:
        """For each group. The original is audited without the columns that the draft leaves out."""
        features = self.original.features(draft.tables.attributes)
        before = self.original.graph_with(features)
        after = draft.read.graph_with(features, coded_as=self.original)
        audits = {}
        for name, ids in self.groups.items():
            self._tell(f"auditing {name!r}")
            audits[name] = audit(
                before,
                self.original.ids.isin(ids),
                after,
                method=draft.settings.method,
                budget=draft.settings.budget,
                decoys=round(len(draft.erased.ids) / len(ids)) - 1 if len(draft.erased.ids) else None,
                repeats=1 if before.n_nodes > LARGE_FROM else 3,  # To keep a large audit quick.
                seed=int(seed.generate_state(1)[0]),
                progress=self.say is not None,
            )
        return audits

    def _tell(self, step: str) -> None:
        if self.say is not None:
            self.say(step)
