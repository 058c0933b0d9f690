"""Findings as a self-contained web page without scripts, as JSON, and as lines for the terminal."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from graphveil.detection.classical import leiden
from graphveil.files import write_private
from graphveil.graph import Graph
from graphveil.io.reading import Network
from graphveil.release.findings import Findings
from graphveil.report.words import listed, name, number

_MOST_MEMBERS, _MOST_OTHERS, _MOST_EDGES, _MOST_LINES = 150, 350, 4000, 10
_COLOURS = ("#440154", "#21918c", "#b5c41c", "#3b528b", "#5ec962")  # From viridis, far apart.


def save(folder: Path, found: Findings, pictures: list[dict[str, Any]]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"name": name, "score": _score}
    write_private(folder / "report.html", templates.get_template("report.html").render(found, drawings=pictures))
    write_private(folder / "audit.json", json.dumps(found, indent=1))


def _score(value: float | None, style: str = ".2f") -> str:
    return number(np.nan if value is None else value, style)


def lines(found: Findings) -> Iterator[str]:
    yield found["summary"]
    if "cost" in found:
        cost, budget = found["cost"], found["settings"]["budget"]
        yield (
            f"Budget {budget:g}: {cost['edges_removed']:,} edges removed, {cost['edges_added']:,} added, "
            f"and the attributes of {cost['feature_rows']:,} members changed."
        )
        if left_out := [repr(each["column"]) for each in found["left_out"]]:
            yield f"Left out: {listed(_first(left_out))}."
    elif "communities" in found:
        yield f"{'exposure':>8} {'chance':>6} {'size':>7}  community (strongest adversary)"
        rows = "{exposure:8.2f} {chance:6.2f} {size:7,}  {community!r} ({strongest})".format_map
        yield from _first(list(map(rows, found["communities"])), 5 * _MOST_LINES)
    else:
        yield from (
            f"  {row['after']:.2f}  {name(row['adversary'])}" for row in found["adversaries"] if not row["failed"]
        )
    yield from _first([f"Warning: {warning}" for warning in found["warnings"]])
    yield found["caveat"]


def _first(items: list[str], most: int = _MOST_LINES) -> list[str]:
    return items[:most] + [f"{len(items) - most:,} more"] * (len(items) > most)


def drawings(network: Network, members: NDArray[np.int64], *graphs: Graph) -> list[dict[str, Any]]:
    """For each graph, the same members and nearby nodes, placed by its edges and coloured by its Leiden clusters."""
    shown = np.random.default_rng(0).permutation(members)[:_MOST_MEMBERS]
    both = sum(graph.to_scipy() for graph in graphs)
    near = both @ np.isin(np.arange(len(network.ids)), shown).astype(float)
    near += 1e-3 * (both @ (near > 0))
    near[members] = 0
    others = np.argsort(-near, kind="stable")[: min(_MOST_OTHERS, max(80, 5 * len(shown)), np.count_nonzero(near))]
    nodes = np.concatenate([others, shown])
    titles = (network.ids if network.name_column is None else network.nodes[network.name_column]).to_numpy()[nodes]
    pictures = []
    for graph in graphs:
        labels = leiden(graph.to_igraph(), 0)
        clusters, sizes = np.unique(labels[members], return_counts=True)
        colours = dict(zip(clusters[np.argsort(-sizes, kind="stable")], _COLOURS, strict=False))
        part = Graph.from_scipy(graph.to_scipy()[nodes][:, nodes])
        start = np.random.default_rng(0).normal(size=(len(nodes), 2)).tolist()
        points = np.array(part.to_igraph().layout_fruchterman_reingold(seed=start, grid=False).coords)
        points = (12 + 376 * (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)).round(1)
        edges = part.edges[:: part.n_edges // _MOST_EDGES + 1]
        inside = (edges >= len(others)).all(axis=1)
        paths = [
            "".join("M{} {}L{} {}".format(*row) for row in points[edges[each]].reshape(-1, 4))
            for each in (~inside, inside)
        ]
        dots = [
            {"x": x, "y": y, "title": title, "member": i >= len(others), "colour": colours.get(labels[node], "#9aa0a6")}
            for i, ((x, y), node, title) in enumerate(zip(points.tolist(), nodes, titles, strict=True))
        ]
        largest = clusters[sizes.argmax()]
        facts = {
            "clusters": len(clusters),
            "together": int(sizes.max()),
            "crowd": int((labels == largest).sum() - sizes.max()),
        }
        pictures.append({"paths": paths, "dots": dots} | facts)
    return pictures
