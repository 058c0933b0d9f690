"""Which nodes a release erases, and the bound that they buy each group."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.hiding.decoys import Bound, bound, choose_decoys
from graphveil.release.node_rows import identifies
from graphveil.release.tables import Tables

PROVISO = "ids, labels and outside knowledge do not tell members from decoys"


@dataclass(frozen=True)
class Erased:
    """The members and their decoys.

    Attributes:
        strata: a number for each, by id. An outsider can tell two strata apart, but not two nodes of one stratum.
        proven: whether the bound holds. It does not for a release that was chosen by its audit.
        late: members whose true edges an earlier release had already published.
    """

    strata: pd.Series = field(default_factory=lambda: pd.Series([], pd.Index([], dtype="str"), np.int64))
    proven: bool = True
    late: list[str] = field(default_factory=list)

    @property
    def ids(self) -> pd.Index:
        return self.strata.index

    def bound(self, members: pd.Index) -> Bound:
        """That of the stratum with the greatest share of members."""
        shares = pd.Series(self.ids.isin(members)).groupby(self.strata.to_numpy()).agg(["mean", "sum", "size"])
        worst = shares.loc[shares["mean"].idxmax()]
        return bound(int(worst["sum"]), int(worst["size"]))

    def guarantee(self, members: pd.Index) -> dict[str, Any] | None:
        """The bound for one group as plain data, or None if there is none."""
        if not self.proven or (limits := self.bound(members)).precision == 1:
            return None
        late = members.intersection(pd.Index(self.late)).tolist()
        return limits._asdict() | {"redrawn": len(self.ids), "proviso": PROVISO, "except": late}


class Candidates:
    """The nodes that may serve as decoys. Each must match its member in all that stays true.

    That is its side, its cells in the kept columns and, in an update, whether it is new.
    """

    def __init__(
        self,
        tables: Tables,
        members: pd.Index,
        keep: list[str],
        earlier: Erased,
        is_new: NDArray[np.bool_] | None = None,
    ) -> None:
        self.ids = tables.ids
        self.earlier = earlier
        self.is_member = tables.ids.isin(members.difference(earlier.ids))
        self.matched = [name for name in keep if name in tables.nodes and not identifies(tables.node_columns[name])]
        facts = [tables.sides, *(tables.node_columns[name].codes for name in self.matched)]
        if is_new is not None:
            facts.append(is_new)
        self.strata = np.unique(np.column_stack(facts), axis=0, return_inverse=True)[1].ravel()
        self.is_taken = tables.ids.isin(earlier.ids)
        if tables.sides.any():  # Without an edge, a node's side may be unknown.
            self.is_taken |= (tables.structure.degrees == 0) & ~self.is_member

    @property
    def most(self) -> int:
        """The most decoys for each member that can be matched, and that leave half of the graph as it is."""
        within_half = (len(self.ids) // 2 - len(self.earlier.ids)) // self.is_member.sum() - 1
        return int(max(min(within_half, self._most_matching), 0))

    @property
    def _most_matching(self) -> int:
        members = np.bincount(self.strata, self.is_member)
        available = np.bincount(self.strata, ~self.is_taken)
        return int((available[members > 0] // members[members > 0]).min()) - 1

    def choose(self, decoys: int, seed: np.random.SeedSequence) -> Erased:
        """The nodes that were erased earlier, and the other members with their decoys."""
        if not self.is_member.any():
            return self.earlier
        if decoys > self.most:
            raise ValueError(self._what_is_possible(decoys))
        members = np.flatnonzero(self.is_member)
        nodes = choose_decoys(len(self.ids), members, decoys, seed, self.strata, np.flatnonzero(self.is_taken))
        first_stratum = self.earlier.strata.to_numpy().max(initial=-1) + 1
        strata = pd.Series(first_stratum + self.strata[nodes], self.ids[nodes])
        return Erased(pd.concat([self.earlier.strata, strata]), self.earlier.proven, self.earlier.late)

    def _what_is_possible(self, decoys: int) -> str:
        size = int(self.is_member.sum())
        problem = f"{size:,} members with {decoys} decoys each would take over half of the {len(self.ids):,} nodes"
        if decoys > self._most_matching and self.strata.any():
            facts = ["their side", *(f"the kept column {name!r}" for name in self.matched)]
            if len(self.earlier.ids):
                facts.append("being new or not")
            problem = f"{decoys} decoys each need more nodes that match the members (in {', '.join(facts)})"
        measured = "--decoys 0" if len(self.earlier.ids) else "--decoys 0 or --max-exposure"
        measured += ", for a measured verdict without a bound"
        if not self.most:
            return f"{problem}. Not even one decoy each is possible, only {measured}"
        best = bound(1, 1 + self.most)
        return (
            f"{problem}. What is possible is --decoys {self.most}, which bounds precision at {best.precision:.2f} "
            f"and F1 at {best.f1:.2f}; or {measured}"
        )
