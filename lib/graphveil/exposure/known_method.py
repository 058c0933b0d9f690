"""The adversary who has read our source: it runs the method on the release, and learns what edited nodes look like.

It is told the method, its budget or its decoys, and the group's size. It sees only the release.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from graphveil.exposure.adversaries import Attempt
from graphveil.exposure.findings import Suspects, ranking
from graphveil.exposure.simulation import Examples, Recipe, simulate
from graphveil.exposure.statistics import Observed
from graphveil.hiding.method import Method

FOLDS = 4
NEIGHBOURS_WEIGHT = 5  # The log odds that a node gains if all its neighbours are suspects: members stay linked.


def with_known_method(observed: Observed, method: Method, recipe: Recipe, seed: int) -> Attempt:
    """It names as many suspects as the group has members, or with decoys also as many as were redrawn."""
    random = np.random.default_rng(seed)
    examples = simulate(observed, method, recipe, random)
    log_odds = None if examples is None else _cross_fitted(observed.statistics(), examples, random)
    if log_odds is None:
        return Attempt("method", [Suspects([], failed=True)])
    with_neighbours = log_odds + NEIGHBOURS_WEIGHT * (observed.edges.walk @ expit(log_odds))
    counts = {recipe.size, recipe.size * (1 + recipe.decoys)}
    lists = [ranking(scores)[:count] for scores in (log_odds, with_neighbours) for count in counts]
    return Attempt("method", [Suspects(lists, whole=True)])


def _cross_fitted(statistics: NDArray, examples: Examples, random: np.random.Generator) -> NDArray[np.float64] | None:
    """Each node's log odds of being edited, from models that never saw it; or None if there is too little to learn.

    The real members are among the examples, labelled as unedited. A model that saw one would learn to pass it over.
    """
    fold_of = random.permutation(len(statistics)) % FOLDS
    log_odds = np.zeros(len(statistics))
    for fold in range(min(FOLDS, len(statistics))):
        training = fold_of[examples.nodes] != fold
        if len(np.unique(examples.is_edited[training])) < 2:
            return None
        trees = HistGradientBoostingClassifier(
            learning_rate=0.2,
            max_iter=50,
            max_leaf_nodes=12,
            max_features=0.3,
            max_bins=32,
            early_stopping=False,
            random_state=fold,
        )
        linear = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=60))
        # Threads only slow fits this small, and the linear model needs no last digits.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for model in (trees, linear):
                model.fit(examples.statistics[training], examples.is_edited[training])
                log_odds[fold_of == fold] += model.decision_function(statistics[fold_of == fold]) / 2
    return log_odds
