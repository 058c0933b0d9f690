"""The one graph type: simple, undirected, immutable, and checked once."""

import hashlib
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from graphveil.edits import Edits

if TYPE_CHECKING:
    import igraph
    import networkx
    import pandas
    from torch_geometric.data import Data

MAX_NODES = 100_000_000


class Positions(np.ndarray):
    """Node indices that are known not to be ids. A selection from them keeps the mark, and arithmetic drops it."""

    def __array_wrap__(self, array: NDArray, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


class Graph:
    """An undirected graph on nodes 0 to n − 1, with optional features and communities.

    Args:
        edges: (m, 2) node indices. Direction, repeats and self-loops are dropped.
        features: (n, d) finite numbers, dense or SciPy sparse.
        communities: (n,) labels, numbers or text.
        n_nodes: needed only when nothing else shows that there are trailing isolated nodes.

    The arrays are copied and read-only. ``edges`` lists each edge once, lower node first, sorted. A graph from
    :func:`read` also has ``ids``, each node's id as text; :meth:`nodes` looks them up.

    >>> Graph([[1, 0], [0, 1], [2, 2], [1, 2]]).edges.tolist()
    [[0, 1], [1, 2]]
    """

    n_nodes: int
    edges: NDArray[np.int64]
    features: NDArray[np.floating] | None
    communities: NDArray[Any] | None
    ids: "pandas.Index | None"

    def __init__(
        self,
        edges: ArrayLike,
        features: ArrayLike | None = None,
        communities: ArrayLike | None = None,
        n_nodes: int | None = None,
    ) -> None:
        pairs = _checked_edges(edges)
        rows = _checked_features(features)
        labels = _checked_labels(communities)
        n = _node_count(pairs, rows, labels, n_nodes)
        codes = _codes(pairs, n)[pairs[:, 0] != pairs[:, 1]]
        self._fill(n, _pairs(_distinct(codes), n), rows, labels, None)

    def _fill(self, n: int, edges: NDArray, features: NDArray | None, communities: NDArray | None, ids: Any) -> "Graph":
        for array in (edges, features, communities):
            if array is not None:
                array.flags.writeable = False
        self.__dict__.update(n_nodes=n, edges=edges, features=features, communities=communities, ids=ids)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Graph is immutable; use apply, with_features or with_communities")

    def __reduce__(self) -> tuple:
        return _assemble, (self.n_nodes, self.edges, self.features, self.communities, self.ids)

    def __repr__(self) -> str:
        width = None if self.features is None else self.features.shape[1]
        count = None if self.communities is None else len(self.labels)
        return f"Graph(nodes={self.n_nodes}, edges={self.n_edges}, features={width}, communities={count})"

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        degrees = np.bincount(self.edges.ravel(), minlength=self.n_nodes)
        degrees.flags.writeable = False
        return degrees

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The distinct community labels, sorted."""
        return np.unique(self.need_communities("this"))

    @cached_property
    def membership(self) -> NDArray[np.int64]:
        """Each node's community, as a position in ``labels``."""
        return np.searchsorted(self.labels, self.need_communities("this"))

    @cached_property
    def centroids(self) -> NDArray[np.float64]:
        """(k, d) mean features of each community, in the order of ``labels``."""
        n = self.n_nodes
        indicator = sparse.csr_array((np.ones(n), (self.membership, np.arange(n))))
        return indicator @ self.need_features("a centroid") / np.bincount(self.membership)[:, None]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the nodes, edges and features, which are all that a detector sees."""
        total = hashlib.sha256(str(self.n_nodes).encode())
        total.update(self.edges.data)
        if self.features is not None:
            total.update(self.features.astype(np.float32).data)
        return total.hexdigest()

    def need_features(self, purpose: str) -> NDArray[np.floating]:
        if self.features is None:
            raise ValueError(f"{purpose} needs node features, and this graph has none")
        return self.features

    def need_communities(self, purpose: str) -> NDArray[Any]:
        if self.communities is None:
            raise ValueError(
                f"{purpose} needs communities, and this graph has none; "
                "find some with graph.with_communities(gv.consensus_louvain(graph))"
            )
        return self.communities

    def members(self, label: Hashable) -> NDArray[np.int64]:
        """The nodes of one community."""
        nodes = np.flatnonzero(self.need_communities("members") == label)
        if not len(nodes):
            known = ", ".join(map(repr, self.labels[:30].tolist())) + (", …" if len(self.labels) > 30 else "")
            raise ValueError(f"there is no community {label!r}; the labels are {known}")
        return self.at(nodes)

    def nodes(self, ids: Iterable[Hashable]) -> NDArray[np.int64]:
        """The nodes that have these ids in the data that the graph was read from, for use as a target."""
        if self.ids is None:
            raise ValueError("this graph has no ids, so its nodes go by their indices; gv.read keeps the ids")
        wanted = [id_text(each) for each in ([ids] if isinstance(ids, str) else ids)]
        positions = self.ids.get_indexer(wanted)
        if (positions < 0).any():
            raise ValueError(f"no node has the id {wanted[positions.argmin()]!r}")
        return self.at(positions)

    def at(self, positions: ArrayLike) -> NDArray[np.int64]:
        """Node indices from 0 to n − 1 as a target that cannot be mistaken for ids."""
        array = np.asarray(positions)
        return array if self.ids is None else array.view(Positions)

    def with_ids(self, ids: "pandas.Index") -> "Graph":
        if len(ids) != self.n_nodes:
            raise ValueError(f"{self.n_nodes} nodes cannot have {len(ids)} ids")
        return _assemble(self.n_nodes, self.edges, self.features, self.communities, ids.astype("str"))

    def with_features(self, features: ArrayLike | None) -> "Graph":
        rows = _checked_features(features)
        n = _node_count(self.edges, rows, None, self.n_nodes)
        return _assemble(n, self.edges, rows, self.communities, self.ids)

    def with_communities(self, communities: ArrayLike | None) -> "Graph":
        labels = _checked_labels(communities)
        n = _node_count(self.edges, None, labels, self.n_nodes)
        return _assemble(n, self.edges, self.features, labels, self.ids)

    def apply(self, edits: Edits) -> "Graph":
        """The edited graph. Edits that were made for another graph are refused."""
        n, pairs = self.n_nodes, edits.pairs
        nodes, rows = edits.rewritten
        touched = np.concatenate([pairs.ravel(), nodes])
        if len(touched) and not 0 <= touched.min() <= touched.max() < n:
            raise ValueError(f"the edits name nodes outside 0 to {n - 1}")
        codes = _codes(self.edges, n)
        flips = _codes(pairs, n)
        if len(_distinct(flips)) < len(flips) or (pairs[:, 0] == pairs[:, 1]).any():
            raise ValueError("the edits must flip distinct pairs of distinct nodes")
        place = np.searchsorted(codes, flips)
        if ((np.append(codes, -1)[place] == flips) == edits.adds).any():
            raise ValueError(
                "the edits do not fit this graph: they add an edge that exists or remove one that does not"
            )
        codes = np.concatenate([np.delete(codes, place[~edits.adds]), flips[edits.adds]])
        features = self.features
        if len(nodes):
            features = self.need_features("a feature edit").copy()
            features[nodes] = _checked_features(rows)
        return _assemble(n, _pairs(np.sort(codes), n), features, self.communities, self.ids)

    def edits_to(self, other: "Graph") -> Edits:
        """The edits that turn this graph into another on the same nodes."""
        n = self.n_nodes
        if other.n_nodes != n or np.shape(self.features) != np.shape(other.features):  # type: ignore[arg-type]
            raise ValueError("the two graphs must have the same nodes and feature columns")
        if self.ids is not None and other.ids is not None and not self.ids.equals(other.ids):
            place = self.ids.get_indexer(other.ids)  # A release lists the same nodes in another order.
            if (place < 0).any():
                raise ValueError(f"the two graphs must have the same nodes, but one lacks {other.ids[place < 0][0]!r}")
            features = None if other.features is None else other.features[place.argsort()]
            other = Graph(place[other.edges], features, n_nodes=n)
        mine = _codes(self.edges, n)
        theirs = _codes(other.edges, n)
        removed, added = (np.setdiff1d(a, b, assume_unique=True) for a, b in ((mine, theirs), (theirs, mine)))
        flips = Edits.of(_pairs(removed, n), _pairs(added, n))
        if other.features is None or other.features is self.features:
            return flips
        nodes = np.flatnonzero(np.any(self.features != other.features, axis=1))
        return Edits(flips.pairs, flips.adds, nodes, other.features[nodes], np.zeros_like(nodes))

    def to_scipy(self) -> sparse.csr_array:
        """The symmetric 0/1 adjacency matrix."""
        low, high = self.edges.T.astype(np.int32)
        ones = np.ones(2 * self.n_edges, np.float32)
        # Listing the lower triangle first leaves every row sorted.
        ends = (np.concatenate([high, low]), np.concatenate([low, high]))
        return sparse.csr_array((ones, ends), shape=(self.n_nodes, self.n_nodes))

    @classmethod
    def from_scipy(
        cls, matrix: Any, features: ArrayLike | None = None, communities: ArrayLike | None = None
    ) -> "Graph":
        """Every non-zero entry of a square matrix becomes an edge."""
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"an adjacency matrix must be square, not {matrix.shape}")
        return cls(np.column_stack(matrix.nonzero()), features, communities, n_nodes=matrix.shape[0])

    def to_networkx(self) -> "networkx.Graph":
        """Features and communities become the node attributes ``x`` and ``community``."""
        import networkx

        graph = networkx.empty_graph(self.n_nodes)
        graph.add_edges_from(self.edges.tolist())
        if self.features is not None:
            networkx.set_node_attributes(graph, dict(enumerate(self.features)), "x")
        if self.communities is not None:
            networkx.set_node_attributes(graph, dict(enumerate(self.communities.tolist())), "community")
        return graph

    @classmethod
    def from_networkx(cls, graph: "networkx.Graph", features: str = "x", communities: str = "community") -> "Graph":
        """Nodes 0 to n − 1 keep their numbers; any others are numbered in the order of ``graph.nodes``.

        ``features`` and ``communities`` name node attributes, which all nodes or none must have.
        """
        nodes = range(len(graph)) if set(graph) == set(range(len(graph))) else list(graph)
        index = {node: i for i, node in enumerate(nodes)}

        def column(name: str, optional: bool) -> list | None:
            values = [graph.nodes[node][name] for node in nodes if name in graph.nodes[node]]
            if len(values) < len(nodes) and (values or not optional):
                raise ValueError(f"{len(nodes) - len(values)} of {len(nodes)} nodes lack the attribute {name!r}")
            return values or None

        labels = column(communities, optional=communities == "community")
        if labels and isinstance(labels[0], set | frozenset):  # As NetworkX's own generators store them.
            labels = [min(index[node] for node in members) for members in labels]
        edges = [(index[u], index[v]) for u, v in graph.edges()]
        return cls(edges, column(features, optional=features == "x"), labels, n_nodes=len(nodes))

    def to_pyg(self) -> "Data":
        """A PyG ``Data`` with both directions of each edge; ``y`` holds positions in ``labels``."""
        import torch
        from torch_geometric.data import Data

        return Data(
            x=None if self.features is None else torch.tensor(self.features, dtype=torch.float32),
            edge_index=torch.tensor(np.stack(self.to_scipy().nonzero()), dtype=torch.int64),
            y=None if self.communities is None else torch.tensor(self.membership),
            num_nodes=self.n_nodes,
        )

    @classmethod
    def from_pyg(cls, data: "Data") -> "Graph":
        """``y`` becomes the communities when it gives each node one label."""
        features = None if data.x is None else data.x.detach().to_dense().cpu().numpy()
        labelled = data.y is not None and data.y.shape == (data.num_nodes,)
        communities = data.y.cpu().numpy() if labelled else None
        return cls(data.edge_index.T.cpu().numpy(), features, communities, n_nodes=data.num_nodes)

    def to_igraph(self) -> "igraph.Graph":
        import igraph

        return igraph.Graph(self.n_nodes, zip(*self.edges.T.tolist(), strict=True))  # Twice as fast as the array.


def id_text(node: Any) -> str:
    """An id as text. A column with a gap turns pandas' whole numbers into floats, so 7.0 is 7."""
    is_whole = isinstance(node, float | np.floating) and node.is_integer()
    return str(int(node) if is_whole else node)


def nodes_by_label(labels: NDArray[np.integer]) -> list[NDArray[np.int64]]:
    """The sorted nodes with each label from 0 up.

    >>> [nodes.tolist() for nodes in nodes_by_label(np.array([1, 0, 1]))]
    [[1], [0, 2]]
    """
    return np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])


def checked_nodes(nodes: Any, graph: Graph | int) -> NDArray[np.int64]:
    """A target as sorted, distinct node indices, in a graph or among so many nodes.

    It may also be a set, a Boolean mask with an entry for each node, or ids that are not numbers.
    """
    if not isinstance(graph, Graph):
        return _checked_indices(nodes, graph)
    if graph.ids is not None and not isinstance(nodes, Positions):
        nodes = _without_ids(nodes, graph, graph.ids)
    return graph.at(_checked_indices(nodes, graph.n_nodes))


def _without_ids(target: Any, graph: Graph, ids: "pandas.Index") -> ArrayLike:
    """Indices or a mask for a target in a graph that has ids. Numbers that could be meant either way are refused."""
    import pandas as pd

    values = pd.Series(list(target) if isinstance(target, set | frozenset) else target)
    if pd.api.types.is_bool_dtype(values):
        is_labelled = isinstance(target, pd.Series) and not values.index.equals(pd.RangeIndex(len(values)))
        if is_labelled and values.index.astype("str").isin(ids).all():
            by_label = graph.nodes(values.index[values])
            may_count_rows = values.index.name is None and set(values.index) == set(range(len(ids)))
            if may_count_rows and set(by_label) != set(np.flatnonzero(values)):
                raise ValueError("the mask's index could hold ids or row numbers; give graph.nodes([...]) the ids")
            return by_label
        return values.to_numpy(bool)
    if not pd.api.types.is_integer_dtype(values):
        return graph.nodes(values)
    numbers = values.to_numpy(np.int64)
    as_ids = ids.get_indexer(values.astype("str"))
    if (ambiguous := (as_ids >= 0) & (as_ids != numbers)).any():
        number = numbers[ambiguous][0]
        raise ValueError(
            f"the target's numbers could be ids or indices: the node with the id {number} has the index "
            f"{as_ids[ambiguous][0]}; write graph.nodes([...]) for ids, or graph.at([...]) for indices"
        )
    return numbers


def _checked_indices(nodes: Any, n: int) -> NDArray[np.int64]:
    array = np.asarray(sorted(nodes) if isinstance(nodes, set | frozenset) else nodes)
    if array.dtype == bool and array.shape == (n,):
        array = np.flatnonzero(array)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in "iu":
        raise ValueError("the target must be a non-empty list of node indices, such as graph.members(3)")
    if len(array) == n > 2 and 0 <= array.min() <= array.max() <= 1:
        raise ValueError("the target looks like a mask of 0s and 1s; give Booleans, or the members' indices")
    array = _distinct(array.astype(np.int64))
    if array[0] < 0 or array[-1] >= n:
        raise ValueError(f"the target names node {array[0] if array[0] < 0 else array[-1]}, outside 0 to {n - 1}")
    return array


def _assemble(n: int, edges: NDArray, features: NDArray | None, communities: NDArray | None, ids: Any) -> Graph:
    return Graph.__new__(Graph)._fill(n, edges, features, communities, ids)


def _codes(pairs: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    """One integer for each unordered pair."""
    return np.minimum(pairs[:, 0], pairs[:, 1]) * n + np.maximum(pairs[:, 0], pairs[:, 1])


def _pairs(codes: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    return np.column_stack(np.divmod(codes, n))


def _distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    # np.unique hashes integers, which is many times slower than this on millions of them.
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _checked_edges(edges: ArrayLike) -> NDArray[np.int64]:
    array = np.asarray(edges)
    if not array.size:
        return np.empty((0, 2), np.int64)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"edges must have shape (m, 2), not {array.shape}")
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and (array == np.floor(array)).all())
    if not whole or not 0 <= array.min() <= array.max() < MAX_NODES:
        raise ValueError(f"edges must hold node indices: whole numbers from 0 to {MAX_NODES - 1:,}")
    return array.astype(np.int64, copy=False)


def _checked_features(features: Any) -> NDArray[np.floating] | None:
    if features is None:
        return None
    array = np.asarray(features.toarray() if sparse.issparse(features) else features)
    if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "biuf":
        raise ValueError(f"features must be numbers of shape (n, d), not {array.dtype} of shape {array.shape}")
    if not (finite := np.isfinite(array).all(axis=1)).all():
        raise ValueError(f"the features of node {finite.argmin()} are missing or infinite")
    return array.astype(np.float32 if array.dtype == np.float32 else np.float64, order="C")


def _checked_labels(communities: ArrayLike | None) -> NDArray[Any] | None:
    if communities is None:
        return None
    array = np.array(communities)
    if array.ndim != 1:
        raise ValueError(f"communities must have shape (n,), not {array.shape}")
    if (missing := (array != array) | np.equal(array.astype(object), None)).any():  # type: ignore[call-overload]
        raise ValueError(f"node {missing.argmax()} has no community label")
    return np.array(array.tolist()) if array.dtype == object else array


def _node_count(edges: NDArray, features: NDArray | None, communities: NDArray | None, n_nodes: int | None) -> int:
    counts = {name: len(a) for name, a in (("features", features), ("communities", communities)) if a is not None}
    if n_nodes is not None:
        counts["n_nodes"] = int(n_nodes)
    if len(set(counts.values())) > 1:
        raise ValueError("the node counts disagree: " + ", ".join(f"{name} {n}" for name, n in counts.items()))
    needed = int(edges.max(initial=-1)) + 1
    n = max(counts.values(), default=needed)
    if not 0 < n <= MAX_NODES:
        raise ValueError(f"a graph needs from 1 to {MAX_NODES:,} nodes, not {n:,}")
    if needed > n:
        raise ValueError(f"an edge names node {needed - 1}, but the graph has only {n} nodes")
    return n
