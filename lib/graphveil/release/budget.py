"""A release within a budget of edge edits, by one of the methods that change only the members. It has no bound."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import StandardScaler

from graphveil.edits import Edits
from graphveil.graph import Graph
from graphveil.hiding import METHODS
from graphveil.io.columns import Column
from graphveil.io.groups import around_group
from graphveil.release.columns import Columns, Key, choose_columns
from graphveil.release.edge_rows import copied_rows, directed
from graphveil.release.giveaways import BEYOND_REPAIR_FROM, PROXY_FROM, proxies, proxy_features, rule_correlation
from graphveil.release.node_rows import measurements, new_nodes
from graphveil.release.settings import Concealment
from graphveil.release.tables import Tables, pair_codes

SIGNIFICANCE = 0.002  # Of a difference between the edges inside a group and those that leave it.


def edit_within_budget(
    tables: Tables,
    groups: Collection[NDArray[np.int64]],
    settings: Concealment,
    unwanted: dict[Key, str],
    seed: np.random.SeedSequence,
) -> tuple[Tables, Columns]:
    """The release's tables. Each group has the budget to itself, and they are edited in turn."""
    random = np.random.default_rng(seed)
    masks = [np.isin(np.arange(len(tables.ids)), group) for group in groups]
    is_member = np.any(masks, axis=0)

    edits_rows = settings.method != "dice" and settings.feature_rows != 0 and bool(tables.features(tables.attributes))
    copied = ("node", "edge") if edits_rows else ("edge",)
    known = tables.ids.append(tables.names)
    columns = choose_columns(tables, known, settings.keep, unwanted, decoys=False, copied=copied)
    columns = _without_giveaways(columns, columns.applied_to(tables), masks, settings.keep, BEYOND_REPAIR_FROM)
    tables = columns.applied_to(tables).in_order()

    before = tables.graph_with(tables.features(tables.attributes))
    after = before
    for group in groups:
        after = _edited(after, group, settings, random)
    edits = _fitted(before, before.edits_to(after), tables.sides, is_member, random)

    edited = _with_new_rows(tables, before, edits, is_member, settings.keep, random)
    clues = _edge_clues(tables, masks)
    kept_clues = [name for name in clues if name in settings.keep]
    afresh = bool(clues) and not kept_clues
    edited = replace(edited, edges=_edge_table(tables, edits, is_member, afresh, random))

    traced = {("edge", name): "it marks the members' edges" for name in kept_clues}
    reason = f"each of the members' edges copies an outsiders' edge, since they differed in {' and '.join(clues)}"
    rewritten = {("edge", "(all)"): reason} if afresh else {}
    columns = replace(columns, traced=columns.traced | traced, rewritten=rewritten)
    columns = _without_giveaways(columns, edited, masks, settings.keep, PROXY_FROM)
    matrices = {}
    for name, matrix in edited.matrices.items():
        is_proxy = np.any([proxy_features(matrix, mask, PROXY_FROM) for mask in masks], axis=0)
        matrices[name] = sparse.csr_array(matrix.multiply(~is_proxy), dtype=matrix.dtype)
        matrices[name].eliminate_zeros()
        for feature in np.flatnonzero(is_proxy):
            columns.left_out["node", f"{name}[{feature}]"] = "it picks out the group by itself"
    return columns.finished(replace(edited, matrices=matrices)), columns


def _without_giveaways(
    columns: Columns, tables: Tables, masks: list[NDArray[np.bool_]], keep: Collection[str], least: float
) -> Columns:
    """Also leave out the node columns that pick out a group."""
    exempt = tables.true_columns(keep)
    tested = {name: column for name, column in tables.node_columns.items() if name not in exempt}
    reasons = {("node", name): reason for mask in masks for name, reason in proxies(tested, mask, least).items()}
    return replace(columns, left_out=columns.left_out | reasons)


def _edited(graph: Graph, group: NDArray[np.int64], settings: Concealment, random: np.random.Generator) -> Graph:
    options = {} if settings.feature_rows is None else {"feature_rows": settings.feature_rows}
    given = around_group(graph, group) if settings.method == "fcom_dice" else graph
    method = METHODS[str(settings.method)]
    return graph.apply(method(given, group, settings.budget, seed=int(random.integers(2**63)), **options))


def _fitted(
    graph: Graph, edits: Edits, sides: NDArray[np.int64], is_member: NDArray[np.bool_], random: np.random.Generator
) -> Edits:
    """The edits, with the added edges kept to the sides, and with no node's last edge removed."""
    added = _across(graph, edits.added, sides, is_member, random) if sides.any() else edits.added
    degrees = graph.apply(Edits.of(edits.removed, added)).degrees.copy()
    is_removed = np.ones(len(edits.removed), bool)
    for place, ends in enumerate(edits.removed):
        if not degrees[ends].all():
            is_removed[place] = False
            degrees[ends] += 1
    flips = Edits.of(edits.removed[is_removed], added)
    return Edits(flips.pairs, flips.adds, edits.nodes, edits.rows, edits.steps)


def _across(
    graph: Graph, added: NDArray, sides: NDArray[np.int64], is_member: NDArray[np.bool_], random: np.random.Generator
) -> NDArray[np.int64]:
    """An edge from a member to a node of its own side goes to a random neighbour of that node instead."""
    adjacency = graph.to_scipy()
    member, host = np.where(is_member[added[:, :1]], added, added[:, ::-1]).T
    wrong = (sides[member] == sides[host]) & (graph.degrees[host] > 0)
    host[wrong] = adjacency.indices[adjacency.indptr[host[wrong]] + random.integers(graph.degrees[host[wrong]])]
    pairs = np.column_stack([member, host])[(sides[member] != sides[host]) & ~is_member[host]]
    distinct = Graph(pairs, n_nodes=graph.n_nodes).edges
    return distinct[~np.isin(pair_codes(distinct), pair_codes(graph.edges))]


def _with_new_rows(
    tables: Tables,
    graph: Graph,
    edits: Edits,
    is_member: NDArray[np.bool_],
    keep: Collection[str],
    random: np.random.Generator,
) -> Tables:
    """Each rewritten member's donor is the outsider of its side who is nearest to the method's new features."""
    nodes, wanted = edits.rewritten
    if not len(nodes):
        return tables
    outsiders = tables.without(tables.ids[is_member])
    offered = graph.need_features("a feature edit")[~is_member]
    scale = StandardScaler().fit(offered).transform
    donors = np.zeros(len(nodes), np.int64)
    for side in np.intersect1d(outsiders.sides, tables.sides[nodes]):
        here = tables.sides[nodes] == side
        shuffled = random.permutation(np.flatnonzero(outsiders.sides == side))
        donors[here] = shuffled[pairwise_distances_argmin(scale(wanted[here]), scale(offered[shuffled]))]

    columns = tables.features(tables.nodes.columns)
    widths = [tables.node_columns[name].width for name in columns]
    place = dict(zip(columns, np.cumsum(widths) - widths, strict=True))
    numbers = {name: wanted[:, place[name]] for name in measurements(outsiders) if name in place}
    rows = new_nodes(outsiders, tables.ids[nodes], donors, numbers, random)
    edited = tables.without(rows.ids).plus(rows).on(tables.ids)
    true = tables.true_columns(keep)
    cells = edited.nodes.copy()
    cells[true] = tables.nodes[true]
    return replace(tables, nodes=cells, matrices=edited.matrices)


def _edge_table(
    tables: Tables, edits: Edits, is_member: NDArray[np.bool_], afresh: bool, random: np.random.Generator
) -> pd.DataFrame:
    """Added edges copy the outsiders' edges. With ``afresh``, so do all other edges of the members."""
    pairs = tables.pairs
    at_a_member = is_member[pairs].any(axis=1)
    stays = ~np.isin(pair_codes(pairs), pair_codes(edits.removed))
    links = directed(tables, edits.added, np.arange(len(is_member)), random)
    if afresh:
        rewritten = stays & at_a_member & (pairs[:, 0] != pairs[:, 1])
        first_rows = np.unique(pair_codes(pairs[rewritten]), return_index=True)[1]
        links = np.concatenate([links, pairs[rewritten][first_rows]])
        stays &= ~at_a_member
    donors = tables if at_a_member.all() else replace(tables, edges=tables.edges[~at_a_member])
    graph = tables.structure.apply(Edits(edits.pairs, edits.adds))
    return pd.concat([tables.edges[stays], copied_rows(donors, links, graph, random)], ignore_index=True)


def _edge_clues(tables: Tables, masks: list[NDArray[np.bool_]]) -> list[str]:
    """The edge columns that set a group's edges apart. How often an edge is listed counts as one."""
    _, rows, repeats = np.unique(pair_codes(tables.pairs), return_index=True, return_counts=True)
    tested = {name: (column, tables.pairs) for name, column in tables.edge_columns.items()}
    tested["their repeats"] = (Column(pd.Series(repeats)), tables.pairs[rows])
    return [name for name, (column, pairs) in tested.items() if any(_marks(column, mask[pairs]) for mask in masks)]


def _marks(column: Column, ends_in_group: NDArray[np.bool_]) -> bool:
    """Whether it picks out the group's edges, or could lead a weighted detector to those inside it."""
    inside = ends_in_group[:, 0] & ends_in_group[:, 1]
    leaving = ends_in_group[:, 0] != ends_in_group[:, 1]
    if len(column.values) < 2:
        return False
    if max(rule_correlation(column, inside), rule_correlation(column, inside | leaving)) >= PROXY_FROM:
        return True
    if not inside.any() or not leaving.any():
        return False
    if column.numbers is None:
        counts = stats.contingency.crosstab(inside[inside | leaving], column.codes[inside | leaving]).count
        return bool(stats.chi2_contingency(counts).pvalue < SIGNIFICANCE)
    values = column.features()[:, 0]
    return bool(stats.mannwhitneyu(values[inside], values[leaving]).pvalue < SIGNIFICANCE)
