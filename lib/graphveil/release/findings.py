"""An audit as plain data with a verdict in words. The report, the terminal and the JSON all show this."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.exposure.audit import Audit
from graphveil.io.columns import Column
from graphveil.io.reading import Network, id_order
from graphveil.release.draft import Draft
from graphveil.release.giveaways import TELLING_FROM, pointing
from graphveil.report.words import name
from graphveil.version import RELEASE

FORMAT = 1
EXPOSED_FROM, PARTLY_FROM, NEAR_CHANCE = 0.7, 0.4, 0.1
CAVEAT = "This is a measurement against known detectors, not a guarantee."
Findings = dict[str, Any]


def verdict(exposure: float, chance: float) -> tuple[str, str]:
    """A word for an exposure, and what it means."""
    if exposure >= EXPOSED_FROM:
        return "exposed", "At least one known adversary recovers most of the group."
    if exposure <= chance + NEAR_CHANCE:
        return "hidden", "No adversary that was tried finds the group much better than it finds a random set of nodes."
    if exposure >= PARTLY_FROM:
        return "partly exposed", "At least one known adversary recovers a good part of the group."
    return (
        "mostly hidden",
        "The adversaries that were tried recover only a small part of the group, or mix it with many others.",
    )


def of_group(network: Network, members: NDArray[np.int64], audit: Audit, columns: dict[str, str]) -> Findings:
    """``columns`` are those that pick out the group by themselves, with the reasons."""
    word, meaning = verdict(audit.after, audit.chance)
    warnings = [f"The column {column!r} would give the group away: {reason}." for column, reason in columns.items()]
    by_id = Column(pd.Series(id_order(network.ids).argsort())), Column(network.ids.to_series())
    if max(pointing(each, np.isin(np.arange(len(network.ids)), members)) for each in by_id) >= TELLING_FROM:
        warnings.append(
            "The members' ids lie close together or share a word. A release keeps the ids, and the exposure does not "
            "count them, so give the nodes random ids first."
        )
    return _about(network) | {
        "members": network.ids[members].tolist(),
        "exposure": audit.after,
        "chance": audit.chance,
        "strongest": audit.strongest,
        "verdict": word,
        "summary": f"The group is {word}. {meaning} Its exposure is {audit.after:.2f} ({name(audit.strongest)}), "
        f"where 1 is full recovery and a random group of its size scores {audit.chance:.2f}.",
        "warnings": warnings,
        "adversaries": _records(audit.table),
    }


def of_release(
    network: Network, members: NDArray[np.int64], draft: Draft, settings: dict[str, Any], tried: dict[float, float]
) -> Findings:
    found = of_group(network, members, draft.audit, {})
    found["summary"] += f" Before the edits it was {draft.audit.before:.2f}."
    if settings["keep"]:
        found["warnings"].append(f"You kept {', '.join(settings['keep'])}, whatever that shows about the group.")
    if draft.budget and not draft.audit.cost.edges_added + draft.audit.cost.edges_removed:
        found["warnings"].append(
            "No edge was changed: the budget is a share of the edges between members, and they have too few."
        )
    found["warnings"] += traces(network, members, draft)
    skipped = {
        ("file", each): "it is not a plain attribute" for part in network.parts.values() for each in part.skipped
    }
    left_out, edited = (
        [{"of": kind, "column": column, "reason": reason} for (kind, column), reason in each.items()]
        for each in (draft.left_out | skipped, draft.edited)
    )
    return found | {
        "exposure_before": draft.audit.before,
        "settings": settings,
        "cost": json.loads(pd.Series(draft.audit.cost._asdict(), dtype=object).to_json()),
        "left_out": left_out,
        "edited": edited,
        "tried": [{"budget": budget, "exposure": exposure} for budget, exposure in sorted(tried.items())],
    }


def traces(network: Network, members: NDArray[np.int64], draft: Draft) -> Iterator[str]:
    """Warnings of what the edits left behind, and no adversary of the audit looks for."""
    before, after = draft.before, draft.after
    if before.to_igraph().is_bipartite() and not after.to_igraph().is_bipartite():
        yield "In the original, every edge joins two kinds of node. Added edges do not keep to that, so they stand out."
    listed = np.unique(network.pairs[:, 0], return_counts=True)[1]
    if len(listed) >= 10 and not np.ptp(listed) and not np.array_equal(before.edges, after.edges):
        yield "In the original, every node lists the same number of edges. Edited nodes do not, so they stand out."
    if after.features is not None and draft.cells:
        rows = pd.Series([zlib.crc32(row.tobytes()) for row in after.features])
        is_member = np.isin(np.arange(after.n_nodes), members)
        if pointing(Column(rows.where(rows.duplicated(keep=False), 0)), is_member) >= TELLING_FROM:
            yield (
                "Many members have the very same attributes as each other, which picks them out. "
                "The exposure does not count that; try another --method."
            )


def of_communities(network: Network, labels: NDArray, ranking: pd.DataFrame, column: str | None) -> Findings:
    rows, members = _records(ranking), network.ids.groupby(labels)
    for row, label in zip(rows, ranking.index, strict=True):
        row |= {"verdict": verdict(row["exposure"], row["chance"])[0], "members": members[label].tolist()}
    exposed = sum(row["verdict"] == "exposed" for row in rows)
    origin = f"The communities are the values of {column!r}."
    if column is None:
        origin = "The communities were found by consensus Louvain, so a high exposure is to be expected."
    summary = f"{exposed:,} of the {len(rows):,} communities with two nodes or more are exposed. {origin}"
    return _about(network) | {"summary": summary, "warnings": [], "communities": rows}


def _about(network: Network) -> Findings:
    return {
        "format": FORMAT,
        "graphveil": RELEASE,
        "files": [path.name for path in network.parts],
        "nodes": len(network.ids),
        "edges": network.structure.n_edges,
        "notes": network.notes,
        "caveat": CAVEAT,
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.reset_index().to_json(orient="records"))
