"""Which members get new features, and which ones."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from graphveil.edits import Edits
from graphveil.hiding.fcom_dice import fcom_dice
from graphveil.hiding.group import Group, deletion_count
from graphveil.hiding.hosts import Hosts, structure_of
from graphveil.hiding.placement import NOWHERE, Placement, T
from graphveil.hiding.rows import _hashes, row_maker

_DONORS = (8, 128)


def row_allowance(group: Group, feature_rows: int | None, n_edits: int, p: float, seed: int | None) -> int:
    """How many rows may change."""
    graph, size = group.graph, len(group.members)
    if feature_rows is not None and (not isinstance(feature_rows, Integral) or feature_rows < 0):
        raise ValueError(f"feature_rows must be a whole number from 0 up, not {feature_rows!r}")
    if graph.features is None:
        return 0
    if feature_rows is not None:
        return int(feature_rows)
    labelled = graph if graph.communities is not None else graph.with_communities(structure_of(graph))
    theirs = fcom_dice(labelled, group.members, n_edits=n_edits, p=p, seed=seed)
    expected = size * (1 - (1 - 1 / size) ** (n_edits - deletion_count(n_edits, p)))
    return min(len(np.unique(theirs.nodes)), round(expected))


def disguise(
    group: Group, hosts: Hosts, placement: Placement, flips: Edits, count: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    """Up to ``count`` members, as positions, and their new rows."""
    graph = group.graph
    if not count:
        return np.empty(0, np.int64), np.empty((0, 0))
    maker, host = row_maker(graph), placement.host.copy()
    leavers, core = np.split(placement.order, [placement.leavers])
    chosen = np.concatenate([leavers, core[np.argsort(-graph.degrees[group.members[core]], kind="stable")]])[:count]
    homeless = chosen[host[chosen] == NOWHERE]
    host[homeless] = (
        hosts.sizes.argmax() if not T["spread"] else np.resize(np.argsort(-hosts.sizes)[: T["spread"]], len(homeless))
    )

    features, draws = maker.features.copy(), T["draws"]
    candidates = np.empty((len(chosen), draws, features.shape[1]), features.dtype)
    for each in np.unique(host[chosen]):
        donors = random.permutation(hosts.residents[each])[: _DONORS[1]]
        donors = np.append(donors, random.choice(group.outsiders, max(_DONORS[0] - len(donors), 0)))
        guests = host[chosen] == each
        candidates[guests] = maker.draw(donors, guests.sum() * draws, random).reshape(-1, *candidates.shape[1:])
    nodes = group.members[chosen]
    features[nodes] = candidates.mean(axis=1)
    edited = graph.with_features(None).apply(flips)
    around = edited.to_scipy()[nodes] @ features / np.maximum(edited.degrees[nodes], 1)[:, None]
    kept, rows, taken = [], [], set()
    for member, options, mean in zip(chosen, candidates, around, strict=True):
        options = options[maker.passes(options, taken)]
        if len(options):
            row = options[np.square(options - mean).sum(axis=1).argmin()]
            taken.add(int(_hashes(row[None])[0]))
            kept.append(member)
            rows.append(row)
    return np.array(kept, np.int64), np.array(rows).reshape(-1, features.shape[1])
