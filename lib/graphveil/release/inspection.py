"""``graphveil audit``: the exposure of a graph as it stands."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphveil.detection.consensus import consensus_louvain
from graphveil.exposure.audit import audit, rank_exposure
from graphveil.files import new_folder
from graphveil.io.reading import Network
from graphveil.release import findings, report
from graphveil.release.giveaways import TELLING_FROM
from graphveil.release.nodes import telling


def inspect(
    network: Network,
    members: NDArray[np.int64] | None,
    column: str | None,
    out: Path | None,
    seed: int = 0,
    progress: bool = True,
) -> findings.Findings:
    """One group's findings, or without ``members`` those of all communities. No adversary sees ``column``."""
    column = column and network.column(column)
    graph, drawings = network.graph(column), []
    if members is None:
        graph = graph if column else graph.with_communities(consensus_louvain(graph))
        ranking = rank_exposure(graph, seed=seed, progress=progress)
        ranking = ranking[(ranking["size"] > 1) & (ranking.index.astype(str) != "")]
        found = findings.of_communities(network, graph.need_communities("a ranking"), ranking, column)
    else:
        others = {name: each for name, each in network.columns.items() if name != column}
        columns = telling(others, np.isin(np.arange(graph.n_nodes), members), TELLING_FROM)
        found = findings.of_group(network, members, audit(graph, members, seed=seed, progress=progress), columns)
        drawings = report.drawings(network, members, graph) if out else []
    if out is not None:
        with new_folder(out, private=True) as folder:
            report.save(folder, found, drawings)
    return found
