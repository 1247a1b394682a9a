"""The `lumi-swarm` command."""

import os
import sys

import apsw
import click
import msgspec

from lumi_actors.cli import history, steering, tasks, undo, upkeep
from lumi_actors.cli.auth import auth
from lumi_actors.cli.config import config
from lumi_actors.cli.demo import demo
from lumi_actors.cli.doctor import doctor
from lumi_actors.cli.leases import leases
from lumi_actors.cli.models import models
from lumi_actors.cli.receipts import receipts
from lumi_actors.cli.recover import recover
from lumi_actors.messages.errors import UNAVAILABLE, BadUsage, Failed, LumiError, Waiting
from lumi_actors.messages.session import data_home
from lumi_actors.messages.text import one_line, plain, printable

BAD_USAGE = 2


@click.group(
    commands=[
        *(tasks.run, tasks.resume, tasks.apply, tasks.retry, demo, upkeep.storage),
        *(history.tasks, history.show, history.export, history.favourite, history.delete),
        *(undo.checkpoints, undo.diff, undo.restore, recover),
        *(steering.steer, steering.stop, leases, receipts, doctor, config),
        *(auth, models),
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


def _status() -> int:
    status = BAD_USAGE
    try:
        if garbled := [word for word in sys.argv if plain(word) != word]:
            raise BadUsage(f"an argument is not valid UTF-8: {garbled[0]}")
        return int(cli.main(prog_name="lumi-swarm", standalone_mode=False) or 0)
    except click.Abort:
        return tasks.EXIT["interrupted"]
    except click.ClickException as error:
        problem = error.format_message()
    except (Failed, Waiting) as error:
        problem, status = (
            str(error),
            tasks.EXIT["failed" if isinstance(error, Failed) else "waiting"],
        )
    except LumiError as error:
        problem = str(error)
    except (apsw.Error, msgspec.MsgspecError) as error:
        problem = f"{UNAVAILABLE}: the database under {data_home()} cannot be used: {error}"
    except OSError as error:
        problem = f"{error.filename or data_home()}: {error.strerror}"
    print(f"lumi-swarm: {printable(one_line(problem, 2000))}", file=sys.stderr)
    return status
