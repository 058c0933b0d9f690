"""The ``graphveil`` command. Each subcommand imports what it needs, so that ``--help`` is quick."""

import re
import shlex
import signal
import sys
import time
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperCommand

from graphveil.paths import data_folder, project_root, store_folder
from graphveil.release import commands

# All control characters but tab and newline, and those that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)  # As in JSON, which thus stays valid.


class _Escaping:
    """A stream on which names from a user's files cannot command the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(_escaped(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one. By default the last would win without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                ctx.fail(f"{'/'.join(option.opts + option.secondary_opts)} is given {count} times, but takes one value")
        return super().parse_args(ctx, args)


app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _about() -> None:
    """Hide a community from GNN clustering, and measure how well that works."""


for _command in (commands.conceal, commands.audit, commands.undo):
    app.command(cls=_Command)(_command)


@app.command(cls=_Command)
def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Copy the book and its parameters into a folder of your own."""
    from graphveil.report.template import copy_book

    copy_book(folder)
    typer.echo(f"build the site with: cd {shlex.quote(str(folder))} && jupyter-book build book")


@app.command(cls=_Command)
def run(
    params: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A YAML file of parameters.")],
    store: Annotated[
        Path | None, typer.Option(help="Where trials are kept. [default: GRAPHVEIL_STORE, or results]")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address, to run on its workers.")] = None,
    record: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write a stamped Parquet summary.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the trials and estimate the time left.")] = False,
) -> None:
    """Run the trials of a parameter file that are not stored yet."""
    start = time.perf_counter()
    from graphveil.runs import recorded
    from graphveil.settings import read_parameters
    from graphveil.studies.registry import start_run

    if record is not None and record.suffix != ".parquet":
        raise ValueError(f"--record writes Parquet, so its file must end in .parquet, unlike {record}")
    sweep = start_run(read_parameters(params), store or store_folder())
    if dry_run:
        left, seconds = sweep.remaining(scheduler)
        typer.echo(f"{sweep.total:,} {sweep.unit}: {sweep.total - left:,} stored, {left:,} to run")
        typer.echo(f"estimated time left: {timedelta(seconds=round(seconds))}")
        return
    computed = sweep.complete(scheduler)
    seconds = time.perf_counter() - start
    typer.echo(f"{sweep.total:,} {sweep.unit} in {sweep.store.folder}: {computed:,} run now, in {seconds:.0f} s")
    if record is not None:
        command = shlex.join(["graphveil", "run", str(params), "--record", str(record)])
        recorded.record(record, sweep, command, computed, seconds)
        typer.echo(f"recorded {record}")


@app.command(cls=_Command)
def data(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="wiki, facebook, bitcoin, cora, citeseer or pubmed. [default: all but pubmed]"),
    ] = None,
) -> None:
    """Download real networks into GRAPHVEIL_DATA, or the folder data."""
    from graphveil.datasets.download import download
    from graphveil.datasets.networks import CITATIONS, DATASETS

    known = [*DATASETS, *CITATIONS]
    if unknown := set(names or ()) - set(known):
        raise ValueError(f"there is no network {min(unknown)!r} to download; choose from {', '.join(known)}")
    failures = []
    for name in names or [name for name in known if name != "pubmed"]:
        try:
            typer.echo(f"{name}: {'downloaded to' if download(name, data_folder()) else 'already in'} {data_folder()}")
        except (OSError, ValueError) as error:
            failures.append(str(error))
    if failures:
        raise OSError("; ".join(failures))


@app.command(cls=_Command)
def render(
    notebook: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A chapter that papermill has run.")],
    out: Annotated[Path | None, typer.Option(help="The folder to write. [default: NOTEBOOK_html]")] = None,
) -> None:
    """Turn a papermill output into a web page, without running it again."""
    from graphveil.report.page import render_page

    typer.echo(render_page(notebook, out or notebook.with_name(f"{notebook.stem}_html")))


@app.command(cls=_Command)
def pdf() -> None:
    """Print the built book's study as a paper, _build/graphveil.pdf."""
    try:
        from graphveil.report.paper import write_paper
    except ModuleNotFoundError:
        raise ValueError("the PDF needs two more packages: pip install playwright pypdf") from None

    build = project_root() / "_build"
    write_paper(build / "html", build / "graphveil.pdf")
    typer.echo(build / "graphveil.pdf")


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"graphveil: {message}\n"
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        number = getattr(signal, name, None)
        # An orderly exit removes scratch folders. A signal that is being ignored, as under nohup, stays ignored.
        if number is not None and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    with redirect_stdout(_Escaping(sys.stdout)), redirect_stderr(_Escaping(sys.stderr)):
        try:
            app(prog_name="graphveil")
        except (ValueError, OSError) as error:
            sys.exit(_escaped(f"graphveil: {error}"))
        except (MemoryError, RuntimeError) as error:
            # PyTorch has no class for it on the CPU.
            if isinstance(error, RuntimeError) and not re.search("allocate memory|out of memory", str(error)):
                raise
            detail = f" ({error})" if isinstance(error, MemoryError) and str(error) else ""
            advice = "close other programs, or use a smaller graph or a machine with more memory"
            sys.exit(_escaped(f"graphveil: ran out of memory{detail}; {advice}"))
