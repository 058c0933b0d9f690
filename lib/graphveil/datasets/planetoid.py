"""The Planetoid files of Cora, CiteSeer and PubMed (Yang, Cohen and Salakhutdinov 2016)."""

import collections
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphveil.graph import Graph

_VALIDATION_NODES = 500
_ALLOWED = {
    ("__builtin__", "list"): list,
    ("collections", "defaultdict"): collections.defaultdict,
    ("numpy", "dtype"): np.dtype,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("scipy.sparse.csr", "csr_matrix"): sparse.csr_matrix,
}


class _ArraysOnly(pickle.Unpickler):
    """The files are pickles, and an ordinary unpickler would run any code that a download names."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, which is not data")
        return _ALLOWED[module, name]


def files(name: str) -> tuple[str, ...]:
    return tuple(f"ind.{name}.{part}" for part in ("x", "y", "tx", "ty", "allx", "ally", "graph", "test.index"))


def read_graph(name: str, folder: Path) -> Graph:
    """The classes become the communities. CiteSeer has 15 nodes with no row: as in PyG, they are blank, in class 0."""
    links = _part(name, folder, "graph")
    test = _test_nodes(name, folder)
    known = sparse.vstack([_part(name, folder, part) for part in ("allx", "tx")])
    order = np.concatenate([np.arange(known.shape[0] - len(test)), test])
    features = np.zeros((order.max() + 1, known.shape[1]), np.float32)
    classes = np.zeros(order.max() + 1, np.int64)
    features[order] = known.toarray()
    classes[order] = np.vstack([_part(name, folder, part) for part in ("ally", "ty")]).argmax(axis=1)
    return Graph([(node, other) for node, others in links.items() for other in others], features, classes)


def read_split(name: str, folder: Path) -> tuple[NDArray[np.int64], ...]:
    """The public training, validation and test nodes."""
    labelled = len(_part(name, folder, "y"))
    return np.arange(labelled), labelled + np.arange(_VALIDATION_NODES), _test_nodes(name, folder)


def _part(name: str, folder: Path, part: str) -> Any:
    with (folder / f"ind.{name}.{part}").open("rb") as file:
        return _ArraysOnly(file, encoding="latin1").load()


def _test_nodes(name: str, folder: Path) -> NDArray[np.int64]:
    return np.loadtxt(folder / f"ind.{name}.test.index", np.int64, ndmin=1)
