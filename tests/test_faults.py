"""What goes wrong around any command gets a clear error, and leaves nothing behind."""

import signal
import subprocess
import sys

import pytest
import torch
import typer.main

from graphveil import cli
from graphveil.files import check_new, new_folder
from graphveil.report import template


@pytest.fixture
def command(monkeypatch):
    """Runs the command in this process, and gives its exit status or message."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli.warnings, "formatwarning", cli.warnings.formatwarning)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["graphveil", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code

    return run


def test_no_option_keeps_only_its_last_value(command, capsys):
    commands = typer.main.get_command(cli.app).commands
    options = [(name, each) for name in commands for each in commands[name].params if each.opts[0].startswith("--")]
    single = [(name, option) for name, option in options if not option.multiple and not option.is_flag]
    assert len(single) > 10
    for name, option in single:
        assert command(name, option.opts[0], "1", f"{option.opts[0]}=2") == 2
        assert f"{option.opts[0]} is given 2 times" in capsys.readouterr().err
    assert command("audit", "edges.csv", "--header", "--no-header") == 2


@pytest.mark.parametrize("allocate", [bytes, torch.empty])
def test_running_out_of_memory_is_said(command, monkeypatch, allocate):
    monkeypatch.setattr(template, "copy_book", lambda _: allocate(2**58))
    assert command("init", "folder").startswith("graphveil: ran out of memory; ")


def test_control_characters_do_not_reach_the_terminal(command, monkeypatch, capsys):
    def chatter(_):
        print("a\x1b]0;title\x07\tb")
        typer.echo("c\r\x9b2J", err=True)
        raise ValueError("d\x1b[31m")

    monkeypatch.setattr(template, "copy_book", chatter)
    assert command("init", "folder") == "graphveil: d\\u001b[31m"
    assert tuple(capsys.readouterr()) == ("a\\u001b]0;title\\u0007\tb\n", "c\\u000d\\u009b2J\n")


@pytest.mark.parametrize("exists", [False, True])
def test_private_files_are_private_in_any_folder(tmp_path, exists):
    if exists:
        (tmp_path / "out").mkdir(0o755)
    with new_folder(tmp_path / "out", private=True) as scratch:
        (scratch / "edges.csv").write_text("a,b")
    assert (tmp_path / "out/edges.csv").stat().st_mode & 0o777 == 0o600


STOPPED = """
import os, sys
from graphveil import cli, files
from graphveil.report import template

def copy_book(folder):
    with files.new_folder(folder) as scratch:
        (scratch / "half").touch()
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))

template.copy_book = copy_book
cli.main()
"""


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_command_does_not_block_the_next(tmp_path, monkeypatch, number):
    monkeypatch.setenv("SIGNAL", str(int(number)))

    def hear_hangups():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    assert subprocess.run([sys.executable, "-c", STOPPED, "init", tmp_path], preexec_fn=hear_hangups).returncode
    assert len(list(tmp_path.iterdir())) == (number == signal.SIGKILL)
    check_new(tmp_path)
    with new_folder(tmp_path) as scratch:
        (scratch / "whole").touch()
    assert [each.name for each in tmp_path.iterdir()] == ["whole"]
