"""The two matrices that a graph convolution multiplies by."""

from typing import Any

import numpy as np
from scipy import sparse

from graphveil.graph import Graph

_SPARSE_BELOW = 0.15  # The share of non-zero features under which sparse products are the faster ones.


def normalized_adjacency(graph: Graph, dtype: Any = np.float64) -> sparse.csr_array:
    """Â = D^-½ (A + I) D^-½, where D counts the self-loop."""
    matrix = graph.to_scipy().astype(dtype) + sparse.eye_array(graph.n_nodes, dtype=dtype, format="csr")
    scale = (graph.degrees + 1.0) ** -0.5
    matrix.data *= np.repeat(scale, graph.degrees + 1) * scale[matrix.indices]
    return matrix


def feature_matrix(graph: Graph) -> Any:
    """The features in single precision, sparse if that pays. A graph without any gets one for each node."""
    if graph.features is None:
        return sparse.eye_array(graph.n_nodes, dtype=np.float32, format="csr")
    features = graph.features.astype(np.float32)
    return sparse.csr_array(features) if np.count_nonzero(features) < _SPARSE_BELOW * features.size else features


def is_binary(features: Any) -> bool:
    return bool(np.isin(features.data if sparse.issparse(features) else features, (0, 1)).all())
