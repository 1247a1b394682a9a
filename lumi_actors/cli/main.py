"""The `lumi-swarm` command."""

import gc
import os
import pkgutil
import sys
from typing import TYPE_CHECKING

import click

from lumi_actors.cli.command_table import COMMANDS
from lumi_actors.cli.exit_status import EXIT
from lumi_actors.cli.help import (
    PROGRAM,
    GuidedCommand,
    unknown_command,
    write_commands,
    write_examples,
)
from lumi_actors.cli.other_frontends import OtherFrontends
from lumi_actors.engine.failures import FAILURES, described
from lumi_actors.messages.errors import BadUsage, Failed, Waiting
from lumi_actors.messages.text import one_line, plain, printable
from lumi_actors.messages.version import __version__

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

BAD_USAGE = 2


class _Commands(click.Group):
    """A command is imported when it is used, so that `run` waits for no other."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = COMMANDS[cmd_name].module
        gc.disable()  # for speed, as in `__main__`
        command: click.Command = pkgutil.resolve_name(f"lumi_actors.cli.{module}:{cmd_name}")
        gc.freeze()
        gc.enable()
        if ctx.resilient_parsing:  # a shell is asking how to complete a word
            from lumi_actors.cli.completion import offer_values

            offer_values(command)
        return command if isinstance(command, click.Group) else GuidedCommand.like(command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            raise click.UsageError(unknown_command(args[0]))
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(formatter)
        click.Command.format_options(self, ctx, formatter)
        write_examples(formatter, "")

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        commands = [
            CompletionItem(name, help=each.summary.replace(",", ""))  # fish would stop at a comma
            for name, each in COMMANDS.items()
            if name.startswith(incomplete)
        ]
        options = click.Command.shell_complete(self, ctx, incomplete)
        if incomplete.startswith("-"):  # with no command, chat's options are taken
            chat = self.get_command(ctx, "chat")
            assert chat
            options += chat.shell_complete(click.Context(chat), incomplete)
        return commands + list({option.value: option for option in options}.values())


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
    epilog=f"For a command's own options: {PROGRAM} COMMAND --help",
)
@click.version_option(__version__, message="lumi-actors %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """LUMI runs one coding agent, or many at once, on a repository, and loses no edit."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _words() -> list[str]:
    """With no command, a person at a terminal gets a chat, and so do chat's options."""
    words = sys.argv[1:]
    if not words:
        return ["chat"] if os.isatty(0) else words
    if words == ["--set-up"]:  # some editors put a terminal method's words in place of `serve`
        return ["serve", *words]
    is_option = words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")
    return ["chat", *words] if is_option else words


def run(frontends: OtherFrontends) -> int:
    """Returns the exit status."""
    status = BAD_USAGE
    try:
        garbled = [word for word in sys.argv if plain(word) != word]
        if garbled:
            raise BadUsage(f"an argument is not valid UTF-8: {garbled[0]}")
        returned = cli.main(_words(), prog_name=PROGRAM, standalone_mode=False, obj=frontends)
        return int(returned or 0)
    except click.Abort:
        return EXIT["interrupted"]
    except click.ClickException as error:
        problem = printable(one_line(error.format_message(), 2000))
    except FAILURES as error:
        problem = described(error)
        if isinstance(error, Failed | Waiting):
            status = EXIT["failed" if isinstance(error, Failed) else "waiting"]
    print(f"lumi-swarm: {problem}", file=sys.stderr)
    return status
