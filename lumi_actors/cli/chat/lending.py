"""Putting the live prompt aside, so that the person's own command has the terminal."""

import contextlib
import sys
from collections.abc import AsyncIterator

from prompt_toolkit.application import Application
from prompt_toolkit.application.current import set_app
from prompt_toolkit.application.run_in_terminal import in_terminal
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from lumi_actors.cli.chat.scrollback import Scrollback

# While it takes whole lines, a terminal stores Enter and Ctrl-D as other keys.
_AS_TYPED: dict[Keys | str, Keys] = {Keys.ControlJ: Keys.ControlM, Keys.ControlAt: Keys.ControlD}


@contextlib.asynccontextmanager
async def prompt_put_aside(
    application: Application[None], scrollback: Scrollback
) -> AsyncIterator[None]:
    with set_app(application):
        async with in_terminal():
            scrollback.write_out()
            yield
            _end_last_line(application.output.get_size().columns)
        _take_type_ahead(application)


def _end_last_line(columns: int) -> None:
    """Or the prompt would erase it. The spaces wrap only if a line has been begun."""
    sys.stdout.write(" " * columns + "\r")
    sys.stdout.flush()


def _take_type_ahead(application: Application[None]) -> None:
    """As in a shell, the keys that the command did not read are for the prompt."""
    for press in application.input.read_keys():
        application.key_processor.feed(KeyPress(_AS_TYPED.get(press.key, press.key), press.data))
    application.key_processor.process_keys()
