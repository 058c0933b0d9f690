"""The graphs of a plan, each with the name that its rows carry and the communities to hide."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from graphveil.datasets import networks, paper
from graphveil.datasets.features import with_gaussian_features
from graphveil.detection.consensus import consensus_louvain
from graphveil.graph import Graph
from graphveil.paths import user_file
from graphveil.records import imported
from graphveil.studies.plan import Plan

GRAPH = ["network", "setup", "mu", "sigma_c", "min_community", "n", "average_degree", "graph_seed", "feature_seed"]


@dataclass(frozen=True, eq=False)
class NamedGraph:
    """``name`` has a value for each column of ``GRAPH``, and ``None`` where one does not apply."""

    name: dict[str, Any]
    graph: Graph
    targets: list[int]


def graphs_of(plan: Plan) -> Iterator[NamedGraph]:
    feature_seed = paper.FEATURE_SEED if plan.feature_seed is None else plan.feature_seed
    common: dict[str, Any] = dict.fromkeys(GRAPH) | {"setup": plan.setup, "feature_seed": feature_seed}
    for name in _lfr_names(plan):
        graph = graph_of(**common | name)
        yield NamedGraph(common | name, graph, _targets(plan, graph))
    for network, given in _given(plan):
        for sigma_c in plan.sigma_c:
            name = common | {"network": network, "sigma_c": None if sigma_c == "original" else sigma_c}
            graph = _with_features(given, plan.setup, name["sigma_c"], networks.SYNTHETIC_DIMENSIONS, feature_seed)
            yield NamedGraph(name, graph, _targets(plan, graph))


def graph_of(
    network: str,
    setup: str,
    mu: float,
    sigma_c: float,
    min_community: int,
    graph_seed: int,
    feature_seed: int,
    n: int | None = None,
    average_degree: float | None = None,
) -> Graph:
    """The LFR graph or real network that a row of a table of trials names, with ``None`` for its empty values."""
    if network != "lfr":
        return _with_features(networks.load(network), setup, sigma_c, networks.SYNTHETIC_DIMENSIONS, feature_seed)
    if n is not None:
        graph = _lfr(int(n), mu, int(graph_seed), average_degree=average_degree, min_community=int(min_community))
    elif setup == "printed":
        limits = {"max_degree": paper.MAX_DEGREE, "max_community": paper.MAX_COMMUNITY}
        graph = _lfr(paper.NODES, mu, int(graph_seed), min_community=int(min_community), **limits)
    else:
        return paper.paper_lfr(mu, min_community, sigma_c, graph_seed=int(graph_seed), feature_seed=int(feature_seed))
    return _with_features(graph, setup, sigma_c, paper.DIMENSIONS, feature_seed)


def read_graph(plan: Plan) -> Graph:
    """The graph in a plan's files.

    Its communities are numbered from 0: a column's sorted values, or else by consensus. A named group is 0.
    """
    files = tuple(user_file(name) for name in (str(plan.edges), *(plan.nodes or ())))
    members = None if plan.members is None else user_file(plan.members)
    states = [file.stat() for file in (*files, members) if file and file.exists()]
    stamps = tuple((state.st_mtime_ns, state.st_size) for state in states)
    return _read(files, members, plan.column, None if plan.value is None else str(plan.value), stamps)


def spread_targets(graph: Graph, count: int | None, smallest: int = 2) -> list[int]:
    """``count`` communities of at least ``smallest`` members, spread over their sizes; or all of them."""
    sizes = np.bincount(graph.membership)
    by_size = graph.labels[np.argsort(sizes, kind="stable")[(sizes < smallest).sum() :]]
    # The median size, then the quartiles, and so on: a larger sample contains each smaller one.
    quantiles = (int(f"{i:b}"[::-1], 2) / 2 ** i.bit_length() for i in range(1, 4 * len(by_size)))
    ranks = list(dict.fromkeys(int(quantile * len(by_size)) for quantile in quantiles))
    return sorted(by_size[ranks[:count]].tolist())


def _lfr_names(plan: Plan) -> Iterator[dict[str, Any]]:
    if not plan.on_lfr:
        return
    sizes: list[tuple] = [(None, None)]  # The paper's graphs.
    if plan.n or plan.average_degree:
        sizes = list(itertools.product(plan.n or [paper.NODES], plan.average_degree or [float(paper.AVERAGE_DEGREE)]))
    for (n, degree), smallest, mu, sigma_c in itertools.product(sizes, plan.min_community, plan.mu, plan.sigma_c):
        yield {
            "network": "lfr",
            "mu": mu,
            "sigma_c": sigma_c,
            "min_community": smallest,
            "n": n,
            "average_degree": degree,
            "graph_seed": paper.paper_seed(mu, smallest) if plan.graph_seed is None else plan.graph_seed,
        }


def _given(plan: Plan) -> Iterator[tuple[str, Graph]]:
    """The plan's graphs that are not generated, by name. Each has communities with whole numbers as labels."""
    for network in plan.networks:
        yield network, networks.load(network)
    if plan.edges:
        graph = read_graph(plan)
        content = hashlib.sha256(graph.fingerprint.encode() + graph.membership.tobytes()).hexdigest()
        yield f"your network {content[:8]}", graph  # Two files may have one name.
    for name, given in plan.graphs.items():
        graph = given if isinstance(given, Graph) else imported(given)()
        if not isinstance(graph, Graph):
            raise ValueError(f"{given} must return a Graph, not {type(graph).__name__}")
        if graph.communities is None:
            graph = graph.with_communities(consensus_louvain(graph))
        yield name, graph if graph.labels.dtype.kind in "iu" else graph.with_communities(graph.membership)


def _with_features(graph: Graph, setup: str, sigma_c: float | None, dimensions: int, seed: int) -> Graph:
    if sigma_c is None:
        return graph
    variance = sigma_c**2 if setup == "printed" else sigma_c
    return with_gaussian_features(graph, variance, dimensions, int(seed))


@lru_cache(maxsize=64)
def _lfr(n: int, mu: float, seed: int, **limits: Any) -> Graph:
    from graphveil.datasets.lfr import lfr

    return lfr(n, mu, sigma_c=None, seed=seed, **limits)


@lru_cache(maxsize=1)  # A chapter asks more than once. The stamps make a changed file count as another.
def _read(
    files: tuple[Path, ...], members: Path | None, column: str | None, value: str | None, _stamps: tuple
) -> Graph:
    from graphveil.io.groups import around_group, find_group
    from graphveil.io.reading import read_network

    network = read_network(files[0], files[1:])
    graph = network.graph(column)
    if members is not None or value is not None:
        return around_group(graph, find_group(network, members, column, value))
    return graph.with_communities(graph.membership if column else consensus_louvain(graph))


def _targets(plan: Plan, graph: Graph) -> list[int]:
    if plan.names_group:
        return [0]
    if plan.targets is not None:
        if unknown := set(plan.targets) - set(graph.labels.tolist()):
            first, last = graph.labels[[0, -1]]
            raise ValueError(f"targets cannot be {min(unknown)}: a graph's labels run from {first} to {last}")
        return plan.targets
    return spread_targets(graph, plan.n_targets)
