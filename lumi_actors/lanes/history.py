"""What a lane has done, as a function of its journal. A new process goes on from this alone."""

import re
from collections.abc import Iterable

from lumi_actors.lanes.reading_record import ReadingRecord
from lumi_actors.messages import events
from lumi_actors.messages.conversation import Call, Reply, Usage
from lumi_actors.messages.markup import command_in, summary_wanted
from lumi_actors.messages.options import Effect


def _sameness(call: Call, effect: Effect) -> tuple[Effect, str, str, str | None]:
    return effect, call.name, call.arguments, call.fault


class LaneHistory:
    def __init__(self, journal: Iterable[events.Event]) -> None:
        self.turn = 0
        self.reply_id = ""
        self._start_over()
        for event in journal:
            self.add(event)
        self._inherited = self.turn

    @property
    def is_replay(self) -> bool:
        """Whether an earlier process may have begun the current reply's calls."""
        return self.turn == self._inherited

    def _start_over(self) -> None:
        self.reply: Reply | None = None  # the latest, until it has been dealt with in full
        self.results: dict[str, bool] = {}  # whether each of its calls succeeded
        self.answer: str | None = None
        self.has_unread_message = False
        self.owes_summary = False
        self.answer_before_summary: str | None = None  # which a summary alone does not reopen
        self.seen: dict[str, str | None] = {}
        self.reading = ReadingRecord()
        self.call_ids: set[str] = set()
        self.users_words: set[str] = set()
        self.unanswered: list[events.UserMessage] = []  # since the model last replied
        self.expanded = 0  # how many of those have been dealt with
        self.command = ""  # the slash command of the last message
        self.informed: set[str] = set()  # the sources that it has heard from
        self.touched: set[str] = set()  # paths that rules have yet to be matched against
        self.may_have_changed_files = False
        self.last_output = ""  # of a command
        self.usage = Usage()  # of the last reply
        self.families: set[str] = set()  # of tools, that it has loaded
        self.reminders = 0  # in a row
        self.last_tool = ""
        self.last_error = ""
        # The turns in which each call has failed, since something changed that might cure it.
        self._failures: dict[tuple[Effect, str, str, str | None], set[int]] = {}

    def add(self, event: events.Event) -> None:
        match event:
            case events.UserMessage():
                wants_summary = not event.by_model and summary_wanted(event.text) is not None
                self.unanswered.append(event)
                command = command_in(event.text)
                self.command = command.name if command else ""
                self.owes_summary |= wants_summary
                self.answer_before_summary = self.answer if wants_summary else None
                self.users_words.update(re.findall(r"[a-z][a-z-]{1,19}", event.text.lower()))
                self.answer = None
                self.has_unread_message = True
            case events.Expanded():
                self.expanded = event.position + 1
                self.seen = self.seen | event.seen
                self.reading.add(event.seen, event.excerpts)
                self.touched.update(event.seen)
                self.owes_summary &= not event.withheld
            case events.Informed():
                self.informed.add(event.source)
            case events.FilesChanged():
                self.touched.update(event.paths)
            case events.Condensed():
                self.owes_summary = False
                self.answer_before_summary = None
                self.reply = self.reply if self.pending() else None
            case events.ModelReplied(reply=reply):
                self.turn = self.turn + 1
                self.reply = reply
                self.results = {}
                self.unanswered = []
                self.expanded = 0
                self.usage = reply.usage
                self.reply_id = event.id
                self.has_unread_message = False
                self.call_ids.update(call.id for call in reply.message.calls)
                self.reminders *= not reply.message.calls
                self.owes_summary &= not reply.message.calls  # only the very next words are one
                if any(call.name != "condense" for call in reply.message.calls):
                    self.answer_before_summary = None
            case events.Reminder():
                self.reply = None
                if event.is_malformed:
                    self.reminders += 1
            case events.ToolFinished():
                self._finished(event)
            case events.ToolsLoaded():
                self.families.add(event.family)
            case events.Concluded():
                self.reply = None
                self.answer = event.summary
                self.owes_summary = False
            case events.LaneUpdated(status="failed"):  # whoever resumes it wants another try
                self.reminders = 0
                self._failures = {}
            case events.LaneRetried(fresh=True):
                self._start_over()

    def pending(self) -> list[tuple[int, Call]]:
        calls = self.reply.message.calls if self.reply else ()
        return [(at, call) for at, call in enumerate(calls) if call.id not in self.results]

    def failures(self, call: Call, effect: Effect) -> int:
        return len(self._failures.get(_sameness(call, effect), ()))

    def _finished(self, event: events.ToolFinished) -> None:
        assert self.reply
        call = next(call for call in self.reply.message.calls if call.id == event.call)
        self.results[call.id] = event.ok
        self.last_tool = call.name
        self.seen |= event.seen
        self.reading.add(event.seen, event.excerpts)
        self.touched.update(event.seen)
        self.may_have_changed_files |= event.effect in ("edit", "command")
        if event.effect == "command":
            self.last_output = event.text
        if not event.ok:
            self._failures.setdefault(_sameness(call, event.effect), set()).add(self.turn)
            self.last_error = event.text
        elif event.effect != "read":
            kept = ("read", "edit") if event.effect == "command" else ()
            self._failures = {call: n for call, n in self._failures.items() if call[0] in kept}
        if not self.pending():
            self.reply = None
