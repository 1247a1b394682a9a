"""The root agent's reply as it arrives: what can go to the scrollback, and what may yet change."""

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.markdown import MarkdownStream, rendered_markdown
from lumi_actors.cli.styles import text
from lumi_actors.engine.streaming import Streamed
from lumi_actors.messages.events import ModelReplied
from lumi_actors.messages.frontend import ShowWords

_REASONING = "dim italic"
_OPENING_LINES = 2  # make a block a table, or code


class StreamedReply:
    """`add`, `finish` and `end` return the lines that are now final."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._streamed = Streamed()
        self._markdown = MarkdownStream()
        self._thought = ""  # the line of reasoning that is not yet whole
        self._begun = set[str]()  # the parts of this reply that have begun

    def add(self, words: ShowWords) -> list[Text]:
        return self._take(*self._streamed.add(words))

    def finish(self, event: ModelReplied) -> list[Text]:
        return [*self._take(*self._streamed.rest(event)), *self.end()]

    def end(self) -> list[Text]:
        self._begun.clear()
        return [*self._end_thought(), *self._blocks(self._markdown.end().rstrip())]

    def ends_with(self, words: str) -> bool:
        return self._markdown.pending.rstrip().endswith(words.rstrip())

    def preview(self, rows: int) -> list[Text]:
        """The last rows of what is not yet final. It is drawn for each key, so must be quick."""
        room = rows * self._console.width
        if self._thought:
            unfinished = text(_end_of_line(self._thought, room), _REASONING)
        elif self._markdown.pending.strip():
            source = _end_of_block(self._markdown.pending, rows, room)
            unfinished = rendered_markdown(source, self._console)
        else:
            return []
        last_lines = Text("\n").join(unfinished.split("\n")[-rows:])
        return list(last_lines.wrap(self._console, self._console.width))[-rows:]

    def _take(self, reasoning: str, words: str) -> list[Text]:
        lines = self._gap_before("reasoning", reasoning)
        *whole, self._thought = (self._thought + reasoning).split("\n")
        lines += [self._thought_line(line) for line in whole]
        if words:
            lines += self._end_thought()
            lines += self._gap_before("words", words)
            lines += self._blocks(self._markdown.add(words))
        return lines

    def _gap_before(self, part: str, piece: str) -> list[Text]:
        if part in self._begun or not piece.strip() or not self._console.is_terminal:
            return []
        self._begun.add(part)
        return [Text()]

    def _end_thought(self) -> list[Text]:
        thought = self._thought
        self._thought = ""
        return [self._thought_line(thought)] if thought.strip() else []

    def _thought_line(self, line: str) -> Text:
        styled = text(line, _REASONING)
        if not self._console.is_terminal:
            return styled
        return Text("\n").join(styled.wrap(self._console, self._console.width))

    def _blocks(self, source: str) -> list[Text]:
        if not source.strip():
            return []
        gap = [Text()] if source.endswith("\n\n") else []
        return [rendered_markdown(source.strip("\n"), self._console), *gap]


def _end_of_block(source: str, rows: int, room: int) -> str:
    """Leaves out what would be above the last rows."""
    lines = source.split("\n")
    del lines[_OPENING_LINES : -(rows + 1)]
    return "\n".join(_end_of_line(line, room) for line in lines)


def _end_of_line(line: str, room: int) -> str:
    """At least `room` characters. The cut moves seldom, or the words would jump between rows."""
    cut = max(0, len(line) // room - 1) * room
    return line[cut:]
