"""The adversary who has read our source: it runs the method on the release, and learns what edited nodes look like.

It is told the method, its budget or its decoys, and the group's size. It sees only the release.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from graphveil.exposure.adversaries import Attempt
from graphveil.exposure.evidence import Evidence
from graphveil.exposure.findings import Suspects, ranking
from graphveil.exposure.folds import FOLDS, Folds
from graphveil.exposure.observed import Observed
from graphveil.exposure.simulation import Recipe, simulate
from graphveil.hiding.method import Method

COMPANY_ROUNDS = 2
TREE_COLUMNS = 48  # The trees read only the columns that weigh most in the linear model.
LINEAR = LogisticRegression(C=0.006, max_iter=60)
TREES = HistGradientBoostingClassifier(
    learning_rate=0.15,
    max_iter=50,
    max_leaf_nodes=12,
    max_features=0.3,
    max_bins=32,
    l2_regularization=3,
    early_stopping=False,
    random_state=0,
)


def with_known_method(observed: Observed, method: Method, recipe: Recipe, seed: int) -> Attempt:
    """It names as many suspects as the group has members, or with decoys also as many as were redrawn."""
    random = np.random.default_rng(seed)
    trials = simulate(observed, method, recipe, random)
    folds = Folds(trials, random.permutation(observed.graph.n_nodes) % FOLDS)
    if not folds.can_learn():
        return Attempt("method", [Suspects([], failed=True)])
    n_edited = recipe.size * (1 + recipe.decoys)
    release = Evidence(observed)
    observed.spare_memory()
    # Threads only slow fits this small, and the linear model needs no last digits.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        suspects = ranking(_log_odds(release, folds, n_edited))
    return Attempt("method", [Suspects([suspects[: recipe.size], suspects[:n_edited]], whole=True)])


def _log_odds(release: Evidence, folds: Folds, n_edited: int) -> NDArray[np.float32]:
    """Each node's log odds of being edited.

    The real members are in every trial, labelled as unedited. So after the first round the chief suspects are left out
    of the training. From the third, a node is also judged by the suspects around it. Boosted trees join in the last.
    """
    evidence = [*(trial.evidence for trial in folds.trials), release]
    tables = [each.columns for each in evidence]
    fits = folds.fit(LINEAR, tables)
    folds = folds.without(ranking(folds.log_odds(fits, tables[-1]))[:n_edited])
    fits = folds.fit(LINEAR, tables)
    log_odds = [folds.log_odds(fits, table) for table in tables]

    for _ in range(COMPANY_ROUNDS):
        folds = folds.without(ranking(log_odds[-1])[:n_edited])
        tables = [each.columns + each.company(odds) for each, odds in zip(evidence, log_odds, strict=True)]
        fits = folds.fit(LINEAR, tables)
        log_odds = [folds.log_odds(fits, table) for table in tables]

    weights = np.abs(np.mean([fit.coef_[0] for fit in fits], axis=0))
    heaviest = weights.argsort()[-TREE_COLUMNS:]
    tables = [
        [odds, *each.company(odds), *(table[column] for column in heaviest)]
        for each, table, odds in zip(evidence, tables, log_odds, strict=True)
    ]
    by_trees = folds.log_odds(folds.fit(TREES, tables), tables[-1])
    return (log_odds[-1] + by_trees) / 2
