"""What ``audit`` needs, from DataFrames, NetworkX graphs or files."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.io.groups import find_group, with_omitted
from graphveil.io.network import Network
from graphveil.io.reading import read_network


def audit_inputs(
    data: Any, target: Any, edited: Any, nodes: Any, omitted_decoys: int | None = None
) -> tuple[Graph, NDArray[np.int64], Edits | Graph | None]:
    """The graph, the members' indices, and the edits or the edited graph. ``target`` lists ids or labels.

    ``edited`` may be data as well, or a pair of edges and node tables. Without its own tables it has ``nodes``.
    With ``omitted_decoys`` and no edits, ``data`` is an ``omit`` release that had so many decoys for each member.
    """
    if isinstance(data, Graph):
        raise ValueError("a Graph already has its features, so it takes no node table")
    network = read_network(data, nodes)
    if edited is None and omitted_decoys is not None:
        target = list(target) if isinstance(target, Iterator) else target  # It is read twice.
        network = with_omitted(network, [target], omitted_decoys)
    members = find_group(network, target, None, None)
    if isinstance(edited, Edits | Graph | None):
        return network.graph(network.community_column), members, edited

    release = read_network(*edited) if isinstance(edited, tuple) else read_network(edited, nodes)
    if len(further := release.ids.difference(network.ids)):
        raise ValueError(f"the edited graph has a node that the original lacks, {further[0]!r}")
    release = Network.of(release.files, release.hints, network.ids)
    # A column that the release leaves out is left out of the original too.
    shared = [name for name in network.attributes if name in release.attributes and name != network.community_column]
    features = network.features(shared)
    return network.graph_with(features).with_ids(network.ids), members, release.graph_with(features, coded_as=network)
