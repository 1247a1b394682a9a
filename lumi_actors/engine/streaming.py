"""Which of a reply's words have been shown already. No I/O happens here."""

from lumi_actors.messages.events import ModelReplied
from lumi_actors.messages.frontend import ShowWords


class Streamed:
    """Words and the finished reply come from different processes, so either may be first.

    Each method returns the reasoning and the text that are still to be shown.
    """

    def __init__(self) -> None:
        self._reply = ""
        self._reasoning = ""
        self._text = ""
        self._finished: set[str] = set()

    def add(self, words: ShowWords) -> tuple[str, str]:
        if words.reply in self._finished:
            return "", ""
        if words.reply != self._reply:
            self._reply = words.reply
            self._reasoning = ""
            self._text = ""
        self._reasoning += words.reasoning
        self._text += words.text
        return words.reasoning, words.text

    def rest(self, event: ModelReplied) -> tuple[str, str]:
        self._finished.add(event.id)
        if event.id != self._reply:
            return event.reply.reasoning, event.reply.message.text
        reply = event.reply
        return _after(self._reasoning, reply.reasoning), _after(self._text, reply.message.text)


def _after(shown: str, whole: str) -> str:
    """The whole reply may have been tidied, so what was shown need not be exactly its start."""
    if whole.startswith(shown):
        return whole[len(shown) :]
    if not shown.strip():
        return whole
    _, found, rest = whole.rpartition(shown.strip()[-40:])
    return rest if found else ""
