"""Where the person types."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from lumi_actors.engine.failures import FAILURES
from lumi_actors.engine.suggestions import UNFINISHED, Suggester, Suggestion
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import plain, printable
from lumi_actors.substrate.fs.user_text import MAX_TEXT_BYTES, text_from

KEYS = "Enter sends; Alt-Enter or Ctrl-J adds a line; Shift-Tab switches mode; Ctrl-C interrupts."


class _Completer(Completer):
    def __init__(self, places: Places, commands: Mapping[str, str]) -> None:
        self._suggester = Suggester(places)
        self._own = [Suggestion(name, said) for name, said in commands.items()]

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        found = UNFINISHED.search(document.current_line_before_cursor)
        if found:
            word = found[1]
            own = [each for each in self._own if each.text.startswith(document.text)]
            with contextlib.suppress(*FAILURES):  # sending the message will tell of it
                for each in self._suggester.suggest(word) + own:
                    text = printable(each.text)
                    detail = printable(each.detail)
                    yield Completion(text, -len(word), display_meta=detail)


class Composer:
    def __init__(
        self,
        places: Places,
        commands: Mapping[str, str],
        mode: Callable[[], str],
        switch_mode: Callable[[], None],
    ) -> None:
        self._mode = mode
        keys = KeyBindings()

        @keys.add("c-j")
        @keys.add("escape", "enter")
        def add_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        @keys.add("s-tab")
        def switch(event: KeyPressEvent) -> None:
            switch_mode()

        self._session = PromptSession[str](
            history=FileHistory(places.data / "chat-history"),
            completer=_Completer(places, commands),
            complete_in_thread=True,
            key_bindings=keys,
            prompt_continuation=lambda width, *_: " " * width,
        )

    def read(self) -> str:
        """Raises `EOFError` when the person has finished. Ctrl-C only clears the line."""
        try:
            return plain(self._session.prompt(lambda: f"{self._mode()}> ")).strip()
        except KeyboardInterrupt:
            return ""


def read_piped() -> str:
    """With no terminal, each line is a message."""
    line = sys.stdin.buffer.readline(MAX_TEXT_BYTES + 1)
    if not line:
        raise EOFError
    return text_from(line).strip()
