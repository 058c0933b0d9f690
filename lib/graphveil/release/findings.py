"""An audit as plain data with a verdict in words. The report, the terminal and the JSON all show this."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphveil.exposure import adversaries
from graphveil.exposure.audit import Audit
from graphveil.io.columns import Column
from graphveil.io.network import Network
from graphveil.io.notes import loosely
from graphveil.release.decoys import PROVISO
from graphveil.release.drafts import Draft, Drafter
from graphveil.release.giveaways import PROXY_FROM, proxies, proxy_in_ids
from graphveil.release.losses import losses
from graphveil.release.tables import Tables, changed_cells, changed_rows
from graphveil.release.verdict import MEANINGS, Decision, on_release, verdict, within
from graphveil.version import RELEASE

Findings = dict[str, Any]

FORMAT = 1
EDITED_ROWS = "edited_rows"  # The adversary who reads the edits off the files, where the graph would not show them.
LITTLE_GAIN = 0.05
CAVEAT = "The exposure is a measurement against known adversaries, not a guarantee."
NEW_IDS = "--new-ids, which gives every node a random number as its id and leaves out the labels"
UPDATE = (
    "To release this network again, pass this release's folder as --previous. "
    "Two independent releases can be compared, which names the members."
)


def label(adversary: str) -> str:
    return "Rows that show their edits" if adversary == EDITED_ROWS else adversaries.label(adversary)


def about(network: Network) -> Findings:
    return {
        "format": FORMAT,
        "graphveil": RELEASE,
        "files": [path.name for path in network.files],
        "nodes": len(network.ids),
        "edges": network.structure.n_edges,
        "notes": network.notes,
        "caveat": CAVEAT,
    }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))


def of_group(
    name: str, title: str, tables: Tables, members: pd.Index, audit: Audit, shown: Collection[pd.Index] = ()
) -> Findings:
    """``shown`` are sets of nodes that the files give away as edited. An adversary may name the best of them."""
    table = audit.table.rename_axis("adversary")
    tiers = audit.tiers.rename_axis("tier")
    is_member = tables.ids.isin(members)
    risk = audit.risk.set_axis(tables.ids[is_member])
    if shown := [nodes for nodes in shown if nodes.isin(members).any()]:
        scores = [2 * nodes.isin(members).sum() / (len(nodes) + len(members)) for nodes in shown]
        score = float(max(scores))
        row = {"kind": "trace", "tier": "method", "after": score, "failed": False}
        table = pd.concat([table, pd.DataFrame(row, pd.Index([EDITED_ROWS], name="adversary"))])
        if not tiers.loc["method", "after"] >= score:
            tiers.loc["method", ["after", "low", "high", "strongest"]] = [score, score, score, EDITED_ROWS]
        risk = risk.clip(lower=score * risk.index.isin(shown[np.argmax(scores)]))

    exposure = float(table["after"].max())
    strongest = str(table["after"].idxmax())
    word = verdict(exposure, audit.chance, bool(audit.blind_spots))
    summary = (
        f"{title} is {word}. {MEANINGS[word]} Its exposure is {exposure:.2f} ({label(strongest)}), "
        f"where 1 is full recovery and a random group of its size scores {audit.chance:.2f}."
    )
    if audit.failed:
        summary += f" These adversaries failed, which does not count as hiding: {', '.join(map(label, audit.failed))}."
    at_risk = pd.DataFrame({"label": tables.names[is_member], "risk": risk}).rename_axis("id")
    return {
        "name": name,
        "members": members.tolist(),
        "exposure": exposure,
        "chance": audit.chance,
        "strongest": strongest,
        "verdict": word,
        "summary": summary,
        "tiers": records(tiers.dropna(subset="after")),
        "adversaries": records(table),
        "failed": list(audit.failed),
        "blind_spots": list(audit.blind_spots),
        "at_risk": records(at_risk.sort_values("risk", ascending=False, kind="stable")),
    }


def title_of(name: str, groups: Collection[str]) -> str:
    return "The group" if len(groups) == 1 else f"The group {name!r}"


def with_groups(groups: list[Findings]) -> Findings:
    """The keys of the most exposed group, and the list of all."""
    worst = max(groups, key=lambda group: group["exposure"])
    return {key: value for key, value in worst.items() if key != "name"} | {"groups": groups}


class Audited(NamedTuple):
    """A draft with each group's findings. ``traces`` say how its files show which nodes were edited."""

    draft: Draft
    groups: list[Findings]
    traces: list[str]

    @property
    def outline(self) -> dict[str, Any]:
        used = self.draft.settings.model_dump(include={"method", "budget", "decoys"})
        return used | {"exposure": max(group["exposure"] for group in self.groups)}


def audited(drafter: Drafter, draft: Draft, seed: np.random.SeedSequence) -> Audited:
    traces = list(_traces(drafter, draft))
    strata = [stratum.index for _, stratum in draft.erased.strata.groupby(draft.erased.strata)]
    shown = [_edited(drafter, draft), *strata] if traces else []
    groups = []
    for name, audit in drafter.audits(draft, seed).items():
        members = drafter.groups[name]
        group = of_group(name, title_of(name, drafter.groups), drafter.original, members, audit, shown)
        group["summary"] += f" Before the edits the exposure was {audit.before:.2f}."
        guarantee = draft.erased.guarantee(members)
        cost = json.loads(pd.Series(audit.cost._asdict(), dtype=object).to_json())
        bound = _bound(guarantee, group["exposure"])
        groups.append(group | {"exposure_before": audit.before, "guarantee": guarantee, "bound": bound, "cost": cost})
    return Audited(draft, groups, traces)


def _bound(guarantee: dict[str, Any] | None, exposure: float) -> str:
    if guarantee is None:
        return "This release has no proven bound."
    text = (
        f"Proven bound: whoever spots all {guarantee['redrawn']:,} edited nodes can expect a precision of at most "
        f"{guarantee['precision']:.2f} and an F1 of at most {guarantee['f1']:.2f}, provided that {PROVISO}."
    )
    if within(exposure, guarantee["f1"]):
        return text
    return f"{text} The exposure is higher, since it is the luckiest of many guesses, picked by knowing the members."


def _edited(drafter: Drafter, draft: Draft) -> pd.Index:
    """The erased nodes; or with a budget, the members that have a new edge or row."""
    if len(draft.erased.ids):
        return draft.erased.ids
    original = drafter.original
    is_edited = changed_rows(original, draft.read)
    is_edited[original.structure.edits_to(draft.read.structure).pairs] = True
    return original.ids[is_edited].intersection(drafter.members)


def _traces(drafter: Drafter, draft: Draft) -> Iterator[str]:
    for (kind, name), reason in draft.columns.traced.items():
        yield f"the {kind} column {name!r} stays although {reason}"
    for name, matrix in draft.read.matrices.items():
        if drafter.original.sparse_features[name].is_large and (matrix != drafter.original.matrices[name]).nnz:
            yield f"new rows of {name!r} hold no cell of their own, and it is too large to audit cell by cell"
    if draft.settings.method == "omit":
        yield "the omitted nodes have no edges"
    if drafter.previous is not None:
        yield "their rows are the same as in the previous release"
    listed = np.unique(drafter.original.pairs[:, 0], return_counts=True)[1]
    if len(listed) >= 10 and not np.ptp(listed) and not len(draft.erased.ids):
        yield "every other node lists the same number of edges"


def of_release(drafter: Drafter, result: Audited, tried: list[dict[str, Any]]) -> Findings:
    draft = result.draft
    original = drafter.original
    found = about(drafter.network) | with_groups(result.groups)
    obstacles = list(_obstacles(drafter, draft))
    decision = on_release(result.groups, drafter.settings.max_exposure, obstacles, drafter.previous is not None)
    warnings = [f"{each.decision} {each.next_step}" for each in obstacles if each != decision]

    skipped = {
        ("file", each): "it is not a plain attribute"
        for file in drafter.network.files.values()
        for each in file.skipped
    }
    counts = {name: len(rows) for name, rows in changed_cells(original, draft.read).items()}
    edited = {("node", name): f"changed for {count:,} nodes" for name, count in counts.items() if count}
    edited |= {("node", name): "new rows for the edited nodes" for name in draft.tables.matrices}
    edited |= {("edge", name): "numbered afresh" for name in draft.columns.renumbered}
    edited |= draft.columns.rewritten
    is_edited = original.ids.isin(drafter.members.union(draft.erased.ids))
    return (
        decision._asdict()
        | found
        | {
            "warnings": [*warnings, *_warnings(drafter, result)],
            "changes": _changes(drafter, draft, found["cost"]),
            "settings": draft.settings.model_dump() | {"seed": str(draft.settings.seed)},
            "losses": losses(original, draft.read, original.ids.isin(drafter.members), is_edited),
            "left_out": _by_column(draft.columns.left_out | skipped),
            "edited": _by_column(edited),
            "tried": tried or [result.outline],
            "update": UPDATE,
        }
    )


def _by_column(reasons: dict[tuple[str, str], str]) -> list[dict[str, str]]:
    return [{"of": kind, "column": column, "reason": reason} for (kind, column), reason in reasons.items()]


def _changes(drafter: Drafter, draft: Draft, cost: dict[str, Any]) -> str:
    how = f"Budget {draft.settings.budget}"
    if draft.settings.budget is None:
        size = len(drafter.members)
        verb = "Omitted" if draft.settings.method == "omit" else "Redrew"
        how = f"{verb} {size:,} members and {len(draft.erased.ids) - size:,} decoys"
    rows = f" The attributes of {cost['feature_rows']:,} nodes changed." if cost["feature_rows"] else ""
    return (
        f"{how}: {cost['edges_removed']:,} of the {drafter.original.structure.n_edges:,} edges were removed, "
        f"and {cost['edges_added']:,} added.{rows}"
    )


def _obstacles(drafter: Drafter, draft: Draft) -> Iterator[Decision]:
    """What could name a group, although neither the audit nor the bound counts it."""
    original = drafter.original
    for name, members in drafter.groups.items():
        if found := _proxy(drafter, draft, members):
            clue, remedy = found
            if drafter.previous is not None:
                remedy = f"The last release has the same fault, so withdraw it and leave out --previous. {remedy}"
            yield Decision(
                "bad",
                f"Do not publish yet: {title_of(name, drafter.groups).replace('The', 'the', 1)} can be picked out by "
                f"its {clue}, which a release keeps and the exposure does not count.",
                remedy,
            )
    spellings = {loosely(member): member for member in drafter.members}
    if twin := next((node for node in original.ids.difference(drafter.members) if loosely(node) in spellings), None):
        yield Decision(
            "mixed",
            f"Publish only if {twin!r} is not the member {spellings[loosely(twin)]!r} in another spelling.",
            "If it is, spell each id alike everywhere and conceal the original again, since only one was protected.",
        )
    if late := original.names[original.ids.isin(drafter.members) & original.ids.isin(draft.erased.late)].tolist():
        yield Decision(
            "mixed",
            f"Publish with care: an earlier release showed the true edges of {len(late):,} who are now members, such "
            f"as {late[0]!r}. They are redrawn from here on, but the bound does not cover them.",
            "Withdraw that release if you can. Then publish only the folder 'release'.",
        )


def _proxy(drafter: Drafter, draft: Draft, members: pd.Index) -> tuple[str, str] | None:
    """What stays true and picks the members out, with the remedy."""
    tables = draft.read
    # Where decoys match the members in something, such as the side that an id spells, it names nobody.
    among = draft.erased.ids if draft.erased.guarantee(members) else tables.ids
    rows = tables.nodes[tables.ids.isin(among)]
    kept = {name: Column(rows[name]) for name in rows if name in drafter.settings.keep}
    if column := next(iter(proxies(kept, rows.index.isin(members), PROXY_FROM)), None):
        return f"column {column!r}", f"Conceal the original again, with --drop in place of --keep for {column!r}."
    clue = proxy_in_ids(tables, members, among, only_labels=drafter.settings.new_ids)
    if not clue:
        return None
    if drafter.settings.new_ids:
        return clue, f"Conceal the original again, and do not --keep {tables.name_column!r}."
    return clue, f"Delete this output, and run the same command with {NEW_IDS}."


def _warnings(drafter: Drafter, result: Audited) -> Iterator[str]:
    draft = result.draft
    for group in result.groups:
        before = group["exposure_before"]
        if before - group["exposure"] < LITTLE_GAIN and draft.settings.budget != 0:
            yield (
                f"The edits bought almost nothing: the exposure of {group['name']!r} went from {before:.2f} to "
                f"{group['exposure']:.2f}."
            )
    cost = result.groups[0]["cost"]
    if draft.settings.budget and not cost["edges_added"] + cost["edges_removed"]:
        yield "No edge was changed: the budget is a share of the edges between members, and they have too few."
    if result.traces:
        yield f"The exposure counts every edited node as spotted, because {'; and '.join(result.traces)}."
    if draft.settings.new_ids:
        yield (
            "Every node has a new id, so a list of the old ones no longer fits the release. To audit it, use "
            "private/members_1.txt. The key to all ids is the entry 'renamed' of private/edits.json."
        )
    if draft.settings.keep:
        yield f"You kept {', '.join(map(repr, draft.settings.keep))}, whatever that shows."
    if not drafter.original.layout.lists_nodes and (lonely := int((draft.read.structure.degrees == 0).sum())):
        yield f"An edge list cannot name the nodes that are left without an edge ({lonely:,})."
    if drafter.previous is not None:
        yield from drafter.previous.news(drafter.members, drafter.network.ids)
