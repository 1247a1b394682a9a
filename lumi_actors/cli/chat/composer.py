"""Where the person types."""

import sys
from collections.abc import Callable, Mapping

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from lumi_actors.messages.session import Places
from lumi_actors.messages.text import plain
from lumi_actors.substrate.written import MAX_TEXT_BYTES, text_from

KEYS = "Enter sends; Alt-Enter or Ctrl-J adds a line; Shift-Tab switches mode; Ctrl-C interrupts."


class Composer:
    def __init__(
        self,
        places: Places,
        commands: Mapping[str, str],
        mode: Callable[[], str],
        switch_mode: Callable[[], None],
    ) -> None:
        self._mode, keys = mode, KeyBindings()

        @keys.add("c-j")
        @keys.add("escape", "enter")
        def add_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        @keys.add("s-tab")
        def switch(event: KeyPressEvent) -> None:
            switch_mode()

        self._session = PromptSession[str](
            history=FileHistory(places.data / "chat-history"),
            completer=WordCompleter(list(commands), meta_dict=commands, sentence=True),
            complete_while_typing=Condition(self._is_a_command),
            key_bindings=keys,
            prompt_continuation=lambda width, *_: " " * width,
        )

    def read(self) -> str:
        """Raises `EOFError` when the person has finished. Ctrl-C only clears the line."""
        try:
            return plain(self._session.prompt(lambda: f"{self._mode()}> ")).strip()
        except KeyboardInterrupt:
            return ""

    def _is_a_command(self) -> bool:
        return self._session.default_buffer.text.startswith("/")


def read_piped() -> str:
    """With no terminal, each line is a message."""
    if not (line := sys.stdin.buffer.readline(MAX_TEXT_BYTES + 1)):
        raise EOFError
    return text_from(line).strip()
