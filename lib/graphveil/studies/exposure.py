"""The exposure study: every method against every adversary."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, field_validator

from graphveil.datasets import networks
from graphveil.detection import DETECTORS
from graphveil.detection.classical import leiden
from graphveil.detection.dmon import DMoN
from graphveil.detection.engine.batches import cluster
from graphveil.edits import Edits
from graphveil.exposure import traces
from graphveil.exposure.audit import audit
from graphveil.exposure.findings import Clusters, Suspects
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.measures.deception import deception_score
from graphveil.measures.scores import ecs, m1, m2
from graphveil.runs.comparison import Criteria
from graphveil.runs.jobs import Job
from graphveil.runs.runner import Run
from graphveil.settings import Settings
from graphveil.sources import fingerprint
from graphveil.studies import limits
from graphveil.studies.graphs import GRAPH, graphs_of, spread_targets
from graphveil.studies.plan import Plan, Seed, Share
from graphveil.studies.trials import CLEAN

SMALLEST_TARGET = 10
_NEED_FEATURES = ("fcom_dice", "fcom_edges", "fcom_features")


class ExposurePlan(Settings):
    """Three parts: a quick ``screen`` on LFR graphs, the full ``audit`` on those and on real ones, and ``limits``."""

    study: Literal["exposure"] = Field("exposure", description="the kind of study")
    mu: list[float] = Field([0.3], min_length=1, description="LFR mixing parameters, from 0.01 to 1")
    sigma_c: float = Field(1.0, description="spread of the LFR graphs' feature centroids, from 0 to 1000")
    min_community: int = Field(10, description="smallest LFR community size, from 2 to 85")
    networks: list[str] = Field([], description="real networks to audit too, with their own features if they have any")
    methods: list[str] = Field(["dice", "fcom_dice", "disperse"], min_length=1, description="concealment methods")
    budgets: list[Share] = Field([0.2, 0.5, 1.0], min_length=1, description="the screen's budgets, from 0 to 1")
    n_targets: int | None = Field(None, ge=1, description="communities of each graph in the screen; by default all")
    audit_budgets: list[Share] = Field([0.5, 1.0], min_length=1, description="the full audit's budgets, from 0 to 1")
    audit_targets: int = Field(2, ge=1, description="communities of each LFR graph in the full audit, 1 or more")
    network_targets: int = Field(2, ge=1, description="communities of each real network in it, 1 or more")
    variants: list[str] = Field(
        list(limits.VARIANTS),
        description=f"assumptions to drop, at the largest audit budget: {', '.join(limits.VARIANTS)}",
    )
    seed: Seed = Field(0, description="seed from which each trial's own are derived, from 0")

    @field_validator("variants")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        if not set(names) <= set(limits.VARIANTS):
            raise ValueError("there is no such variant")
        return list(dict.fromkeys(names))

    def sweep(self) -> Plan:
        """The parameters that a sweep has too, checked as a sweep checks them."""
        return Plan(**self.model_dump(include={"mu", "sigma_c", "min_community", "networks", "methods"}))


class ExposureRun(Run):
    """Its summary has a row for each trial. Trials without edits have the method ``none``."""

    name = "exposure"
    criteria = Criteria(
        [*GRAPH, "target", "part", "variant", "method", "budget", "run_seed"], {"exposure": 0.05}, groups=["method"]
    )

    def jobs(self) -> list[Job]:
        plan, sweep, jobs = self.plan, self.plan.sweep(), list[Job]()

        def add(name: dict, graph: Graph, part: str, methods: list[str], budgets: list[float], variant: str) -> None:
            audited = plan.audit_targets if name["network"] == "lfr" else plan.network_targets
            count = plan.n_targets if part == "screen" else audited
            smallest = 2 if part == "screen" else min(SMALLEST_TARGET, np.bincount(graph.membership).max())
            settings = name | {"part": part, "variant": variant, "run_seed": plan.seed, "graph": graph.fingerprint}
            jobs.extend(
                Job(_trials, settings | {"method": method, "budget": budget, "targets": targets}, (graph,), uses)
                for targets in [spread_targets(graph, count, smallest)]
                for method in (CLEAN, *methods)
                for uses in [(METHODS.get(method), DETECTORS)]
                for budget in ([0.0] if method == CLEAN else sorted(set(budgets) - {0}))
                if graph.features is not None or method not in _NEED_FEATURES
            )

        for named in graphs_of(sweep.but(networks=[])):
            add(named.name, named.graph, "screen", sweep.methods, plan.budgets, limits.STANDARD)
            add(named.name, named.graph, "audit", sweep.methods, plan.audit_budgets, limits.STANDARD)
            for variant in (limits.STANDARD, *plan.variants):
                graph = limits.varied(named.graph, variant)
                add(named.name, graph, "limits", limits.methods_for(variant), [max(plan.audit_budgets)], variant)
        for network in sweep.networks:
            name = dict.fromkeys(named.name) | {"network": network, "setup": "published"}
            add(name, networks.load(network), "audit", sweep.methods, plan.audit_budgets, limits.STANDARD)
        return jobs

    def summary(self) -> pd.DataFrame:
        return super().summary().drop(columns=["targets", "graph"]).infer_objects().assign(trials=1)


def _trials(
    clean: Graph, /, part: str, variant: str, method: str, budget: float, targets: list[int], run_seed: int, **name: Any
) -> pd.DataFrame:
    """A method and its judges have separate seeds, and all methods meet the same judges."""
    groups = [clean.members(target) for target in targets]
    keys = (fingerprint(run_seed, name["network"], name["mu"], target, budget) for target in targets)
    ours, theirs = np.array([np.random.SeedSequence(int(key, 16)).generate_state(2) for key in keys], np.int64).T
    edits = [
        Edits() if method == CLEAN else limits.conceal(clean, members, method, variant, budget, seed)
        for members, seed in zip(groups, ours.tolist(), strict=True)
    ]
    if part == "screen":
        labels = cluster(DMoN(len(clean.labels)), clean, edits, theirs).labels.numpy()
        rows = [_screened(clean, *trial) for trial in zip(groups, edits, labels, theirs, strict=True)]
    else:
        rows = [_audited(clean, *trial, run_seed) for trial in zip(groups, edits, strict=True)]
    sizes = {"size": list(map(len, groups)), "edits": list(map(len, edits))}
    return pd.DataFrame(rows).assign(target=targets, **sizes, feature_rows=[len(e.rewritten[0]) for e in edits])


def _screened(clean: Graph, members: NDArray, edits: Edits, labels: NDArray, seed: int) -> dict[str, float]:
    """The paper's scores against its own DMoN; and exposure to that, Leiden, duplicates and mismatch by angle."""
    edited, outside = clean.apply(edits), np.delete(np.arange(clean.n_nodes), members)
    features, found = edited.need_features("the screen"), leiden(edited.to_igraph(), seed)
    recovered = {
        "dmon": Clusters(labels).recovery(members),
        "leiden": Clusters(found).recovery(members),
        "duplicates": traces.duplicates(features).recovery(members),
        "mismatch": Suspects(traces.mismatch(edited, features).lists[:1]).recovery(members),
    }
    return recovered | {
        "exposure": max(recovered.values()),
        "m1": m1(labels, members),
        "m2": m2(labels, members),
        "ecs_outside": ecs(clean.membership[outside], labels[outside]),
        "deception": deception_score(edited, found, members),
    }


def _audited(clean: Graph, members: NDArray, edits: Edits, seed: int) -> dict[str, float]:
    found = audit(clean, members, edits, seed=seed, repeats=1, restarts=1)
    return found.table["after"].to_dict() | {
        "exposure": found.after,
        "chance": found.chance,
        "failed": found.table["failed"].sum(),
        "degree_shift": found.cost.degree_shift / clean.degrees[members].mean(),
        "modularity_change": found.cost.modularity_after - found.cost.modularity_before,
        "ecs_outside": found.cost.ecs_outside,
    }
