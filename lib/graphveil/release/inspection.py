"""``graphveil audit``: the exposure of a network as it stands."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from graphveil.detection.consensus import consensus_louvain
from graphveil.exposure.audit import audit, rank_exposure
from graphveil.files import new_folder, write_private
from graphveil.io.groups import NAMELESS, with_omitted
from graphveil.io.network import Network
from graphveil.release import findings, report
from graphveil.release.drawing import drawings
from graphveil.release.giveaways import PROXY_FROM, proxies, proxy_features, proxy_in_ids
from graphveil.release.groups import find_groups
from graphveil.release.settings import DECOYS
from graphveil.release.tables import Tables
from graphveil.release.verdict import ROUNDING, Decision, on_audit, verdict


def of_groups(
    network: Network,
    members: list[Path] | None,
    column: str | None,
    values: list[str] | None,
    limit: float | None,
    told: dict[str, Any],
    out: Path | None,
    seed: int,
    progress: bool,
) -> findings.Findings:
    """No adversary sees ``column``. Those who know the method are ``told`` it, with its budget or decoys."""
    if told["method"] == "omit":
        network = with_omitted(network, members or [], DECOYS if told["decoys"] is None else told["decoys"])
    tables = Tables.of(network)
    groups = find_groups(network, members, column, values)
    naming = column and network.column(column)
    columns = {name: each for name, each in tables.node_columns.items() if name != naming}
    graph = tables.graph_with(tables.features([*columns, *tables.matrices]))
    results = []
    giveaways = []
    advice = []
    least = max(PROXY_FROM, (limit or 0) + ROUNDING)
    for name, ids in groups.items():
        is_member = tables.ids.isin(ids)
        result = audit(graph, is_member, seed=seed, progress=progress, **told)
        results.append(findings.of_group(name, findings.title_of(name, groups), tables, ids, result))
        clues = [f"column {each!r}" for each in proxies(columns, is_member, least)]
        for each, matrix in tables.matrices.items():
            places = np.flatnonzero(proxy_features(matrix, is_member, least))
            clues += [f"column '{each}[{place}]'" for place in places]
        if in_ids := proxy_in_ids(tables, ids, tables.ids[~tables.ids.str.startswith(NAMELESS)], least):
            clues.append(in_ids)
            advice = [f"Conceal the original with {findings.NEW_IDS}."]
        giveaways += [f"{name!r} can be picked out by its {clue}" for clue in clues]
    warnings = [f"The group {giveaway}." for giveaway in giveaways] + advice
    unread = ["the edge columns"] if tables.edge_columns else []
    unread += [f"the single cells of {name!r}" for name, each in tables.sparse_features.items() if each.is_large]
    if told["method"]:
        counted = "The release's own report counts what they show."
        warnings += [f"This audit does not read {part}. {counted}" for part in unread]

    decision = on_audit(results, limit, told["method"], giveaways)
    found = decision._asdict() | findings.about(network) | findings.with_groups(results) | {"warnings": warnings}
    if out is not None:
        _save(out, found, [drawings(tables.ids.get_indexer(ids), tables) for ids in groups.values()])
    return found


def of_communities(
    network: Network, column: str | None, out: Path | None, seed: int, progress: bool
) -> findings.Findings:
    """The values of ``column``, or else consensus Louvain's communities, against the adversaries who know nothing."""
    column = column and network.column(column)
    graph = network.graph(column)
    origin = f"The communities are the values of {column!r}."
    if column is None:
        graph = graph.with_communities(consensus_louvain(graph))
        origin = "The communities were found by consensus Louvain, so a high exposure is to be expected."
    ranking = rank_exposure(graph, seed=seed, progress=progress)
    ranking = ranking[(ranking["size"] > 1) & (ranking.index.astype(str) != "")]

    communities = graph.need_communities("a ranking")
    members = network.ids.groupby(communities)
    labels = network.names.groupby(communities)
    rows = findings.records(ranking)
    for row, community in zip(rows, ranking.index, strict=True):
        row["verdict"] = verdict(row["exposure"], row["chance"], blind_spots=True)
        row["members"] = members[community].tolist()
        row["labels"] = labels[community].tolist()

    exposed = sum(row["verdict"] == "exposed" for row in rows)
    count = f"{exposed:,} of the {len(rows):,} communities with two nodes or more are exposed."
    step = "A low score here proves nothing, so audit a group that matters with --members, or --column and --value."
    found = Decision("bad" if exposed else "mixed", count, step)._asdict() | findings.about(network)
    found |= {"summary": f"{count} {origin}", "warnings": [], "communities": rows}
    if out is not None:
        _save(out, found, [])
    return found


def _save(out: Path, found: findings.Findings, pictures: list) -> None:
    with new_folder(out, private=True) as folder:
        write_private(folder / "report.html", report.page(found, pictures))
        write_private(folder / "audit.json", json.dumps(found, indent=1))
