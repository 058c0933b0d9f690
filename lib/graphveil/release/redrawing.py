"""A release with a bound: first erase the members and their decoys, then build the tables from what remains.

The proof needs the tables to depend on nothing but the remains and the seed. So :func:`rebuild` is given nothing
else: it sees neither the original nor who the members are.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.graph import Graph
from graphveil.hiding.look_alikes import grow
from graphveil.release.columns import Columns, Key, choose_columns
from graphveil.release.edge_rows import copied_rows, directed
from graphveil.release.node_rows import NormalScores, measurements, new_nodes
from graphveil.release.tables import Tables, with_ends


class Remains(NamedTuple):
    """All that is known of a network once some nodes are erased."""

    others: Tables  # The other nodes, and the edge rows between them.
    erased: Tables  # What stays true of the erased nodes: ids, labels, sides and kept columns. It has no edges.


def erase(tables: Tables, ids: pd.Index, keep: Collection[str]) -> Remains:
    is_erased = tables.ids.isin(ids)
    true_cells = tables.nodes.loc[is_erased, tables.true_columns(keep)]
    erased = Tables(true_cells, tables.edges[:0], tables.sides[is_erased], tables.layout)
    return Remains(tables.without(ids), erased)


def rebuild(
    remains: Remains,
    seed: np.random.SeedSequence,
    *,
    omit: bool,
    decoys: bool,
    keep: Collection[str],
    unwanted: dict[Key, str],
    published: Tables | None = None,
) -> tuple[Tables, Columns]:
    """The release's tables, with the erased nodes back as look-alikes, or with ``omit``, blank and without edges.

    ``published`` holds an earlier release's rows for some of the erased nodes, which they keep.
    """
    others, erased = remains
    known = others.ids.append([others.names, erased.ids, erased.names])
    copied = () if omit else ("node", "edge")
    columns = choose_columns(others, known, keep, unwanted, decoys=decoys, copied=copied)
    others = columns.applied_to(others).in_order()
    new = erased if published is None else erased.without(published.ids)

    if omit or not len(new.ids):
        tables = _with_nodes(others, new, others.blank(new.ids))
    else:
        tables = _with_look_alikes(others, new, np.random.default_rng(seed))
    if published is not None:
        ends = published.edges[list(published.ends)]
        still_here = ends.isin(set(tables.ids.append(published.ids))).all(axis=1)
        tables = tables.plus(replace(published, edges=published.edges[still_here]))
    return columns.finished(tables), columns


def _with_nodes(others: Tables, new: Tables, rows: Tables) -> Tables:
    """The new nodes after the others, with these rows except for the cells that stay true."""
    nodes = rows.nodes.copy()
    nodes[new.nodes.columns] = new.nodes
    return others.plus(replace(rows, nodes=nodes, sides=new.sides))


def _with_look_alikes(others: Tables, new: Tables, random: np.random.Generator) -> Tables:
    n_others = len(others.ids)
    redrawn = n_others + np.arange(len(new.ids))
    measured = measurements(others)
    if not np.isin(new.sides, others.sides).all():
        raise ValueError("no node of their side would remain for the redrawn nodes to imitate")
    remaining = others.graph_with(measured)
    scale = NormalScores(remaining.features)
    drawn = grow(remaining.with_features(scale.scores), others.sides, new.sides, random)

    rows = drawn.graph.features
    numbers = {} if rows is None else dict(zip(measured, scale.values(rows[redrawn]).T, strict=True))
    tables = _with_nodes(others, new, new_nodes(others, new.ids, drawn.model, numbers, random))

    edges = drawn.graph.edges
    if not tables.layout.lists_nodes:
        edges = np.concatenate([edges, _lifelines(drawn.graph, redrawn, tables.sides, random)])
    graph = Graph(edges, n_nodes=len(tables.ids))
    model = np.append(np.arange(n_others), drawn.model)
    added = directed(tables, graph.edges[graph.edges[:, 1] >= n_others], model, random)
    edge_rows = [tables.edges, copied_rows(tables, added, graph, random), _loops(tables, redrawn, drawn.model)]
    return replace(tables, edges=pd.concat(edge_rows, ignore_index=True))


def _lifelines(
    graph: Graph, redrawn: NDArray[np.int64], sides: NDArray[np.int64], random: np.random.Generator
) -> NDArray[np.int64]:
    """An edge for each node without one, so that an edge list still names it. One end is always a redrawn node."""
    is_redrawn = np.isin(np.arange(graph.n_nodes), redrawn)
    lifelines = [np.empty((0, 2), np.int64)]
    for side in np.unique(sides):
        may_link = sides != side if sides.any() else np.ones(graph.n_nodes, bool)
        for lonely, partners in ((is_redrawn, ~is_redrawn), (~is_redrawn, is_redrawn)):
            nodes = np.flatnonzero(lonely & (graph.degrees == 0) & (sides == side))
            if len(offered := np.flatnonzero(partners & may_link)):
                lifelines.append(np.column_stack([nodes, random.choice(offered, len(nodes))]))
    return np.concatenate(lifelines)


def _loops(tables: Tables, redrawn: NDArray[np.int64], model: NDArray[np.int64]) -> pd.DataFrame:
    """Each redrawn node has its model's self-loops."""
    rows = np.flatnonzero(tables.pairs[:, 0] == tables.pairs[:, 1])
    loops = pd.DataFrame({"row": rows, "model": tables.pairs[rows, 0]})
    copies = pd.DataFrame({"node": redrawn, "model": model}).merge(loops)
    pairs = copies[["node", "node"]].to_numpy()
    return with_ends(tables.edges.iloc[copies["row"]], tables.layout, tables.ids, pairs)
