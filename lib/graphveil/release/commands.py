"""The subcommands for a user's own files. Like the others, they import what they need only when they run."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from graphveil.files import check_new

Edges = Annotated[
    Path, Argument(metavar="GRAPH", help="An edge list, GraphML, GEXF, GML, Pajek, .mtx, .npz or .mat file.")
]
Nodes = Annotated[list[Path] | None, Option(help="A node table. Repeat it for several.")]
Members = Annotated[Path | None, Option(help="A file with the group's node ids or labels, one on each line.")]
Value = Annotated[str | None, Option(help="The value that the members have in --column.")]
Ends = Annotated[str | None, Option(metavar="FROM,TO", help="The edge list's two id columns, if not obvious.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the edge list has a header, if not obvious.")
]
Encoding = Annotated[str, Option(help="Of text files without a byte-order mark.")]
Json = Annotated[bool, Option("--json", help="Print the findings as JSON.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]


def conceal(
    edges: Edges,
    out: Annotated[Path, Option(help="A new folder, for release/ and private/.")],
    nodes: Nodes = None,
    members: Members = None,
    column: Annotated[str | None, Option(help="In place of --members: the node column that names the group.")] = None,
    value: Value = None,
    budget: Annotated[float | None, Option(help="Edge edits, as a share of the edges between members: 0 to 1.")] = None,
    max_exposure: Annotated[
        float | None, Option(help="In place of --budget: find the smallest that meets this.")
    ] = None,
    method: Annotated[str, Option(help="disperse, dice or fcom_dice.")] = "disperse",
    feature_rows: Annotated[int | None, Option(help="The most members whose attributes may change.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to release whatever it shows. Repeatable.")] = None,
    drop: Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")] = None,
    seed: Annotated[int | None, Option(help="To repeat a release. Keep it secret. [default: fresh]")] = None,
    undirected: Annotated[
        bool, Option("--undirected", help="Write each edge of a list with its lower id first.")
    ] = False,
    ends: Ends = None,
    header: Header = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Write a copy of a graph in which one group is hard to find."""
    check_new(out)
    from graphveil.io.groups import find_group
    from graphveil.io.reading import read_network
    from graphveil.release.settings import Concealment

    settings = Concealment(
        budget=budget,
        max_exposure=max_exposure,
        method=method,
        feature_rows=feature_rows,
        seed=seed,
        keep=keep or [],
        drop=drop or [],
    )
    network = read_network(
        edges, nodes, ends=ends and ends.split(","), header=header, encoding=encoding, undirected=undirected
    )
    group = find_group(network, members, column, value)
    from graphveil.release import conceal as releasing

    found = releasing.conceal(network, group, settings, out, column, None if quiet else _say)
    _show(found, as_json, f"Publish only {out / 'release'}. The report is {out / 'private/report.html'}")


def audit(
    edges: Edges,
    nodes: Nodes = None,
    members: Members = None,
    column: Annotated[str | None, Option(help="The node column that names the group, or all communities.")] = None,
    value: Value = None,
    out: Annotated[Path | None, Option(help="A new folder, for report.html and audit.json.")] = None,
    seed: Annotated[int, Option(min=0, help="Of the adversaries.")] = 0,
    ends: Ends = None,
    header: Header = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure how exposed a group is, or rank all communities."""
    if out is not None:
        check_new(out)
    from graphveil.io.groups import find_group
    from graphveil.io.reading import read_network

    network = read_network(edges, nodes, ends=ends and ends.split(","), header=header, encoding=encoding)
    group = None if members is None and value is None else find_group(network, members, column, value)
    from graphveil.release.inspection import inspect

    found = inspect(network, group, column, out, seed, progress=not quiet)
    _show(found, as_json, f"The report is {out / 'report.html'}" if out else "For the full report, add --out DIR.")


def undo(
    folder: Annotated[Path, Argument(help="The folder that conceal wrote.")],
    out: Annotated[Path, Option(help="A new folder, for the original files.")],
) -> None:
    """Get the original files back from a release and its edit log."""
    from graphveil.release import log

    typer.echo(f"restored {', '.join(log.undo(folder, out))} in {out}")


def _say(step: str) -> None:
    typer.echo(step, err=True)


def _show(found: dict, as_json: bool, last: str) -> None:
    from graphveil.release.report import lines

    typer.echo(json.dumps(found, indent=1) if as_json else "\n".join([*lines(found), last]))
