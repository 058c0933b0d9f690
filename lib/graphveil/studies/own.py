"""A user's files as the graph of a sweep."""

import hashlib
from functools import lru_cache
from pathlib import Path

from graphveil.detection.consensus import consensus_louvain
from graphveil.graph import Graph
from graphveil.io.groups import around_group, find_group
from graphveil.io.reading import read_network
from graphveil.paths import user_file
from graphveil.studies.plan import Plan


def own_graph(plan: Plan) -> Graph:
    """Its communities are numbered from 0: a column's sorted values, or else by consensus. A named group is 0."""
    files = tuple(user_file(name) for name in (str(plan.edges), *(plan.nodes or ())))
    members = None if plan.members is None else user_file(plan.members)
    stamps = tuple(
        (file.stat().st_mtime_ns, file.stat().st_size) for file in (*files, members) if file and file.exists()
    )
    return _read(files, members, plan.column, None if plan.value is None else str(plan.value), stamps)


@lru_cache(maxsize=1)  # A chapter asks more than once. The stamps make a changed file count as another.
def _read(
    files: tuple[Path, ...], members: Path | None, column: str | None, value: str | None, _stamps: tuple
) -> Graph:
    network = read_network(files[0], files[1:])
    graph = network.graph(column)
    if members is not None or value is not None:
        return around_group(graph, find_group(network, members, column, value))
    return graph.with_communities(graph.membership if column else consensus_louvain(graph))


def own_name(graph: Graph) -> str:
    """What stands for the graph in a store. It comes from the content, since two files may have one name."""
    return f"your network {hashlib.sha256(graph.fingerprint.encode() + graph.membership.tobytes()).hexdigest()[:8]}"
