"""The exposure study: every method against every adversary."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, field_validator
from scipy import stats

from graphveil.datasets import networks
from graphveil.detection import DETECTORS
from graphveil.detection.classical import leiden
from graphveil.detection.dmon import DMoN
from graphveil.edits import Edits
from graphveil.exposure.audit import audit
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.hiding.redraw import omit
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
LARGEST_SHARE = 1 / 8  # Of a graph's nodes. With three decoys each, such a target takes half of the graph.
LEIDEN_PAIRS = 3  # Pairs of runs whose agreement is averaged.


class ExposurePlan(Settings):
    """Three parts: the ``audit`` of each method, a ``screen`` by the paper's scores, and disperse's ``limits``."""

    study: Literal["exposure"] = Field("exposure", description="the kind of study")
    mu: list[float] = Field([0.3], min_length=1, description="LFR mixing parameters, from 0.01 to 1")
    sigma_c: float = Field(1.0, description="spread of the LFR graphs' feature centroids, from 0 to 1000")
    min_community: int = Field(10, description="smallest LFR community size, from 2 to 85")
    networks: list[str] = Field([], description="real networks to audit too, with their own features if they have any")
    methods: list[str] = Field(["dice", "disperse", "redraw"], min_length=1, description="methods to audit")
    audit_budgets: list[Share] = Field([1.0], min_length=1, description="their budgets, from 0 to 1")
    decoys: list[Annotated[int, Field(ge=0, le=3)]] = Field(
        [0, 3], min_length=1, description="decoys for each member, for methods without a budget, from 0 to 3"
    )
    audit_targets: int = Field(2, ge=1, description="communities of each LFR graph in the audit, 1 or more")
    network_targets: int = Field(2, ge=1, description="communities of each real network in it, 1 or more")
    screen_methods: list[str] = Field(["fcom_dice", "disperse"], min_length=1, description="methods in the screen")
    budgets: list[Share] = Field([0.2, 0.5, 1.0], min_length=1, description="the screen's budgets, from 0 to 1")
    n_targets: int | None = Field(None, ge=1, description="communities of each graph in the screen; by default all")
    variants: list[str] = Field(
        list(limits.VARIANTS),
        description=f"assumptions to drop, at the largest audit budget: {', '.join(limits.VARIANTS)}",
    )
    variant_targets: int = Field(2, ge=1, description="communities of each LFR graph for those, 1 or more")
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


class Arm(NamedTuple):
    """One treatment. A method has a budget or decoys, and ``None`` for the other."""

    method: str
    budget: float | None
    decoys: int | None = None
    variant: str = limits.STANDARD


class ExposureRun(Run):
    """Its summary has a row for each trial. Trials without edits have the method ``none``."""

    name = "exposure"
    criteria = Criteria(
        [*GRAPH, "target", "part", *Arm._fields, "run_seed"], {"exposure": 0.05, "m2": 0.1}, groups=["method"]
    )

    def jobs(self) -> list[Job]:
        plan = self.plan
        sweep = plan.sweep()
        largest = max(plan.audit_budgets)
        jobs: list[Job] = []
        for lfr in graphs_of(sweep.but(networks=[])):
            arms = _arms(plan.screen_methods, plan.budgets, [])
            jobs += self._jobs("screen", lfr.name, lfr.graph, arms, spread_targets(lfr.graph, plan.n_targets))
            arms = _arms(plan.methods, plan.audit_budgets, plan.decoys)
            jobs += self._jobs("audit", lfr.name, lfr.graph, arms, _targets(lfr.graph, plan.audit_targets))
            for variant in [limits.STANDARD, *plan.variants] if plan.variants else []:
                graph = limits.varied(lfr.graph, variant)
                arms = [Arm("disperse", largest, variant=variant)]
                jobs += self._jobs("limits", lfr.name, graph, arms, _targets(graph, plan.variant_targets))
        for network in sweep.networks:
            graph = networks.load(network)
            name: dict[str, Any] = dict.fromkeys(GRAPH) | {"network": network, "setup": "published"}
            arms = _arms(plan.methods, [largest], plan.decoys)
            jobs += self._jobs("audit", name, graph, arms, _targets(graph, plan.network_targets))
        return jobs

    def summary(self) -> pd.DataFrame:
        return super().summary().drop(columns="targets").infer_objects().assign(trials=1)

    def _jobs(self, part: str, name: dict, graph: Graph, arms: list[Arm], targets: list[int]) -> Iterator[Job]:
        for arm in arms:
            method = None if arm.method == CLEAN else METHODS.resolve(arm.method)
            if method is None or method.applies_to(graph):
                settings = name | arm._asdict() | {"part": part, "targets": targets, "run_seed": self.plan.seed}
                yield Job(_trials, settings, (graph,), uses=(method, DETECTORS))


def _arms(methods: list[str], budgets: list[float], decoys: list[int]) -> list[Arm]:
    arms = [Arm(CLEAN, 0.0)]
    for method in map(METHODS.resolve, methods):
        if method.budgeted:
            arms += [Arm(method.name, budget) for budget in sorted(set(budgets) - {0})]
        else:
            arms += [Arm(method.name, None, count) for count in sorted(set(decoys))]
    return arms


def _targets(graph: Graph, count: int) -> list[int]:
    """Communities spread over the sizes that are worth hiding and leave room for decoys; or else the smallest."""
    sizes = np.bincount(graph.membership)
    fits = (sizes >= min(SMALLEST_TARGET, sizes.max())) & (sizes <= LARGEST_SHARE * graph.n_nodes)
    if not fits.any():
        return [graph.labels[np.where(sizes > 1, sizes, np.inf).argmin()].item()]
    return spread_targets(Graph([], communities=graph.labels[graph.membership[fits[graph.membership]]]), count)


def _trials(clean: Graph, /, part: str, targets: list[int], run_seed: int, **settings: Any) -> pd.DataFrame:
    """A method and its judges have separate seeds, and all methods meet the same judges."""
    arm = Arm(*(settings[field] for field in Arm._fields))
    rows = []
    for target in targets:
        key = fingerprint(run_seed, settings["network"], settings["mu"], target)
        method_seed, judge_seed = np.random.SeedSequence(int(key, 16)).generate_state(2).tolist()
        members = clean.members(target)
        edits = _conceal(clean, members, arm, method_seed)
        edited = clean.apply(edits)
        row: dict[str, Any] = {"target": target, "size": len(members), "edits": len(edits)}
        row |= {"feature_rows": len(edits.rewritten[0]), "edge_share": len(edits) / clean.n_edges}
        if part == "screen":
            row |= _paper_scores(edited, members, judge_seed)
        else:
            row |= _exposure(edited, members, arm, judge_seed)
            row |= _cost(clean, edited, _redrawn(clean, members, arm.decoys or 0, method_seed), judge_seed)
        rows.append(row)
    return pd.DataFrame(rows)


def _conceal(graph: Graph, members: NDArray, arm: Arm, seed: int) -> Edits:
    if arm.method == CLEAN:
        return Edits()
    if arm.variant != limits.STANDARD:
        return limits.disperse_without(arm.variant, graph, members, arm.budget, seed)
    options = {} if arm.decoys is None else {"decoys": arm.decoys}
    return METHODS.resolve(arm.method)(graph, members, arm.budget, seed=seed, **options)


def _redrawn(graph: Graph, members: NDArray, decoys: int, seed: int) -> NDArray[np.int64]:
    """The members and their decoys, which are the rows that ``omit`` clears with this seed."""
    return omit(graph.with_features(np.ones((graph.n_nodes, 1))), members, decoys, seed=seed).nodes


def _paper_scores(edited: Graph, members: NDArray, seed: int) -> dict[str, float]:
    """M1 and M2 against the paper's own DMoN, and Fionda and Pirrò's score against Leiden."""
    labels = DMoN(len(edited.labels)).detect(edited, seed=[seed])
    deception = deception_score(edited, leiden(edited.to_igraph(), seed), members)
    return {"m1": m1(labels, members), "m2": m2(labels, members), "deception": deception}


def _exposure(release: Graph, members: NDArray, arm: Arm, seed: int) -> dict[str, Any]:
    """The adversaries have the release alone. Each one's F1 is in a column ``f1_<name>``."""
    method = None if arm.method == CLEAN else arm.method
    told = {"method": method, "budget": arm.budget, "decoys": arm.decoys}
    found = audit(release, members, seed=seed, repeats=1, restarts=1, **told)  # type: ignore[arg-type]
    scores = found.table.loc[found.table["tier"] != "method", "after"].add_prefix("f1_").to_dict()
    return scores | {
        "exposure": found.after,
        "chance": found.chance,
        "blind": found.tiers.loc["blind", "after"],
        "blind_chance": found.tiers.loc["blind", "chance"],
        "knows_members": found.tiers.loc["members", "after"],
        "knows_three": found.table["after"].filter(like="_three").max(),
        "knows_method": found.tiers.loc["method", "after"],
        "blind_spots": len(found.blind_spots),
    }


def _cost(clean: Graph, edited: Graph, redrawn: NDArray, seed: int) -> dict[str, float]:
    """How far the degrees moved; and Leiden's agreement on the other nodes, across the edit and with itself."""
    untouched = np.delete(np.arange(clean.n_nodes), redrawn)
    seeds = itertools.count(seed)
    first, again, after = (
        [leiden(network, next(seeds))[untouched] for _ in range(LEIDEN_PAIRS)]
        for network in (clean.to_igraph(), clean.to_igraph(), edited.to_igraph())
    )
    return {
        "degree_distance": stats.ks_2samp(clean.degrees, edited.degrees, method="asymp").statistic,
        "ecs_untouched": float(np.mean(list(map(ecs, first, after)))),
        "ecs_itself": float(np.mean(list(map(ecs, first, again)))),
    }
