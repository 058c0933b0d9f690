"""An audit that takes no time, for the tests whose subject is the release."""

import numpy as np
import pandas as pd

from graphveil.exposure.adversaries import Attempt
from graphveil.exposure.cost import cost_of
from graphveil.exposure.findings import Clusters
from graphveil.exposure.scoring import scored
from graphveil.release import drafts, inspection


def stub_audit(monkeypatch, exposure=lambda **_: 0.1, failed=()):
    """``exposure`` gets the audit's options and the ``size`` of the group. Returns the list of those calls."""
    calls = []

    def audit(graph, target, edited=None, **options):
        members = np.flatnonzero(target)
        calls.append(options | {"size": len(members)})
        labels = np.zeros(graph.n_nodes, int)
        kinds = {"leiden": "edges", "dmon": "gnn", "pagerank_three": "members", "trained_on_redraw": "method"}
        attempts = {name: Attempt(kind, [Clusters(labels, name in failed)]) for name, kind in kinds.items()}
        cost = cost_of(graph, edited or graph, members, labels, labels)
        result = scored(attempts, attempts, members, graph, cost, erased=True)
        after = exposure(**calls[-1])
        for table in (result.table, result.tiers):
            table["before"] = 0.9
            table["after"] = table["after"].where(table["after"].isna(), after)
        return type(result)(result.tiers, result.table, cost, pd.Series(members / 100, members), chance=0.05)

    monkeypatch.setattr(drafts, "audit", audit)
    monkeypatch.setattr(inspection, "audit", audit)
    return calls
