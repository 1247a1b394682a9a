"""Completing a command or a mention as the person types."""

import contextlib
from collections.abc import Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from lumi_actors.cli.chat.command_names import LOCAL_COMMANDS, is_local
from lumi_actors.engine.failures import FAILURES
from lumi_actors.engine.suggestions import UNFINISHED, Suggester
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import printable


class ChatCompleter(Completer):
    def __init__(self, places: Places) -> None:
        self._suggester = Suggester(places)

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        found = UNFINISHED.search(document.current_line_before_cursor)
        if not found or document.text.startswith("!"):
            return
        word = found[1]
        offered = [each for each in LOCAL_COMMANDS if each.text.startswith(document.text)]
        with contextlib.suppress(*FAILURES):  # sending the message will tell of it
            offered += [each for each in self._suggester.suggest(word) if not is_local(each.text)]
        for each in offered:
            yield Completion(printable(each.text), -len(word), display_meta=printable(each.detail))
