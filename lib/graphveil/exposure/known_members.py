"""Adversaries who know a few members and look for the rest: by personalised PageRank, and by classifiers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier

from graphveil.detection.features import has_features, positions, prepared
from graphveil.exposure.adversaries import Attempt
from graphveil.exposure.findings import Finding, Nodes, Suspects, ranking
from graphveil.exposure.observed import Observed

DAMPING = 0.85
WALK_STEPS = 12  # Longer walks add 14% of the mass, spread almost evenly.
TREES = 40
UNLABELLED = 1000  # Random nodes that stand for the outsiders in training.
TELLING_COLUMNS = 32  # Of a wide table, a classifier reads those in which the known members stand out most.
SHORTLIST = 20_000  # In a larger graph, the forest scores only the nodes that lean most the known members' way.


def with_known_members(observed: Observed, members: Nodes, seed: int, draws: int) -> Iterator[tuple[str, Attempt]]:
    """Each adversary is told three members or, if that is more, a tenth; in each of ``draws`` runs, other ones."""
    random = np.random.default_rng(seed)
    counts = {"three": min(3, len(members) - 1)}
    if round(len(members) / 10) > 3:
        counts["tenth"] = round(len(members) / 10)
    if not counts["three"]:
        return

    graph = observed.graph
    parts: list[NDArray] = [positions(graph), *observed.statistics.values()]
    if has_features(graph):
        parts += [prepared(graph), observed.edges.walk @ prepared(graph)]
    surroundings = np.column_stack(parts).astype(np.float32, copy=False)

    for told, count in counts.items():
        runs: dict[str, list[Finding]] = defaultdict(list)
        for _ in range(draws):
            known = random.choice(members, count, replace=False)
            visits = pagerank(observed, known)
            scores: dict[str, list[NDArray]] = {"pagerank": [visits, visits / np.maximum(graph.degrees, 1)]}
            columns = surroundings
            if has_features(graph):
                attributes = _telling_columns(graph.need_features("a classifier"), known)
                scores["attributes"] = _classified(attributes, known, random)
                columns = np.hstack([attributes, surroundings])
            scores["classifier"] = _classified(columns, known, random)
            for name, each in scores.items():
                lists = [order[~np.isin(order, known)][: len(members)] for order in map(ranking, each)]
                runs[name].append(Suspects(lists, known=known))
        for name, found in runs.items():
            yield f"{name}_{told}", Attempt("members", found)


def pagerank(observed: Observed, sources: Nodes) -> NDArray[np.float32]:
    """How often a walk that keeps restarting at the sources visits each node."""
    step = observed.edges.walk.T
    mass = np.zeros(observed.graph.n_nodes, np.float32)
    mass[sources] = 1 / len(sources)
    visits = mass.copy()
    for _ in range(WALK_STEPS):
        mass = DAMPING * (step @ mass)
        visits += mass
    return visits


def _telling_columns(features: NDArray, known: Nodes) -> NDArray[np.float32]:
    if features.shape[1] > TELLING_COLUMNS:
        sample = features[:: -(-len(features) // UNLABELLED)]
        # The known members' own spread counts too, or a rare word that one of them used would come first.
        spread = np.sqrt(sample.var(axis=0) + features[known].var(axis=0))
        gap = np.abs(features[known].mean(axis=0) - sample.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
        features = features[:, np.argsort(-gap, kind="stable")[:TELLING_COLUMNS]]
    return (features - features.mean(axis=0)).astype(np.float32)  # Timestamps would lose their digits uncentred.


def _classified(columns: NDArray[np.float32], known: Nodes, random: np.random.Generator) -> list[NDArray]:
    """Each node's score from a forest that tells the known members from random nodes, and from a linear rule."""
    n = len(columns)
    others = np.setdiff1d(random.choice(n, min(n, UNLABELLED), replace=False), known)
    training = np.concatenate([known, others])
    # Leaves of several nodes keep the forest from learning by heart that the unknown members are "outsiders".
    forest = ExtraTreesClassifier(
        TREES, min_samples_leaf=5, class_weight="balanced", random_state=int(random.integers(2**31))
    )
    forest.fit(columns[training], np.arange(len(training)) < len(known))

    # A column counts for more the better the known members agree in it.
    variance = columns[known].var(axis=0) + columns[others].var(axis=0) / len(known)
    gap = columns[known].mean(axis=0) - columns[others].mean(axis=0)
    linear = columns @ (gap / np.where(variance > 0, variance, np.inf))
    shortlist = ranking(linear)[:SHORTLIST]
    votes = np.full(n, np.nan)
    votes[shortlist] = forest.predict_proba(columns[shortlist])[:, 1]
    return [votes, linear]
