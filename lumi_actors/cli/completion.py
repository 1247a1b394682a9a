"""`completion`: the script that a shell needs, and the values that it is then offered."""

from collections.abc import Callable
from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class

from lumi_actors.cli.display import write
from lumi_actors.cli.help import PROGRAM
from lumi_actors.engine import stored
from lumi_actors.engine.failures import FAILURES
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line, printable

_VARIABLE = "_LUMI_SWARM_COMPLETE"  # click derives this name from the program's
_LATEST_TASKS = 20

Values = Callable[[click.Context], dict[str, str]]  # each with what it is


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print the script that completes commands, options, tasks, lanes and providers.

    \b
    In ~/.bashrc:    eval "$(lumi-swarm completion bash)"
    In ~/.zshrc:     eval "$(lumi-swarm completion zsh)"
    In config.fish:  lumi-swarm completion fish | source
    """
    for_shell = get_completion_class(shell)
    assert for_shell
    write(for_shell(context.find_root().command, {}, PROGRAM, _VARIABLE).source().encode())
    return 0


def offer_values(command: click.Command) -> None:
    """Makes each of its parameters that names a task, a lane or a provider complete."""
    for parameter in command.params:
        metavar = parameter.metavar or ""
        if parameter.name == "lane":
            parameter.type = _Offered(_lanes)
        elif parameter.name == "provider" or metavar == "[PROVIDER]":
            parameter.type = _Offered(_providers)
        elif "TASK" in metavar:
            parameter.type = _Offered(_tasks)


class _Offered(click.types.StringParamType):
    def __init__(self, values: Values) -> None:
        self._values = values

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        try:
            values = self._values(ctx)
        except FAILURES:  # an error would be printed in the middle of the person's line
            return []
        return [
            CompletionItem(value, help=printable(one_line(meaning, 60)).replace(",", ""))
            for value, meaning in values.items()
            if value.startswith(incomplete)
        ]


def _tasks(context: click.Context) -> dict[str, str]:
    from lumi_actors.engine.history.tasks import overview  # only these values need it

    places = _places(context)
    latest = stored.all_tasks(places)[:_LATEST_TASKS]
    return {task.id: overview(places, task)["title"] for task in latest}


def _lanes(context: click.Context) -> dict[str, str]:
    places = _places(context)
    # While `--lane` lacks its value, click leaves the task's name among the unparsed words.
    named = context.args[0] if context.args else None
    state = stored.state_of(places, stored.find_task(places, named).id)
    return {name: lane.lane.title for name, lane in state.lanes.items() if lane.swarm}


def _providers(context: click.Context) -> dict[str, str]:
    from lumi_actors.engine.setup.providers import provider_titles  # only these values need it

    return provider_titles()


def _places(context: click.Context) -> Places:
    return stored.places_of(context.params.get("folder") or Path.cwd())
