"""Reading a person's answer."""

import asyncio
import contextlib
import os
import select
import sys
import termios

from lumi_actors.messages.events import Answer, Question
from lumi_actors.messages.text import printable, readable


def find_keyboard(stdin_is_used: bool) -> int | None:
    """The terminal's input, if a person is there to see a question."""
    if not sys.stderr.isatty():
        return None
    if sys.stdin and sys.stdin.isatty():
        return sys.stdin.fileno()
    try:
        return os.open("/dev/tty", os.O_RDONLY) if stdin_is_used else None
    except OSError:
        return None


def drop_type_ahead(keyboard: int) -> None:
    """An answer typed before the question was shown is no answer to it."""
    with contextlib.suppress(termios.error):
        termios.tcflush(keyboard, termios.TCIFLUSH)


def set_echo(keyboard: int | None, is_on: bool) -> None:
    with contextlib.suppress(termios.error):
        if keyboard is not None:
            modes = termios.tcgetattr(keyboard)
            modes[3] = modes[3] | termios.ECHO if is_on else modes[3] & ~termios.ECHO
            termios.tcsetattr(keyboard, termios.TCSANOW, modes)


async def answer(keyboard: int, question: Question) -> Answer | None:
    """None if the input closes first."""
    try:
        if question.kind == "question":
            return await _reply(keyboard, question)
        return await _decide(keyboard, question)
    except EOFError:
        return None
    finally:
        print(file=sys.stderr)


async def _reply(keyboard: int, question: Question) -> Answer:
    while not (said := await _line(keyboard, "Your answer: ")):
        pass
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    return Answer(question.lane, question.key, "yes", options.get(said, said))


async def _decide(keyboard: int, question: Question) -> Answer:
    covers = question.covered
    always = f", [a]lways allow {covers} in this task" if covers else ""
    while True:
        said = await _line(keyboard, f"[y]es{always}, or [n]o? ")
        first, _, feedback = said.partition(" ")
        if said.lower() in ("y", "yes"):
            return Answer(question.lane, question.key, "yes")
        if said.lower() in ("a", "always") and covers:
            return Answer(question.lane, question.key, "always")
        if first.lower().rstrip(",:") in ("n", "no"):
            feedback = feedback or await _line(keyboard, "What should it do instead? (optional) ")
            return Answer(question.lane, question.key, "no", feedback.strip())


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
