"""The `lumi-swarm` command."""

import os
import sys

import click

from lumi_actors.cli import history, steering, tasks, undo, upkeep
from lumi_actors.cli.auth import auth
from lumi_actors.cli.chat.command import chat
from lumi_actors.cli.config import config
from lumi_actors.cli.demo import demo
from lumi_actors.cli.doctor import doctor
from lumi_actors.cli.failures import FAILURES, described
from lumi_actors.cli.knowledge import knowledge
from lumi_actors.cli.leases import leases
from lumi_actors.cli.mcp import mcp
from lumi_actors.cli.models import models
from lumi_actors.cli.receipts import receipts
from lumi_actors.cli.recover import recover
from lumi_actors.cli.roadmap import roadmap
from lumi_actors.cli.rules import rules
from lumi_actors.cli.serve import serve
from lumi_actors.cli.structure import structure
from lumi_actors.cli.tools import tools
from lumi_actors.cli.trust import trust
from lumi_actors.messages.errors import BadUsage, Failed, Waiting
from lumi_actors.messages.text import one_line, plain, printable

BAD_USAGE = 2


@click.group(
    commands=[
        *(tasks.run, tasks.resume, tasks.apply, tasks.retry, demo, upkeep.storage),
        *(history.tasks, history.show, history.export, history.favourite, history.delete),
        *(undo.checkpoints, undo.diff, undo.restore, recover),
        *(steering.steer, steering.stop, leases, receipts, doctor, config),
        *(auth, models, serve, chat, mcp, rules, trust),
        *(knowledge, structure, roadmap, tools),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(package_name="lumi-actors", message="%(package)s %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """LUMI runs one coding agent, or many at once, on a repository, and loses no edit."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    status = _status()
    sys.stdout.flush()
    os._exit(status)  # all is saved and every process has ended; tearing down modules is slow


def _words() -> list[str]:
    """With no command, a person at a terminal gets a chat, and so do chat's options."""
    words = sys.argv[1:]
    if not words:
        return ["chat"] if os.isatty(0) else words
    is_option = words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")
    return ["chat", *words] if is_option else words


def _status() -> int:
    status = BAD_USAGE
    try:
        if garbled := [word for word in sys.argv if plain(word) != word]:
            raise BadUsage(f"an argument is not valid UTF-8: {garbled[0]}")
        return int(cli.main(_words(), prog_name="lumi-swarm", standalone_mode=False) or 0)
    except click.Abort:
        return tasks.EXIT["interrupted"]
    except click.ClickException as error:
        problem = printable(one_line(error.format_message(), 2000))
    except FAILURES as error:
        problem = described(error)
        if isinstance(error, Failed | Waiting):
            status = tasks.EXIT["failed" if isinstance(error, Failed) else "waiting"]
    print(f"lumi-swarm: {problem}", file=sys.stderr)
    return status
