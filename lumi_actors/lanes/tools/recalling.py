"""Tools for a conversation that has grown long."""

import contextlib
import re
import signal
from collections.abc import Iterator, Sequence
from typing import Annotated

from lumi_actors.lanes import hooks
from lumi_actors.lanes.editing.text_file import lines_of
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools import paging
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages.context import ProjectConversation, Recall, RecalledText
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Condensed

PATTERN_SECONDS = 5
MAX_MATCHES = 200
_SHOWN_CHARACTERS = 300


class RecallEvidenceTool(Tool, frozen=True):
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
        return f"ref {self.ref} {self.pattern or ''}" if self.ref else f"pattern {self.pattern}"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        ref = (self.ref or "").strip() or None
        if not (ref or self.pattern):
            raise Refused("Give a ref, a pattern, or both.")
        sources = await context.ask(Recall(context.lane.id, ref))
        if self.pattern:
            sources = [each for each in sources if ref or not each.about.startswith(self.name)]
            return ToolResult(self._search(self.pattern, sources, context.page - 200))
        lines = lines_of(sources[0].text) or ["[It was empty.]"]
        text = paging.page(
            lines, self.start_line, self.end_line, self.start_column, context.page - 200
        )
        return ToolResult(text, images=sources[0].images)

    def _search(self, pattern: str, sources: Sequence[RecalledText], room: int) -> str:
        found: list[str] = []
        try:
            with _time_limit():
                for line in self._matches(re.compile(pattern, re.MULTILINE), sources):
                    room = room - len(line) - 1
                    if room < 0 or len(found) == MAX_MATCHES:
                        return "\n".join([*found, "[There is more. Narrow the pattern or lines.]"])
                    found.append(line)
        except (re.error, RecursionError, OverflowError) as error:
            raise Refused(f"The pattern is not a valid regular expression: {error}.") from None
        return "\n".join(found) or "No line matches."

    def _matches(self, pattern: re.Pattern[str], sources: Sequence[RecalledText]) -> Iterator[str]:
        """The newest source first."""
        for source in reversed(sources):
            heading = [f"ref {source.ref} ({source.about})"]
            for number, column, line in _matching_lines(pattern, source.text):
                if self.start_line <= number <= (self.end_line or number):
                    start = max(0, column - _SHOWN_CHARACTERS // 2)
                    place = f"{number} (from column {start + 1})" if start else number
                    yield from (*heading, f"{place}: {line[start : start + _SHOWN_CHARACTERS]}")
                    heading = []


def _matching_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int, str]]:
    number = 1
    done = 0
    while done < len(text):
        found = pattern.search(text, done)
        if not found:
            return
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.start()) % (len(text) + 1)
        number += text.count("\n", done, start)
        yield number, found.start() - start, text[start:end]
        number += 1
        done = end + 1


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


async def before_condensing(context: LaneContext) -> None:
    if context.custom.has_hook("PreCompact"):
        projected = await context.ask(
            ProjectConversation(
                context.lane.id, context.window, 0, takes_images=False, may_compact=False
            )
        )
        await hooks.before_compaction(context, "condense", projected.messages)


class CondenseTool(Tool, frozen=True):
    """Replace all earlier turns with your summary; the user's own messages stay. Use it when asked,
    or between two large parts of a task. Call it alone."""

    name = "condense"

    context: Annotated[
        str, about("Decisions, files changed, facts learned, what failed, and the next steps.")
    ]

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        if context.history.reply and len(context.history.reply.message.calls) > 1:
            raise Refused("Call condense alone, or you would lose the other calls' results.")
        if not 0 < len(self.context.strip()) <= context.page:
            raise Refused(f"A summary has 1 to {context.page:,} characters.")
        await before_condensing(context)
        condensed = Condensed(context.lane.id, self.context.strip())
        return ToolResult(
            "Condensed.", events=(condensed,), answer=context.history.answer_before_summary
        )
