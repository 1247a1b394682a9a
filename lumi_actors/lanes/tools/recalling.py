"""Tools for a conversation that has grown long."""

import contextlib
import re
import signal
from collections.abc import Iterator, Sequence
from typing import Annotated

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.editing.text_file import lines_of
from lumi_actors.lanes.tools import paging
from lumi_actors.lanes.tools.tool import Outcome, Tool, about
from lumi_actors.messages.context import Recall, Source
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Condensed

PATTERN_SECONDS, PATTERN_CHARACTERS, MAX_MATCHES = 5, 4096, 200
_SHOWN_CHARACTERS = 300


class RecallEvidence(Tool, frozen=True):
    """Get back, exactly, an earlier result that was cut or shortened. In a long task old turns also
    drop out of your view: a pattern with no ref searches all that you have done and seen."""

    name = "recall_evidence"
    is_parallel = True

    ref: Annotated[str | None, about("From a marker, or the file of a command's output.")] = None
    pattern: Annotated[str | None, about("A regular expression; gives the matching lines.")] = None
    start_line: paging.StartLine = 1
    end_line: paging.EndLine = None
    start_column: paging.StartColumn = 1

    @property
    def subject(self) -> str:
        return self.pattern or self.ref or ""

    async def run(self, desk: Desk, key: str) -> Outcome:
        ref = (self.ref or "").strip() or None
        if not (ref or self.pattern):
            raise Refused("Give a ref, a pattern, or both.")
        sources = await desk.ask(Recall(desk.lane.id, ref))
        if self.pattern:
            sources = [each for each in sources if ref or not each.about.startswith(self.name)]
            return Outcome(self._search(self.pattern, sources, desk.page - 200))
        lines = lines_of(sources[0].text) or ["[It was empty.]"]
        text = paging.page(
            lines, self.start_line, self.end_line, self.start_column, desk.page - 200
        )
        return Outcome(text, images=sources[0].images)

    def _search(self, pattern: str, sources: Sequence[Source], room: int) -> str:
        found: list[str] = []
        try:
            with _time_limit():
                for line in self._matches(re.compile(pattern), sources):
                    if (room := room - len(line) - 1) < 0 or len(found) == MAX_MATCHES:
                        return "\n".join([*found, "[There is more. Narrow the pattern or lines.]"])
                    found.append(line)
        except (re.error, RecursionError, OverflowError) as error:
            raise Refused(f"The pattern is not a valid regular expression: {error}.") from None
        return "\n".join(found) or "No line matches."

    def _matches(self, pattern: re.Pattern[str], sources: Sequence[Source]) -> Iterator[str]:
        """The newest source first."""
        for source in reversed(sources):
            heading = [f"ref {source.ref} ({source.about})"]
            for number, line in enumerate(source.text.split("\n")[: self.end_line], 1):
                if number >= self.start_line and (found := _search_line(pattern, line)) is not None:
                    start = max(0, found - _SHOWN_CHARACTERS // 2)
                    column = f" (from column {start + 1})" if start else ""
                    yield from (*heading, f"{number}{column}: {line[start:][:_SHOWN_CHARACTERS]}")
                    heading = []


def _search_line(pattern: re.Pattern[str], line: str) -> int | None:
    """A long line is searched in overlapping pieces, which bounds what a pattern can cost."""
    for start in range(0, len(line) or 1, PATTERN_CHARACTERS // 2):
        if found := pattern.search(line, start, start + PATTERN_CHARACTERS):
            return found.start()
    return None


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise Refused("That pattern takes too long. Use a simpler one.")

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATTERN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class Condense(Tool, frozen=True):
    """Replace all earlier turns with your summary; the user's own messages stay. Use it when asked,
    or between two large parts of a task. Call it alone."""

    name = "condense"

    context: Annotated[
        str, about("Decisions, files changed, facts learned, what failed, and the next steps.")
    ]

    async def run(self, desk: Desk, key: str) -> Outcome:
        if desk.history.reply and len(desk.history.reply.message.calls) > 1:
            raise Refused("Call condense alone, or you would lose the other calls' results.")
        if not 0 < len(self.context.strip()) <= desk.page:
            raise Refused(f"A summary has 1 to {desk.page:,} characters.")
        condensed = Condensed(desk.lane.id, self.context.strip())
        return Outcome("Condensed.", events=(condensed,), answer=desk.history.answer_before_summary)
