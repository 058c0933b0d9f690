"""Hiding a community from GNN clustering.

Names load on first use, so importing the package costs neither PyTorch nor the book's tools.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphveil import version

if TYPE_CHECKING:
    from graphveil.datasets.lfr import lfr as lfr
    from graphveil.datasets.networks import load as load
    from graphveil.datasets.paper import paper_lfr as paper_lfr
    from graphveil.detection.consensus import consensus_louvain as consensus_louvain
    from graphveil.detection.dmon import DMoN as DMoN
    from graphveil.detection.pooling import DiffPool as DiffPool
    from graphveil.detection.pooling import MinCutPool as MinCutPool
    from graphveil.edits import Edits as Edits
    from graphveil.exposure.audit import Audit as Audit
    from graphveil.exposure.audit import audit as audit
    from graphveil.exposure.audit import rank_exposure as rank_exposure
    from graphveil.graph import Graph as Graph
    from graphveil.hiding.deception import modularity_deception as modularity_deception
    from graphveil.hiding.deception import safeness_deception as safeness_deception
    from graphveil.hiding.dice import dice as dice
    from graphveil.hiding.disperse.method import disperse as disperse
    from graphveil.hiding.fcom_dice import fcom_dice as fcom_dice
    from graphveil.io.reading import read as read
    from graphveil.io.reading import read_network as read_network
    from graphveil.measures.deception import deception_score as deception_score
    from graphveil.measures.descriptors import descriptors as descriptors
    from graphveil.measures.scores import ecs as ecs
    from graphveil.measures.scores import m1 as m1
    from graphveil.measures.scores import m2 as m2
    from graphveil.measures.scores import modularity as modularity
    from graphveil.runs.store import read_store as read_store
    from graphveil.stealth.lipschitz import embedding_change as embedding_change
    from graphveil.stealth.metattack import metattack as metattack
    from graphveil.stealth.neutral import class_density as class_density
    from graphveil.stealth.neutral import neutral_edges as neutral_edges
    from graphveil.stealth.primed import primed_metattack as primed_metattack
    from graphveil.stealth.task import Task as Task
    from graphveil.stealth.victim import Victim as Victim
    from graphveil.studies.summary import summarize as summarize
    from graphveil.studies.sweep import sweep as sweep

__version__ = version.RELEASE

_MODULES = {
    "Audit": "exposure.audit",
    "DMoN": "detection.dmon",
    "DiffPool": "detection.pooling",
    "Edits": "edits",
    "Graph": "graph",
    "MinCutPool": "detection.pooling",
    "audit": "exposure.audit",
    "consensus_louvain": "detection.consensus",
    "deception_score": "measures.deception",
    "descriptors": "measures.descriptors",
    "dice": "hiding.dice",
    "disperse": "hiding.disperse.method",
    "ecs": "measures.scores",
    "fcom_dice": "hiding.fcom_dice",
    "lfr": "datasets.lfr",
    "load": "datasets.networks",
    "m1": "measures.scores",
    "m2": "measures.scores",
    "modularity": "measures.scores",
    "modularity_deception": "hiding.deception",
    "paper_lfr": "datasets.paper",
    "Task": "stealth.task",
    "Victim": "stealth.victim",
    "class_density": "stealth.neutral",
    "embedding_change": "stealth.lipschitz",
    "metattack": "stealth.metattack",
    "neutral_edges": "stealth.neutral",
    "primed_metattack": "stealth.primed",
    "rank_exposure": "exposure.audit",
    "read": "io.reading",
    "read_network": "io.reading",
    "read_store": "runs.store",
    "safeness_deception": "hiding.deception",
    "summarize": "studies.summary",
    "sweep": "studies.sweep",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'graphveil' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"graphveil.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
