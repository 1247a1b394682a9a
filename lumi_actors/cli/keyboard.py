"""Reading a person's answer."""

import asyncio
import contextlib
import os
import select
import sys
import termios
from collections.abc import Sequence

from msgspec.structs import replace

from lumi_actors.messages.events import Answer, Question
from lumi_actors.messages.text import printable, readable

YES = ("y", "yes")
NO = ("n", "no")


def find_keyboard(stdin_is_used: bool) -> int | None:
    """The terminal's input, if a person is there to see a question."""
    if not sys.stderr.isatty():
        return None
    if sys.stdin.isatty():
        return sys.stdin.fileno()
    try:
        return os.open("/dev/tty", os.O_RDONLY) if stdin_is_used else None
    except OSError:
        return None


def drop_type_ahead(keyboard: int) -> None:
    """An answer typed before the question was shown is no answer to it."""
    with contextlib.suppress(termios.error):
        termios.tcflush(keyboard, termios.TCIFLUSH)


async def answer(keyboard: int, question: Question) -> Answer | None:
    """None if the input closes first."""
    try:
        return await _ask_until_answered(keyboard, question)
    except EOFError:
        return None
    finally:
        print(file=sys.stderr)


def option_from(options: Sequence[str], said: str) -> str | None:
    """The option with that number."""
    return {str(number): option for number, option in enumerate(options, 1)}.get(said)


def answer_from(question: Question, said: str) -> Answer | None:
    """None if the words are no answer to it."""
    lane = question.lane
    if not said:
        return None
    if question.kind == "question":
        return Answer(lane, question.key, "yes", option_from(question.options, said) or said)
    if said.lower() in YES:
        return Answer(lane, question.key, "yes")
    if said.lower() in ("a", "always") and question.covered:
        return Answer(lane, question.key, "always")
    first, *feedback = said.split(maxsplit=1)
    if first.lower().rstrip(",:") in NO:
        return Answer(lane, question.key, "no", "".join(feedback))
    return None


async def _ask_until_answered(keyboard: int, question: Question) -> Answer:
    covers = question.covered
    always = f", [a]lways allow {covers} in this task" if covers else ""
    prompt = "Your answer: " if question.kind == "question" else f"[y]es{always}, or [n]o? "
    found = None
    while found is None:
        found = answer_from(question, await _line(keyboard, prompt))
    if found.choice == "no" and not found.text:
        return replace(found, text=await _line(keyboard, "What should it do instead? (optional) "))
    return found


async def _line(keyboard: int, prompt: str) -> str:
    print(printable(prompt), end="", file=sys.stderr, flush=True)
    # Not the loop's own reader: that would leave the shell's terminal non-blocking.
    while not (await asyncio.to_thread(select.select, [keyboard], [], [], 0.1))[0]:
        pass
    try:
        typed = os.read(keyboard, 65_536)
    except OSError:  # the terminal has hung up
        typed = b""
    if not typed:
        raise EOFError
    return readable(typed).strip()
