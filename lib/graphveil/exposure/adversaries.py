"""Who the adversaries are: three tiers, by what they know."""

from typing import NamedTuple

from graphveil.detection import DETECTORS
from graphveil.exposure.findings import Finding
from graphveil.hiding import METHODS

TIERS = {"blind": "Blind", "members": "Knows some members", "method": "Knows the method"}
WITHOUT_TABLE = "_edges"  # Ends the name of a GNN that ignores the node table.
TRAINED_ON = "trained_on_"  # Begins the name of the adversary who knows a method.

_LABELS = {
    "whole_leiden": "Leiden, whole graph",
    "whole_leiden_fine": "Fine Leiden, whole graph",
    "whole_kmeans": "k-means, whole graph",
    "duplicates": "Duplicate rows",
    "near_duplicates": "Near-duplicate rows",
    "near_centroids": "Rows near a centroid",
    "odd_values": "Odd values",
    "mismatch": "Rows unlike neighbours'",
    "odd_degrees": "Odd degrees",
    "open_edges": "Edges in no triangle",
    "pagerank_three": "PageRank from three members",
    "pagerank_tenth": "PageRank from a tenth",
    "classifier_three": "Classifier given three members",
    "classifier_tenth": "Classifier given a tenth",
    "attributes_three": "Attributes, given three members",
    "attributes_tenth": "Attributes, given a tenth",
}


class Attempt(NamedTuple):
    """One adversary's findings on one graph, one for each seed.

    ``kind`` is a detector's (``gnn``, ``edges``, ``features``), or ``trace``, or an informed tier's name.
    """

    kind: str
    runs: list[Finding]

    @property
    def tier(self) -> str:
        return self.kind if self.kind in TIERS else "blind"


Attempts = dict[str, Attempt]


def label(name: str) -> str:
    """What a reader calls an adversary or a tier.

    >>> label("mincut_edges"), label("trained_on_dice")
    ('MinCutPool, edges only', 'Classifier trained on DICE')
    """
    if name in DETECTORS:
        return DETECTORS[name].label
    if name in _LABELS | TIERS:
        return (_LABELS | TIERS)[name]
    if name.startswith(TRAINED_ON):
        method = name.removeprefix(TRAINED_ON)
        return f"Classifier trained on {METHODS[method].label if method in METHODS else method}"
    if name.endswith(WITHOUT_TABLE):
        return f"{label(name.removesuffix(WITHOUT_TABLE))}, edges only"
    return name
