"""The conversation: each message is one run of its task."""

import asyncio
import signal
from typing import Any

import click
from msgspec.structs import replace

from lumi_actors.cli.chat.composer import KEYS, Composer, read_piped
from lumi_actors.cli.chat.screen import Screen
from lumi_actors.cli.display import write_aside, write_line
from lumi_actors.cli.keyboard import drop_type_ahead, find_keyboard, set_echo
from lumi_actors.cli.running import EXIT
from lumi_actors.cli.terminal import Terminal
from lumi_actors.engine import stored
from lumi_actors.engine.failures import FAILURES, described
from lumi_actors.engine.options import new_options, resumed
from lumi_actors.engine.orders import GO_AHEAD, taken_over
from lumi_actors.engine.session import Session
from lumi_actors.engine.suggestions import slash_commands
from lumi_actors.messages.events import Concluded, Result, UserMessage
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.options import Mode
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import clip
from lumi_actors.providers.catalog import root_endpoint

_OWN_COMMANDS = {
    "/plan": "Switch to plan mode, which only reads",
    "/act": "Switch to act mode",
    "/design": "Switch Master of Design on or off",
    "/new": "Start a new task",
    "/help": "List these",
    "/exit": "Leave; so does Ctrl-D",
}
_MENTIONS = "Mention @/file, @/folder/, @https://…, @COMMIT, @git-changes, @problems or @terminal."
_RECALLED = 6  # messages that are shown of a task that is taken up again


class Talk:
    def __init__(self, places: Places, given: dict[str, Any], earlier: Task | None) -> None:
        self._places = places
        self._given = given
        self._keyboard = find_keyboard(False)
        self._has_begun = earlier is not None
        self._task = resumed(places, earlier, given) if earlier else self._new_task()
        self._status = 0
        self._loop = asyncio.Runner()
        self._session: Session | None = None

    def hold(self) -> int:
        """On a terminal the status is 0. In a pipe, it is that of the last message."""
        with self._loop:
            try:
                return self._converse()
            finally:
                if self._session:
                    self._loop.run(self._session.close())

    def _converse(self) -> int:
        self._greet()
        read = read_piped
        if self._keyboard is not None:
            stored.prepare(self._places).close()
            read = Composer(self._places, _OWN_COMMANDS, lambda: self._mode, self._switch).read
        try:
            while (line := read()).lower() not in ("/exit", "/quit"):
                try:
                    self._take(line)
                except FAILURES as error:
                    write_aside(f"lumi-swarm: {described(error)}")
                    self._status = EXIT["failed"]
        except EOFError:
            pass
        if self._has_begun:
            write_line(f"To go on: lumi-swarm chat {self._task.id}")
        return self._status if self._keyboard is None else 0

    @property
    def _mode(self) -> Mode:
        return self._task.options.mode

    def _switch(self, mode: Mode | None = None) -> None:
        mode = mode or ("plan" if self._mode == "act" else "act")
        self._task = replace(self._task, options=replace(self._task.options, mode=mode))

    def _new_task(self) -> Task:
        return stored.new_task(new_options(self._places, self._given))

    def _greet(self) -> None:
        chosen = root_endpoint(self._task.options, self._places.home)
        write_line(f"LUMI, with {chosen.model}, in {self._places.workspace}. /help lists commands.")
        events = stored.events_of(self._places, self._task.id) if self._has_begun else []
        spoken = [e for e in events if isinstance(e, UserMessage | Concluded) and e.lane == ROOT]
        for event in spoken[-_RECALLED:]:
            said = f"> {event.text}" if isinstance(event, UserMessage) else event.summary
            write_line(f"\n{clip(said, 2000)}")
        write_line("")

    def _take(self, line: str) -> None:
        word, *rest = line.split(maxsplit=1) or [""]
        match word.lower():
            case "/plan" | "/act":
                self._switch("plan" if word.lower() == "/plan" else "act")
            case "/new":
                self._task = self._new_task()
                self._has_begun = False
            case "/design":
                options = self._task.options
                options = replace(options, master_of_design=not options.master_of_design)
                self._task = replace(self._task, options=options)
                write_line(f"Master of Design is {'on' if options.master_of_design else 'off'}.")
            case "/help":
                known = {each.text: each.detail for each in slash_commands(self._places)}
                listed = (f"{name:17} {said}" for name, said in (known | _OWN_COMMANDS).items())
                write_line("\n".join([*listed, _MENTIONS, KEYS, ""]))
                return
            case _:
                rest = [line]
        message = "".join(rest)
        while message and (screen := self._run(message)):
            message = self._what_follows(screen)

    def _what_follows(self, screen: Screen) -> str:
        if screen.hand_off and self._agrees("Start a new task from this hand-off?"):
            self._task = stored.new_task(self._task.options)
            self._has_begun = False
            return taken_over(screen.hand_off)
        if screen.has_planned and self._agrees("Switch to act mode, and carry out this plan?"):
            self._switch("act")
            return GO_AHEAD
        return ""

    def _run(self, message: str) -> Screen | None:
        """Returns what was shown, if it completed."""
        self._screen = Screen(self._keyboard)
        try:
            result = self._loop.run(self._send(message))
        finally:
            set_echo(self._keyboard, True)
        self._status = EXIT[result.status] if result else EXIT["interrupted"]
        return self._screen if self._status == 0 else None

    async def _send(self, message: str) -> Result | None:
        if self._session is None or self._session.task.id != self._task.id:
            if self._session:
                await self._session.close()
            terminal = Terminal(lambda: self._screen, self._keyboard)
            terminal.abilities = replace(terminal.abilities, is_conversation=True, streams=True)
            self._session = Session(self._places, self._task, terminal)
        self._session.options = self._task.options
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._session.interrupt)
        try:
            result = await self._session.send(message)
        finally:
            loop.remove_signal_handler(signal.SIGINT)
        self._task = self._session.task
        self._has_begun = True
        return result

    def _agrees(self, question: str) -> bool:
        if self._keyboard is None:
            return False
        drop_type_ahead(self._keyboard)
        try:
            return click.confirm(question)
        except click.Abort:
            return False
