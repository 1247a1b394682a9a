"""Showing a change to the person, and asking before it is made."""

import contextlib
import signal
import sys
from collections.abc import Iterator

import click

from lumi_actors.cli.display import write
from lumi_actors.cli.keyboard import drop_type_ahead, find_keyboard
from lumi_actors.messages.errors import Failed, Waiting
from lumi_actors.messages.text import readable


def show_patch(patch: bytes) -> None:
    if sys.stdout.isatty():
        from lumi_actors.cli.diffs import rendered_diff  # the actors need no rich
        from lumi_actors.cli.styles import console

        terminal = console()
        terminal.print(rendered_diff(readable(patch) or "No changes.", terminal))
    else:
        write(patch)


def confirm(question: str, refusal: str) -> None:
    """`refusal` says what did not happen, such as "nothing was restored"."""
    keyboard = find_keyboard(stdin_is_used=False)
    if keyboard is None:
        raise Waiting(f"{refusal}; add --yes, or run this on a terminal")
    drop_type_ahead(keyboard)
    if not click.confirm(question, err=True):
        raise Failed(refusal)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """For steps that Ctrl-C must not part, such as the files and the conversation."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
