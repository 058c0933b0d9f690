"""The graphs of a plan, each with its detector and targets."""

import itertools
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import graphveil
from graphveil.datasets import networks, paper
from graphveil.datasets.features import with_gaussian_features
from graphveil.detection.dmon import DMoN
from graphveil.graph import Graph
from graphveil.studies.own import own_graph, own_name
from graphveil.studies.plan import Plan

SCENE = ["network", "setup", "mu", "sigma_c", "min_community", "graph_seed", "feature_seed"]


@dataclass(frozen=True, eq=False)
class Scene:
    """``name`` has a value for each column of ``SCENE``, and ``None`` where one does not apply."""

    name: dict[str, Any]
    graph: Graph
    model: DMoN
    targets: list[int]


def scenes(plan: Plan) -> list[Scene]:
    found, own = [], own_graph(plan) if plan.edges else None
    sources = plan.networks if own is None else [own_name(own)]
    for name in _names(plan, sources):
        graph = graph_of(**name) if own is None else own
        if own is not None and name["sigma_c"] is not None:
            variance = _variance(plan.setup, name["sigma_c"])
            graph = with_gaussian_features(own, variance, networks.SYNTHETIC_DIMENSIONS, name["feature_seed"])
        if graph.features is None:
            warnings.warn(f"{name['network']} has no original features, so that setting is left out", stacklevel=2)
            continue
        preset = "real" if sources and plan.setup == "published" else plan.setup
        model = DMoN.preset(preset, **{"k": len(graph.labels)} | plan.detector)
        found.append(Scene(name, graph, model, _targets(plan, graph)))
    if not found:
        raise ValueError(f"sigma_c must include a number: there are no original features in {', '.join(sources)}")
    return found


def graph_of(
    network: str, setup: str, mu: float, sigma_c: float | None, min_community: int, graph_seed: int, feature_seed: int
) -> Graph:
    """The graph that a row of a table of trials names."""
    variance = None if sigma_c is None else _variance(setup, sigma_c)
    if network != "lfr" or variance is None:
        return networks.load(network, variance, feature_seed=feature_seed)
    if setup == "published":
        return paper.paper_lfr(mu, min_community, variance, graph_seed=graph_seed, feature_seed=feature_seed)
    return with_gaussian_features(_printed(mu, min_community, graph_seed), variance, paper.DIMENSIONS, feature_seed)


def _variance(setup: str, sigma_c: float) -> float:
    return sigma_c**2 if setup == "printed" else sigma_c


@lru_cache(maxsize=64)
def _printed(mu: float, min_community: int, seed: int) -> Graph:
    return graphveil.lfr(
        paper.NODES,
        mu,
        sigma_c=None,
        max_degree=paper.MAX_DEGREE,
        min_community=min_community,
        max_community=paper.MAX_COMMUNITY,
        seed=seed,
    )


def _names(plan: Plan, sources: list[str]) -> list[dict[str, Any]]:
    feature_seed = paper.FEATURE_SEED if plan.feature_seed is None else plan.feature_seed
    rows: list[tuple] = [
        (network, plan.setup, None, None if sigma_c == "original" else sigma_c, None, None, feature_seed)
        for network, sigma_c in itertools.product(sources, plan.sigma_c)
    ]
    if not sources:
        for size, mu, sigma_c in itertools.product(plan.min_community, plan.mu, plan.sigma_c):
            graph_seed = paper.paper_seed(mu, size) if plan.graph_seed is None else plan.graph_seed
            rows.append(("lfr", plan.setup, mu, sigma_c, size, graph_seed, feature_seed))
    return [dict(zip(SCENE, row, strict=True)) for row in rows]


def _targets(plan: Plan, graph: Graph) -> list[int]:
    if plan.names_group:
        return [0]
    if plan.targets is not None:
        if unknown := set(plan.targets) - set(graph.labels.tolist()):
            raise ValueError(f"targets cannot be {min(unknown)}: a graph's labels run from 0 to {graph.labels[-1]}")
        return plan.targets
    return spread_targets(graph, plan.n_targets)


def spread_targets(graph: Graph, count: int | None, smallest: int = 2) -> list[int]:
    """``count`` communities of at least ``smallest`` members, spread over their sizes; or all of them."""
    sizes = np.bincount(graph.membership)
    by_size = graph.labels[np.argsort(sizes, kind="stable")[(sizes < smallest).sum() :]]
    # The median size, then the quartiles, and so on: a larger sample contains each smaller one.
    quantiles = (int(f"{i:b}"[::-1], 2) / 2 ** i.bit_length() for i in range(1, 4 * len(by_size)))
    ranks = list(dict.fromkeys(int(quantile * len(by_size)) for quantile in quantiles))
    return sorted(by_size[ranks[:count]].tolist())
