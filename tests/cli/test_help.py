"""`--help` and shell completion."""

import os
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from lumi_actors.cli.command_table import COMMANDS
from lumi_actors.cli.help import EXAMPLES
from lumi_actors.cli.main import cli

from harness import COMMAND


def help_of(*words):
    return CliRunner().invoke(cli, [*words, "--help"], terminal_width=78).output


def test_every_command_is_listed_on_one_line_and_the_common_ones_first():
    lines = [line.split(maxsplit=1) for line in help_of().splitlines()]
    listed = [line for line in lines if line and line[0] in COMMANDS]
    assert listed == [[name, each.summary] for name, each in COMMANDS.items()]
    assert [name for name, _ in listed[:3]] == ["chat", "run", "resume"]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_each_of_its_options(name):
    shown = help_of(name)
    parameters = cli.get_command(click.Context(cli), name).params
    options = [each for each in parameters if isinstance(each, click.Option) and not each.hidden]
    assert [each.opts[0] for each in options if f"  {each.opts[0]}" not in shown] == []


@pytest.mark.parametrize(
    ("word", "advice"),
    [("dif", "did you mean diff?"), ("help", "--help lists them"), ("Fix it.", 'run "PROMPT"')],
)
def test_an_unknown_command_gets_advice(word, advice):
    with pytest.raises(click.UsageError) as refused:
        cli.main([word], standalone_mode=False)
    assert advice in refused.value.message


def test_every_example_parses():
    for _, words in (example for examples in EXAMPLES.values() for example in examples):
        name, *arguments = shlex.split(words) or ["chat"]
        cli.get_command(click.Context(cli), name).make_context(name, arguments)


def test_bash_completes_commands_providers_tasks_and_lanes(project, model):
    model.play("csv")
    task = project.run(*project.job(csv={})).result["task"]
    lines = ["resu", "run --provider anth", "show 2", "retry --lane c", "undo nothing --lane c"]
    lines.append("--conti")
    script = 'eval "$(lumi-swarm completion bash)"\n'
    for line in lines:
        script += f"COMP_WORDS=(lumi-swarm {line}); COMP_CWORD={len(line.split())}; COMPREPLY=()\n"
        script += '_lumi_swarm_completion lumi-swarm; echo "${COMPREPLY[*]}"\n'
    env = project.env | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{project.env['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", script], cwd=project.root, env=env, capture_output=True, text=True
    )
    if "older than 4.4" in done.stderr:
        pytest.skip("this system's bash is too old")
    assert done.stderr == ""
    assert done.stdout.splitlines() == ["resume", "anthropic", task, "csv", "", "--continue"]
