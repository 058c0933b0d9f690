"""The poster's experiments on one task with one seed. Each yields rows of one long table.

A row has an ``experiment``, a ``variant`` within it, the ``rate`` asked for and the number of ``edits`` made. Its
measures are ``frozen`` and ``retrained`` test accuracy, and against the clean graph, how many of all nodes'
predictions ``changed`` (frozen) or ``changed_retrained``, and the frozen embeddings' relative ``drift``.
"""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.stealth import POSTER_RATE
from graphveil.stealth.candidates import grouped_pairs, listed_pairs
from graphveil.stealth.frozen import track
from graphveil.stealth.lipschitz import embedding_change
from graphveil.stealth.metattack import metattack
from graphveil.stealth.neutral import HEURISTICS, RanOut, class_density, neutral_edges
from graphveil.stealth.primed import primed_metattack
from graphveil.stealth.task import Task
from graphveil.stealth.victim import Victim
from graphveil.studies.poster.plan import StealthPlan

Row = dict[str, Any]


class Experiments:
    """One Metattack serves every rate and architecture, and is the pool of the Metattack-based heuristic."""

    def __init__(self, task: Task, plan: StealthPlan, seed: int) -> None:
        self.task, self.plan, self.seed = task, plan, seed
        self.victims = {name: Victim(task, name, seed, plan.epochs) for name in {"gcn", *plan.architectures}}
        self.gcn = self.victims["gcn"]
        self.attack = metattack(task.graph, task.classes, task.train, self.count(plan.rates[-1]), seed)
        self._retrained = {(name, task.graph.edges.tobytes()): each.predict() for name, each in self.victims.items()}

    def table(self) -> pd.DataFrame:
        parts = (self.density, self.greedy, self.metattack, self.probe, self.lipschitz, self.primed)
        with warnings.catch_warnings(action="ignore", category=RanOut):  # The column ``edits`` shows it.
            return pd.DataFrame([{"experiment": part.__name__} | row for part in parts for row in part()])

    def count(self, rate: float) -> int:
        return round(rate * self.task.graph.n_edges)

    def measure(self, edits: Edits, architecture: str = "gcn", retrain: bool = True) -> Row:
        """Retraining repeats the clean victim's seed, so that no edits mean no change."""
        victim = self.victims[architecture]
        edited = self.task.apply(edits)
        clean = victim.logits()
        logits = victim.logits(edited.graph)
        row = {
            "edits": len(edits),
            "frozen": edited.accuracy(logits.argmax(axis=1)),
            "changed": (logits.argmax(axis=1) != clean.argmax(axis=1)).sum(),
            "drift": float(np.linalg.norm(logits - clean) / np.linalg.norm(clean)),
        }
        if not retrain:
            return row
        if (key := (architecture, edited.graph.edges.tobytes())) not in self._retrained:
            self._retrained[key] = Victim(edited, architecture, self.seed, self.plan.epochs).predict()
        again = self._retrained[key]
        return row | {"retrained": edited.accuracy(again), "changed_retrained": (again != clean.argmax(axis=1)).sum()}

    def density(self) -> Iterator[Row]:
        rates = [0, *(rate for rate in self.plan.neutral_rates if rate <= POSTER_RATE)]
        for density in self.plan.densities:
            edits = class_density(self.task, self.count(rates[-1]), density, self.seed).edits
            for rate, count in self._reached(rates, edits):
                yield {"variant": f"{density:g}", "rate": rate} | self.measure(edits[:count])

    def greedy(self) -> Iterator[Row]:
        """Retraining is done once, at the last of the poster's rates that is reached."""
        plan = self.plan
        last = max(rate for rate in plan.neutral_rates if rate <= POSTER_RATE)
        for heuristic in HEURISTICS:
            pool = self.attack.added if heuristic == "metattack" else None
            most = self.count(plan.neutral_rates[-1])
            search = neutral_edges(self.gcn, most, heuristic, self.seed, degree_gap=plan.degree_gap, pool=pool)
            for rate, count in self._reached([0, *plan.neutral_rates], search.edits):
                attempts = search.attempts if count < self.count(rate) else np.append(0, search.attempts_until)[count]
                retrain = rate in (0, last) or (rate < last and count < self.count(rate))
                row = {"variant": heuristic, "rate": rate, "attempts": attempts}
                yield row | self.measure(search.edits[:count], retrain=retrain)

    def metattack(self) -> Iterator[Row]:
        for architecture, rate in itertools.product(self.plan.architectures, [0, *self.plan.rates]):
            yield {"variant": architecture, "rate": rate} | self.measure(self.attack[: self.count(rate)], architecture)

    def probe(self) -> Iterator[Row]:
        """Each architecture's own miss rate, on the same random pairs."""
        for architecture in self.plan.architectures:
            search = neutral_edges(self.victims[architecture], self.plan.probes, "none", self.seed)
            yield {"variant": architecture, "edits": len(search.edits), "attempts": search.attempts}

    def lipschitz(self) -> Iterator[Row]:
        for rate in self.plan.rates:
            edits = self.attack[: self.count(rate)]
            change = embedding_change(self.gcn, self.task.graph.apply(edits))
            yield {"variant": "metattack", "rate": rate, "edits": len(edits)} | change._asdict()

    def primed(self) -> Iterator[Row]:
        """A row for every edit of each split, with all measures at the checkpoints; then the covert phase's controls.

        ``covert`` is how many of the split's edits are neutral. The variant ``covert`` is the longest such phase, and
        ``triadic`` and ``random`` add as many edges without aim.
        """
        budget = self.count(self.plan.primed_rate)
        graph = self.task.graph
        yield from self._edit_by_edit("0", self.attack[:budget], 0)
        for share in self.plan.covert_shares:
            edits, search = primed_metattack(self.gcn, budget, share, self.seed, pool=self.attack.added)
            yield from self._edit_by_edit(f"{share:g}", edits, len(search.edits))
        random = np.random.default_rng([self.seed, 1])
        growths = {
            "covert": map(tuple, search.edits.pairs),
            "triadic": listed_pairs(graph, _two_steps_apart(graph), random),
            "random": grouped_pairs(graph, np.zeros(graph.n_nodes), random),
        }
        for name, candidates in growths.items():
            pairs = np.array(list(itertools.islice(candidates, len(search.edits))), np.int64).reshape(-1, 2)
            for share in np.linspace(0, 1, self.plan.checkpoints + 1):
                row = {"experiment": "monitor", "variant": name, "rate": share}
                yield row | self.measure(Edits.of(pairs[:0], pairs[: round(share * len(pairs))]))

    def _edit_by_edit(self, variant: str, edits: Edits, covert: int) -> Iterator[Row]:
        tracker = track(self.gcn)
        marks = np.linspace(0, len(edits), self.plan.checkpoints + 1).round()
        clean = tracker.predictions.copy()
        for made in range(len(edits) + 1):
            if made:
                tracker.flip(*edits.pairs[made - 1].tolist())
            now = tracker.predictions
            row = self.measure(edits[:made]) if made in marks else {}
            row |= {"edits": made, "frozen": self.task.accuracy(now), "changed": (now != clean).sum()}
            yield {"variant": variant, "rate": self.plan.primed_rate, "covert": covert} | row

    def _reached(self, rates: list[float], edits: Edits) -> Iterator[tuple[float, int]]:
        """Each rate and its number of edits, up to the first rate that the edits fall short of."""
        for rate in rates:
            yield rate, min(self.count(rate), len(edits))
            if self.count(rate) > len(edits):
                return


def _two_steps_apart(graph: Graph) -> np.ndarray:
    adjacency = graph.to_scipy()
    return np.column_stack((adjacency @ adjacency).nonzero())
