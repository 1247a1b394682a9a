"""The `lumi-swarm` command."""

import os
import pkgutil
import sys

import click

from lumi_actors import __version__
from lumi_actors.cli import running
from lumi_actors.cli.other_frontends import OtherFrontends
from lumi_actors.engine.failures import FAILURES, described
from lumi_actors.messages.errors import BadUsage, Failed, Waiting
from lumi_actors.messages.text import one_line, plain, printable

BAD_USAGE = 2
_OWN_MODULE = (
    *("auth", "config", "demo", "doctor", "knowledge", "leases", "mcp", "models", "receipts"),
    *("recover", "roadmap", "rules", "serve", "structure", "tools", "trust"),
    *("commit", "diff", "report"),
)
_MODULES = {
    **{name: name for name in _OWN_MODULE},
    **dict.fromkeys(("run", "resume", "apply", "retry"), "running"),
    **dict.fromkeys(("tasks", "show", "export", "favourite", "delete"), "history"),
    **dict.fromkeys(("checkpoints", "restore"), "undo"),
    **dict.fromkeys(("steer", "stop"), "steering"),
    "storage": "storage",
    "undo": "undo_lane",
    "chat": "chat.command",
}


class _Commands(click.Group):
    """A command is imported when it is used, so that `run` waits for no other."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return pkgutil.resolve_name(f"lumi_actors.cli.{module}:{cmd_name}") if module else None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(__version__, message="lumi-actors %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """LUMI runs one coding agent, or many at once, on a repository, and loses no edit."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run(frontends: OtherFrontends) -> None:
    status = _status(frontends)
    sys.stdout.flush()
    os._exit(status)  # all is saved and every process has ended; tearing down modules is slow


def _words() -> list[str]:
    """With no command, a person at a terminal gets a chat, and so do chat's options."""
    words = sys.argv[1:]
    if not words:
        return ["chat"] if os.isatty(0) else words
    is_option = words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")
    return ["chat", *words] if is_option else words


def _status(frontends: OtherFrontends) -> int:
    status = BAD_USAGE
    try:
        garbled = [word for word in sys.argv if plain(word) != word]
        if garbled:
            raise BadUsage(f"an argument is not valid UTF-8: {garbled[0]}")
        returned = cli.main(_words(), prog_name="lumi-swarm", standalone_mode=False, obj=frontends)
        return int(returned or 0)
    except click.Abort:
        return running.EXIT["interrupted"]
    except click.ClickException as error:
        problem = printable(one_line(error.format_message(), 2000))
    except FAILURES as error:
        problem = described(error)
        if isinstance(error, Failed | Waiting):
            status = running.EXIT["failed" if isinstance(error, Failed) else "waiting"]
    print(f"lumi-swarm: {problem}", file=sys.stderr)
    return status
