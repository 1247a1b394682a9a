"""The prompt that stays on the screen while the agent works. Questions are answered in it too."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output.vt100 import Vt100_Output
from rich.text import Text

from lumi_actors.cli.chat.choices import Choice
from lumi_actors.cli.chat.command_names import is_local
from lumi_actors.cli.chat.completion import ChatCompleter
from lumi_actors.cli.chat.lending import prompt_put_aside
from lumi_actors.cli.chat.prompt_layout import STYLE, prompt_layout
from lumi_actors.cli.chat.scrollback import Scrollback
from lumi_actors.cli.styles import console, text
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line, plain

T = TypeVar("T")
TYPING_PAUSE_SECONDS = 1.5  # a question does not take the prompt from someone who is typing
_SECOND_PRESS_SECONDS = 2
_FRAME_SECONDS = 0.1
_ALT_KEY_SECONDS = 0.05  # Alt-Enter arrives as Esc and then Enter


class PromptOwner(Protocol):
    @property
    def mode(self) -> str: ...

    @property
    def is_working(self) -> bool: ...

    def progress_rows(self) -> list[Text]: ...

    def status_line(self) -> Text: ...

    def interrupt(self) -> None: ...

    def switch_mode(self) -> None: ...


class _OpenQuestion(NamedTuple):
    choice: Choice[Any]
    reply: asyncio.Future[Any]


class LivePrompt:
    def __init__(self, places: Places) -> None:
        self.can_answer = True
        self._lines = asyncio.Queue[str | None]()
        self._one_question = asyncio.Lock()
        self._question: _OpenQuestion | None = None
        self._draft = Document()  # set aside while a question has the prompt
        self._advice = ""  # in place of the status line, until the next change
        self._typed_at = 0.0
        self._may_leave_until = 0.0
        self._buffer = Buffer(
            history=FileHistory(places.data / "chat-history"),
            completer=ThreadedCompleter(ChatCompleter(places)),
            complete_while_typing=True,
            on_text_changed=self._note_typing,
        )
        self._application = Application[None](
            layout=prompt_layout(self._buffer, self._label, self._above, self._below),
            style=STYLE,
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=0.02,
            terminal_size_polling_interval=None,  # it would draw over a command's screen
        )
        self._application.timeoutlen = _ALT_KEY_SECONDS
        self._application.ttimeoutlen = _ALT_KEY_SECONDS
        if isinstance(self._application.output, Vt100_Output):
            self._application.output.enable_cpr = False  # nothing needs the cursor's row
        self._scrollback = Scrollback(self._application)
        self.console = console(file=self._scrollback)

    async def run(self, owner: PromptOwner) -> None:
        """Until it is cancelled, or the terminal goes."""
        self._owner = owner
        animation = asyncio.create_task(self._animate())
        try:
            with contextlib.suppress(EOFError, OSError):
                await self._application.run_async(handle_sigint=False, set_exception_handler=False)
        finally:
            animation.cancel()
            self.leave()
            self.console.file.flush()

    async def read(self) -> str | None:
        """None when the person leaves."""
        return await self._lines.get()

    def leave(self) -> None:
        self._lines.put_nowait(None)

    async def choose(self, choice: Choice[T], introduce: Callable[[], None]) -> T | None:
        async with self._one_question:
            while self._buffer.text and time.monotonic() - self._typed_at < TYPING_PAUSE_SECONDS:
                await asyncio.sleep(_FRAME_SECONDS)
            introduce()
            reply = asyncio.Future[T | None]()
            self._question = _OpenQuestion(choice, reply)
            self._draft = self._buffer.document
            self._buffer.reset()
            self._application.invalidate()
            try:
                return await reply
            finally:
                self._close_question()

    def lend_terminal(self) -> contextlib.AbstractAsyncContextManager[None]:
        return prompt_put_aside(self._application, self._scrollback)

    def echo(self, line: str) -> None:
        self.console.print()
        self.console.print(text("> " + line.replace("\n", "\n  "), "bold cyan"))

    def give_back(self, line: str) -> None:
        self._buffer.document = Document("\n".join(filter(None, [self._buffer.text, line])))

    def complain(self, problem: str) -> None:
        self.console.print(text(problem[:1].upper() + problem[1:], "red"))

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        actions: dict[tuple[str, ...], Callable[[], None]] = {
            ("enter",): self._enter,
            ("c-j",): lambda: self._buffer.insert_text("\n"),
            ("escape", "enter"): lambda: self._buffer.insert_text("\n"),
            ("escape",): self._escape,
            ("c-c",): self._control_c,
            ("c-d",): self._control_d,
            ("c-z",): lambda: self._application.suspend_to_background(),
            ("s-tab",): lambda: self._owner.switch_mode(),
        }
        for sequence, action in actions.items():
            keys.add(*sequence, filter=has_focus(self._buffer))(_handler(action))
        return keys

    def _enter(self) -> None:
        line = plain(self._buffer.text).strip()
        if not line:
            return
        if self._question is None or is_local(line):
            self._buffer.reset(append_to_history=True)
            self._lines.put_nowait(line)
            return
        choice = self._question.choice
        meaning = choice.interpret(line)
        if meaning is None:
            self._advice = "That is not one of the answers."
            return
        if not choice.becomes_message:
            self.console.print(text(f"{choice.label}> {line}", "cyan"))
        self._buffer.reset(append_to_history=choice.becomes_message)
        self._answer(meaning)

    def _escape(self) -> None:
        if self._buffer.complete_state:
            self._buffer.cancel_completion()
        elif self._question and self._question.choice.can_be_dismissed:
            self._answer(None)
        else:
            self._owner.interrupt()

    def _control_c(self) -> None:
        if self._buffer.text:
            self._buffer.reset()
            self._advice = ""
        elif self._question or self._owner.is_working:
            self._escape()
        elif time.monotonic() < self._may_leave_until:
            self.leave()
        else:
            self._may_leave_until = time.monotonic() + _SECOND_PRESS_SECONDS

    def _control_d(self) -> None:
        if self._buffer.text:
            self._buffer.delete()
        else:
            self.leave()

    def _answer(self, meaning: object) -> None:
        if self._question and not self._question.reply.done():
            self._question.reply.set_result(meaning)
        self._close_question()

    def _close_question(self) -> None:
        """An answer that was begun and is no longer wanted is kept too."""
        if self._question:
            self._question = None
            unsent = self._buffer.text
            self._buffer.reset(self._draft)
            self._advice = ""
            if unsent:
                self.give_back(unsent)
            self._application.invalidate()

    def _note_typing(self, _: Buffer) -> None:
        self._typed_at = time.monotonic()
        self._advice = ""

    def _label(self) -> str:
        return self._question.choice.label if self._question else self._owner.mode

    def _above(self) -> ANSI:
        rows = self._owner.progress_rows()
        if self._question:
            if self._draft.text:
                rows.append(text(f"Kept for later: {one_line(self._draft.text, 60)}", "dim"))
            hint = text(self._question.choice.hint, "yellow")
            rows += hint.wrap(self.console, self.console.width - 1)
        return self._drawn(Text("\n").join(rows))

    def _below(self) -> ANSI:
        if time.monotonic() < self._may_leave_until:
            return self._drawn(text("Press Ctrl-C again to leave.", "yellow"))
        return self._drawn(text(self._advice, "red") if self._advice else self._owner.status_line())

    def _drawn(self, rows: Text) -> ANSI:
        with self.console.capture() as captured:
            self.console.print(rows, end="")
        return ANSI(captured.get())

    async def _animate(self) -> None:
        for frame in itertools.count():
            await asyncio.sleep(_FRAME_SECONDS)
            if self._owner.is_working or frame % 5 == 0:
                self._application.invalidate()


def _handler(action: Callable[[], None]) -> Callable[[object], None]:
    return lambda _event: action()
