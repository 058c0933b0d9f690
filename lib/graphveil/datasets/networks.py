"""Named real networks: the paper's and the poster's from the data folder, and small ones from NetworkX."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphveil.datasets import planetoid
from graphveil.datasets.features import with_gaussian_features
from graphveil.datasets.paper import FEATURE_SEED
from graphveil.detection.consensus import consensus_louvain
from graphveil.graph import Graph
from graphveil.paths import data_folder

SYNTHETIC_DIMENSIONS = 64
BITCOIN_FEATURES = "elliptic_txs_features.csv"


def _read_attributed(folder: Path) -> Graph:
    # A node in several circles counts in its lowest-numbered one, and a node in none in the first.
    rows = [line.split()[1:] for line in (folder / "labels.txt").read_text().splitlines()]
    labels = [min(map(int, row), default=1) for row in rows]
    features = sparse.load_npz(folder / "attrs.npz").astype(np.float32)
    return Graph(np.loadtxt(folder / "edgelist.txt", dtype=np.int64), features, labels)


def _read_elliptic(folder: Path) -> Graph:
    classes = pd.read_csv(folder / "elliptic_txs_classes.csv", index_col=0, dtype={"class": str})["class"]
    ends = pd.read_csv(folder / "elliptic_txs_edgelist.csv").to_numpy()
    adjacency = Graph(classes.index.get_indexer(ends.ravel()).reshape(-1, 2), n_nodes=len(classes)).to_scipy()
    component = connected_components(adjacency)[1]
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    features = None
    if (folder / BITCOIN_FEATURES).exists():
        table = pd.read_csv(folder / BITCOIN_FEATURES, header=None, index_col=0)
        features = table.loc[classes.index[kept]].to_numpy(np.float32)[:, 1:]  # The first column is the time step.
    return Graph.from_scipy(adjacency[kept][:, kept], features, classes.iloc[kept].to_numpy())


@dataclass(frozen=True)
class Dataset:
    """A network to download: where its files lie, and the published counts that they must give."""

    folder: str
    files: tuple[str, ...]
    reader: Callable[[Path], Graph]
    nodes: int
    edges: int
    features: int

    def is_in(self, folder: Path) -> bool:
        return all((folder / file).is_file() for file in self.files)

    def read(self, folder: Path) -> Graph:
        try:
            graph = self.reader(folder)
        except Exception as error:  # Each parser has its own errors for a damaged file.
            raise ValueError(f"cannot read {', '.join(self.files)} in {folder}: {error}") from error
        width = self.features if graph.features is None else graph.features.shape[1]
        found, expected = (graph.n_nodes, graph.n_edges, width), (self.nodes, self.edges, self.features)
        if found != expected:
            raise ValueError(f"the files in {folder} give (nodes, edges, features) {found}, not {expected}")
        return graph


_ATTRIBUTED_FILES = ("attrs.npz", "edgelist.txt", "labels.txt")
_ELLIPTIC_FILES = ("elliptic_txs_classes.csv", "elliptic_txs_edgelist.csv")
DATASETS = {
    "wiki": Dataset("pyg/wiki/raw", _ATTRIBUTED_FILES, _read_attributed, 2405, 11596, 4973),
    "facebook": Dataset("pyg/facebook/raw", _ATTRIBUTED_FILES, _read_attributed, 4039, 88234, 1283),
    "bitcoin": Dataset("elliptic_step1", _ELLIPTIC_FILES, _read_elliptic, 7880, 9164, 165),
}
CITATIONS = {
    name: Dataset(f"pyg/{folder}/raw", planetoid.files(name), partial(planetoid.read_graph, name), *counts)
    for name, folder, counts in (
        ("cora", "Cora", (2708, 5278, 1433)),
        ("citeseer", "CiteSeer", (3327, 4552, 3703)),
        ("pubmed", "PubMed", (19717, 44324, 500)),
    )
}
BUILT_IN: dict[str, Callable[[], Graph]] = {
    "karate": lambda: Graph.from_networkx(nx.karate_club_graph(), communities="club"),
    "les_miserables": lambda: Graph.from_networkx(nx.les_miserables_graph()),
    "southern_women": lambda: Graph.from_networkx(nx.davis_southern_women_graph()),
}
NETWORKS = (*DATASETS, *CITATIONS, *BUILT_IN)


def downloaded(among: dict[str, Dataset] = DATASETS) -> list[str]:
    """Which of the paper's networks, or of some others, the data folder holds."""
    return [name for name, dataset in among.items() if dataset.is_in(data_folder() / dataset.folder)]


def as_provided(name: str) -> Graph:
    """A network with its own features and labels. The labels are metadata, not structural communities."""
    return _read(name, data_folder())


def load(name: str, sigma_c: float | None = None, *, feature_seed: int | None = None) -> Graph:
    """A real network, with consensus Louvain communities as in the paper.

    Args:
        name: ``wiki``, ``facebook``, ``bitcoin``, ``cora``, ``citeseer`` or ``pubmed``, which ``graphveil data``
            downloads; or ``karate``, ``les_miserables`` or ``southern_women``, which need no download and have no
            features of their own.
        sigma_c: replace the original features by 64 Gaussian ones whose centroids have this variance.
    """
    graph = _with_consensus(as_provided(name.lower()))
    if sigma_c is None:
        return graph
    seed = FEATURE_SEED if feature_seed is None else feature_seed
    return with_gaussian_features(graph, sigma_c, SYNTHETIC_DIMENSIONS, seed)


@lru_cache(maxsize=len(NETWORKS))
def _read(name: str, root: Path) -> Graph:
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if name not in NETWORKS:
        raise ValueError(f"there is no network {name!r}; choose from {', '.join(NETWORKS)}")
    dataset = (DATASETS | CITATIONS)[name]
    if not dataset.is_in(root / dataset.folder):
        raise FileNotFoundError(
            f"{name} is not in {root}; run `make data` or `graphveil data {name}`, or point GRAPHVEIL_DATA at it"
        )
    return dataset.read(root / dataset.folder)


@lru_cache(maxsize=len(NETWORKS))
def _with_consensus(graph: Graph) -> Graph:
    return graph.with_communities(consensus_louvain(graph))
