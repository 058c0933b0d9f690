"""Whether the blind tier loses anything when its detectors see only a group's vicinity, as in a large graph."""

from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import graphveil as gv
from graphveil.exposure import observed
from graphveil.graph import Graph
from graphveil.hiding import METHODS

NODES = 9000  # Few enough for the detectors to see them all, and three times the vicinity.
GROUPS = 2


def vicinity() -> Iterator[dict[str, Any]]:
    """The blind tier's F1 on the same releases of one LFR graph, with the whole graph and with the vicinity."""
    graph = gv.lfr(NODES, 0.2, average_degree=10, min_community=30, max_community=150)
    for method in ("dice", "disperse", "redraw"):
        for label in range(GROUPS):
            members = graph.members(label)
            edits = METHODS[method](graph, members, 1, seed=0)
            whole = _blind(graph.apply(edits), members)
            with patch.object(observed, "LARGE_FROM", 0):
                nearby = _blind(graph.apply(edits), members)
            yield {"method": method, "members": len(members), "whole graph": whole, "vicinity": nearby}


def _blind(release: Graph, members: Any) -> float:
    return gv.audit(release, members, repeats=1, restarts=1).tiers.loc["blind", "after"]
