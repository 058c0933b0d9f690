"""DICE and FCom-DICE as the methods page shows them. The tests hold the library's fast forms to these."""

import math
import random

import networkx as nx
import numpy as np


def dice(G: nx.Graph, target: list[int], b: int, p: float) -> None:
    deletions = math.floor(b * p)
    disconnect(G, target, deletions)
    unlinked = [(u, v) for u in target for v in nx.non_neighbors(G, u) if v not in target]
    G.add_edges_from(random.sample(unlinked, min(b - deletions, len(unlinked))))


def disconnect(G: nx.Graph, target: list[int], deletions: int) -> None:
    inside = list(G.subgraph(target).edges)
    G.remove_edges_from(random.sample(inside, min(deletions, len(inside))))


def fcom_dice(
    G: nx.Graph,
    X: np.ndarray,  # A row of features for each node
    target: list[int],
    others: list[list[int]],  # The nodes of each other community
    b: int,
    p: float,
) -> None:
    deletions = math.floor(b * p)
    disconnect(G, target, deletions)
    centroids = np.array([X[C].mean(axis=0) for C in others])
    nearest_first = {u: np.linalg.norm(centroids - X[u], axis=1).argsort() for u in target}

    def unlinked(u: int, c: int) -> list[int]:
        return [v for v in others[c] if not G.has_edge(u, v)]

    for _ in range(b - deletions):
        hosts = {u: [c for c in nearest_first[u] if unlinked(u, c)] for u in target}
        with_room = [u for u in target if hosts[u]]
        if not with_room:
            break
        u = random.choice(with_room)
        host = hosts[u][0]
        G.add_edge(u, random.choice(unlinked(u, host)))
        X[u] = centroids[host]
