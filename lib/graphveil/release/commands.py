"""The subcommands for a user's own files. Like the others, they import what they need only when they run."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphveil.files import check_new

TOO_EXPOSED = 3  # The exit status of audit --max-exposure. An error has 1, and a wrong option 2.

Edges = Annotated[
    Path, Argument(metavar="GRAPH", help="An edge list, GraphML, GEXF, GML, Pajek, .mtx, .npz or .mat file.")
]
Nodes = Annotated[list[Path] | None, Option(help="A node table. Repeat it for several.")]
Members = Annotated[
    list[Path] | None, Option(help="A file with a group's node ids or labels, one on each line. Repeat it for several.")
]
Value = Annotated[list[str] | None, Option(help="The value that a group has in --column. Repeat it for several.")]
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
    previous: Annotated[Path | None, Option(help="The folder of this network's last release, to update it.")] = None,
    decoys: Annotated[int | None, Option(help="Other nodes that are redrawn for each member. [default: 3]")] = None,
    budget: Annotated[
        float | None, Option(help="In place of decoys: edge edits, as a share of the edges between members, 0 to 1.")
    ] = None,
    max_exposure: Annotated[
        float | None, Option(help="In place of either: find the cheapest release that meets this.")
    ] = None,
    method: Annotated[
        str | None, Option(help="redraw or omit; with a budget, disperse, dice or fcom_dice. [default: the first]")
    ] = None,
    feature_rows: Annotated[int | None, Option(help="The most members whose attributes disperse may change.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to release whatever it shows. Repeatable.")] = None,
    drop: Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")] = None,
    new_ids: Annotated[
        bool, Option("--new-ids", help="Give every node a random number as its id, and leave out the labels.")
    ] = False,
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
    """Write a copy of a graph in which some groups are hard to find."""
    check_new(out)
    from graphveil.release.settings import Concealment

    settings = Concealment(
        method=method,
        decoys=decoys,
        budget=budget,
        max_exposure=max_exposure,
        feature_rows=feature_rows,
        seed=seed,
        keep=keep or [],
        drop=drop or [],
        new_ids=new_ids,
    )
    from graphveil.release import conceal as releasing

    release = releasing.conceal(
        edges,
        members,
        nodes,
        column=column,
        value=value,
        previous=previous,
        undirected=undirected,
        ends=ends.split(",") if ends else None,
        header=header,
        encoding=encoding,
        progress=not quiet,
        **settings.model_dump(),
    )
    release.save(out)
    _show(release.findings, as_json, f"The release is {out / 'release'}, and the report {out / 'private/report.html'}")


def audit(
    edges: Edges,
    nodes: Nodes = None,
    members: Members = None,
    column: Annotated[str | None, Option(help="The node column that names the group, or all communities.")] = None,
    value: Value = None,
    max_exposure: Annotated[
        float | None, Option(min=0, max=1, help=f"Exit with status {TOO_EXPOSED} unless every group meets this.")
    ] = None,
    method: Annotated[str | None, Option(help="If the graph is a release: the method that made it.")] = None,
    decoys: Annotated[int | None, Option(min=0, help="With --method: the release's decoys.")] = None,
    budget: Annotated[float | None, Option(min=0, max=1, help="With --method: the release's budget.")] = None,
    out: Annotated[Path | None, Option(help="A new folder, for report.html and audit.json.")] = None,
    seed: Annotated[int, Option(min=0, help="Of the adversaries.")] = 0,
    ends: Ends = None,
    header: Header = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure how exposed some groups are, or rank all communities."""
    if out is not None:
        check_new(out)
    if method is None and (decoys, budget) != (None, None):
        raise ValueError("--decoys and --budget describe a release, so they need its --method")
    if not members and not value and (max_exposure, method) != (None, None):
        raise ValueError("--max-exposure and --method need a group: --members FILE, or --column and --value")
    from graphveil.io.reading import read_network

    network = read_network(edges, nodes, ends=ends.split(",") if ends else None, header=header, encoding=encoding)
    from graphveil.release import inspection

    if members or value:
        told = {"method": method, "decoys": decoys, "budget": budget}
        found = inspection.of_groups(network, members, column, value, max_exposure, told, out, seed, not quiet)
    else:
        found = inspection.of_communities(network, column, out, seed, not quiet)
    _show(found, as_json, f"The report is {out / 'report.html'}" if out else "For the full report, add --out DIR.")
    if max_exposure is not None and found["level"] == "bad":
        raise typer.Exit(TOO_EXPOSED)


def undo(
    folder: Annotated[Path, Argument(help="The folder that conceal wrote.")],
    out: Annotated[Path, Option(help="A new folder, for the original files.")],
) -> None:
    """Get the original files back from a release and its edit log."""
    from graphveil.release import log

    typer.echo(f"restored {', '.join(map(repr, log.undo(folder, out)))} in {out}")


def _show(found: dict[str, Any], as_json: bool, last: str) -> None:
    from graphveil.release.report import lines

    typer.echo(json.dumps(found, indent=1) if as_json else "\n".join([*lines(found), last]))
