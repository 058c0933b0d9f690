"""From the adversaries' findings to an audit's tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphveil.exposure.adversaries import TIERS, Attempt, Attempts
from graphveil.exposure.cost import Cost
from graphveil.exposure.findings import ARBITRARY_SEED, Nodes
from graphveil.graph import Graph

CHANCE_DRAWS = 20
Z = 1.96  # For 95% intervals.


@dataclass(frozen=True, eq=False)
class Audit:
    """What :func:`audit` found.

    Attributes:
        tiers: a row each for ``blind``, ``members`` (knows some) and ``method`` (knows it). ``before`` and ``after``
            are the F1 of the tier's best adversary, ``strongest`` names the one after, and ``low`` and ``high`` are its
            95% interval. ``chance`` is the tier's score for a random group. Where nothing was edited, the last row is
            empty.
        table: a row for each adversary, with its ``tier`` and ``kind``. ``before`` and ``after`` are its mean F1 over
            the seeds, and ``before_spread`` and ``after_spread`` their standard deviations. ``chance`` is its F1 for a
            random group of the same size. ``failed`` marks one that collapsed or found no structure with every seed,
            in either graph. Its score is then missing, except that one which failed only after the edit keeps its
            score from before, unless the group was erased: breaking a detector is not hiding from it.
        cost: ``edges_removed``, ``edges_added``, ``feature_rows``; ``degree_shift``, the mean change in a member's
            degree; ``degree_distance``, between the degree distributions (Kolmogorov–Smirnov);
            ``modularity_before`` and ``modularity_after``; and ``ecs_outside``, the agreement of the other nodes'
            communities. The last three are of Leiden's partitions.
        risk: for each member, the highest F1 of an adversary who names it, as a mean over the seeds. It is indexed by
            id if the graph has ids, and else by node index.
        chance: the exposure of a random group of the same size, below which no edit can be expected to go.
    """

    tiers: pd.DataFrame
    table: pd.DataFrame
    cost: Cost
    risk: pd.Series
    chance: float

    @property
    def before(self) -> float:
        """The exposure of the original graph, which is the highest F1 of any adversary."""
        return float(self.table["before"].max())

    @property
    def after(self) -> float:
        """The exposure of the edited graph."""
        return float(self.table["after"].max())

    @property
    def strongest(self) -> str:
        """The adversary that does best on the edited graph."""
        return str(self.table["after"].idxmax())

    @property
    def failed(self) -> list[str]:
        """The adversaries that failed."""
        return self.table.index[self.table["failed"]].tolist()

    @property
    def blind_spots(self) -> list[str]:
        """The kinds of adversary of which every one failed. With any, a low exposure does not show a hidden group."""
        all_failed = self.table.groupby("kind", sort=False)["failed"].all()
        return all_failed.index[all_failed].tolist()

    def __repr__(self) -> str:
        after = f"{self.after:.2f} after ({self.strongest})"
        lines = [
            f"exposure {self.before:.2f} before, {after}, {self.chance:.2f} by chance",
            self.tiers.round(2).to_string(),
            ", ".join(f"{name} {round(value, 3)}" for name, value in self.cost._asdict().items()),
        ]
        if self.failed:
            lines.insert(1, f"failed: {', '.join(self.failed)}")
        return "\n".join(lines)


def scored(before: Attempts, after: Attempts, members: Nodes, graph: Graph, cost: Cost, erased: bool) -> Audit:
    old = _scores(before, members).reindex(list(after))
    new = _scores(after, members)
    chance = chance_draws(after, graph.n_nodes, len(members))
    shown = new if erased else new.fillna(old)
    table = pd.DataFrame(
        {
            "tier": [attempt.tier for attempt in after.values()],
            "kind": [attempt.kind for attempt in after.values()],
            "before": old["mean"],
            "after": shown["mean"],
            "before_spread": old["spread"],
            "after_spread": shown["spread"],
            "chance": chance.mean(),
            "failed": new["mean"].isna() | (old["mean"].isna() & old.index.isin(list(before))),
        },
        index=pd.Index(list(after), name="adversary"),
    )

    tiers = {}
    for tier, rows in table.dropna(subset="after").groupby("tier"):
        strongest = rows["after"].idxmax()
        f1, spread = rows.loc[strongest, ["after", "after_spread"]]
        low, high = interval(f1, len(members), spread / np.sqrt(len(after[strongest].runs)))
        by_chance = chance[rows.index].max(axis=1).mean()
        tiers[tier] = (rows["before"].max(), f1, low, high, by_chance, strongest)
    columns = ["before", "after", "low", "high", "chance", "strongest"]
    by_tier = pd.DataFrame.from_dict(tiers, "index", columns=columns).reindex(pd.Index(list(TIERS), name="tier"))
    nodes = pd.Index(members if graph.ids is None else graph.ids[members], name="node")
    risk = pd.Series(_risk(after, members), nodes, name="risk")
    return Audit(by_tier, table, cost, risk, float(chance.max(axis=1).mean()))


def interval(f1: float, n_members: int, seed_error: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of the members, with each side widened by the standard error over seeds.

    >>> [round(end, 2) for end in interval(0.5, n_members=100, seed_error=0)]
    [0.4, 0.6]
    """
    centre = (f1 + Z**2 / (2 * n_members)) / (1 + Z**2 / n_members)
    half = Z * np.sqrt(f1 * (1 - f1) / n_members + (Z / (2 * n_members)) ** 2) / (1 + Z**2 / n_members)
    below = np.hypot(f1 - (centre - half), Z * seed_error)
    above = np.hypot(centre + half - f1, Z * seed_error)
    return float(max(f1 - below, 0)), float(min(f1 + above, 1))


def recovery(attempt: Attempt, members: Nodes) -> tuple[float, float]:
    """The mean and spread of the runs that did not fail."""
    scores = [run.recovery(members) for run in attempt.runs if not run.failed]
    if not scores:
        return np.nan, np.nan
    return float(np.mean(scores)), float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0


def chance_draws(attempts: Attempts, n_nodes: int, size: int) -> pd.DataFrame:
    """Each adversary's F1, in columns, for each of some random groups."""
    random = np.random.default_rng(ARBITRARY_SEED + 1)
    groups = [random.choice(n_nodes, size, replace=False) for _ in range(CHANCE_DRAWS)]
    return pd.DataFrame({name: [recovery(each, group)[0] for group in groups] for name, each in attempts.items()})


def _scores(attempts: Attempts, members: Nodes) -> pd.DataFrame:
    return pd.DataFrame([recovery(each, members) for each in attempts.values()], list(attempts), ["mean", "spread"])


def _risk(attempts: Attempts, members: Nodes) -> np.ndarray:
    risk = np.zeros(len(members))
    for attempt in attempts.values():
        guesses = [run.best_guess(members) for run in attempt.runs if not run.failed]
        if guesses:
            risk = np.maximum(risk, np.mean([f1 * np.isin(members, named) for f1, named in guesses], axis=0))
    return risk
