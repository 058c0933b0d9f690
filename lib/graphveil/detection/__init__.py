"""Ways to find communities. A line in ``DETECTORS`` offers one to sweeps, audits and parameter files."""

from functools import partial
from typing import Any

from graphveil.detection import classical, kmeans, repair
from graphveil.detection.detector import Detector
from graphveil.detection.dmon import DMoN
from graphveil.detection.gnn import GNN
from graphveil.detection.pooling import DiffPool, MinCutPool
from graphveil.records import Registry

# The settings and feature scales with which each GNN recovered unedited communities best. MinCutPool needs large
# features, or it sinks into the flat spot where every node belongs to every cluster equally. k is set at each call.
_TUNED: dict[str, Any] = {"k": 2, "dropout": False, "steps": 100, "learning_rate": 0.01, "weight_decay": 0.0}
_TUNED["rescale"] = False  # These read prepared features, at a scale that was chosen for them.
_MINCUT = GNN(MinCutPool(head_layers=1, orthogonality=3, **_TUNED), scale=10)
_DIFFPOOL = GNN(DiffPool(**_TUNED), scale=1)
# A sweep means by DMoN the paper's model, which reads the features as they are. An audit means the tuned one.
PAPERS_DMON = Detector(GNN(DMoN(k=2)), "DMoN", ("features",), name="dmon")
TUNED_DMON = Detector(GNN(DMoN(orthogonality=0, **_TUNED), scale=1), "DMoN", name="dmon")


def _leiden_at(resolution: float) -> Detector:
    function = classical.OnEdges(partial(classical.leiden, resolution=resolution))
    return Detector(function, f"Leiden at resolution {resolution}", kind="edges")


DETECTORS = Registry(
    Detector,
    {
        "dmon": PAPERS_DMON,
        "mincut": Detector(_MINCUT, "MinCutPool"),
        "diffpool": Detector(_DIFFPOOL, "DiffPool"),
        "leiden": Detector(classical.OnEdges(classical.leiden), "Leiden", kind="edges"),
        "leiden_coarse": _leiden_at(0.6),
        "leiden_fine": _leiden_at(2.5),
        "leiden_finest": _leiden_at(6),
        "repaired_leiden": Detector(repair.repaired_leiden, "Leiden after link prediction", kind="edges"),
        "louvain": Detector(classical.OnEdges(classical.louvain), "Louvain", kind="edges"),
        "infomap": Detector(classical.OnEdges(classical.infomap), "Infomap", kind="edges"),
        "kmeans": Detector(kmeans.kmeans, "k-means", ("features",), kind="features"),
        "smoothed_kmeans": Detector(kmeans.smoothed_kmeans, "Smoothed k-means"),
    },
)
