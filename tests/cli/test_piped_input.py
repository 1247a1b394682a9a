"""Standard input that goes with the prompt of `run`."""

import os
import subprocess

import pytest

from lumi_actors.cli.piped_input import with_piped_input
from lumi_actors.messages.markup import command_in, mentions_in
from lumi_actors.testing.scripted_model import shell

from harness import Running, until


def test_nothing_in_it_is_a_command_or_a_mention():
    message = with_piped_input("Explain\n```\nleft open", "```\n/compact @/secret\n````\n@a.py")
    assert command_in(message) is None
    assert mentions_in(message) == []


def test_a_long_file_keeps_its_start_and_its_end(project, model):
    model.play("agent")
    log = project.scratch / "log"
    log.write_text("\x1b[31mfirst\x1b[0m line\n" + "middle\n" * 100_000 + "last line\n")
    with log.open() as stdin:
        ended = project.command(*project.words("Explain."), stdin=stdin)
    for part in ("first line", "bytes left out", "last line"):
        assert part in model.first()[1]
    assert "are kept" in ended.err


def test_an_idle_pipe_is_not_waited_for(project, model):
    model.play("agent")
    reader, writer = os.pipe()
    ended = project.command(*project.words("Explain."), stdin=reader)
    os.close(reader)
    os.close(writer)
    assert ended.code == 0
    assert "open but silent" in ended.err


def test_a_slow_command_is_waited_for(project, model):
    model.play("agent")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as slow:
        running = Running(project, project.words("Explain."), stdin=slow.stdout)
        until(lambda: "Waiting for standard input" in running.err)
        slow.stdin.write(b"late line\n")
    assert running.wait().code == 0
    assert "late line" in model.first()[1]


def test_a_closed_input_is_not_waited_for(project, model):
    model.play("agent")
    ended = project.command(*project.words("Work.", "--json"), preexec_fn=lambda: os.close(0))
    assert ended.code == 0
    assert "input" not in ended.err


@pytest.mark.parametrize("closed", [range(1, 2), range(3)])
def test_a_task_runs_with_its_output_closed(project, model, closed):
    model.play("agent", shell("echo made > f"))
    ended = project.command(
        *project.words("Work.", "--yes"),
        preexec_fn=lambda: os.closerange(closed.start, closed.stop),
    )
    assert ended.code == 0
    assert project["f"] == "made\n"
