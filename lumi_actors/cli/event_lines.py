"""The lines that tell a person of each event, in `run` and in `chat`."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.diffs import rendered_diff
from lumi_actors.cli.markdown import rendered_markdown
from lumi_actors.cli.questions import posed
from lumi_actors.cli.styles import STATUS, count, text
from lumi_actors.messages import contests, events
from lumi_actors.messages.events import Event, Question
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import clip, one_line, some

# Of what needs no decision; an approval shows everything.
DIFF_LINES = 60
OUTPUT_LINES = 6
REASONING_CHARACTERS = 600


class EventLines:
    def __init__(self, console: Console, can_ask: bool) -> None:
        self._console = console
        self._can_ask = can_ask
        self._approved: dict[str, str] = {}  # the diff that each lane last showed
        self._sent_back: set[str] = set()  # lanes whose refusal has been told already

    def of(self, event: Event) -> list[Text]:
        lines = list(self._lines(event))
        if isinstance(event, events.CompletionRefused):
            self._sent_back.add(event.lane)
        elif isinstance(event, events.ModelReplied):
            self._sent_back.discard(event.lane)
        return lines

    def note_shown(self, question: Question) -> None:
        """A diff that the person was asked about is not shown again as it lands."""
        self._approved[question.lane] = question.subject

    def _lines(self, event: Event) -> Iterator[Text]:
        lane = getattr(event, "lane", ROOT)
        label = Text() if lane == ROOT else text(f"[{lane}] ", "bold")
        # On a terminal, the table shows each lane's steps.
        in_detail = lane == ROOT or not self._console.is_terminal
        match event:
            case events.Baseline(passed=False):
                yield text(_failing_start(event), "yellow")
            case events.LaneUpdated(cause=contests.SET_ASIDE):
                if in_detail:
                    yield label + text("set aside", "dim")
            case events.LaneUpdated() if lane != ROOT and event.status != "queued":
                if in_detail or event.status in ("failed", "skipped"):
                    detail = f": {one_line(event.summary, 200)}" if event.summary else ""
                    yield label + text(event.status, STATUS[event.status]) + text(detail)
            case events.ModelReplied(reply=reply) if in_detail:
                if lane == ROOT and reply.reasoning.strip():
                    yield text(clip(reply.reasoning.strip(), REASONING_CHARACTERS), "dim italic")
                said = reply.message.text.strip()
                if said and reply.message.calls:
                    yield self._words(lane, label, said)
            case events.Compacted() if in_detail:
                sizes = f"{count(event.before)} to {count(event.after)} tokens"
                yield label + text(f"Shortened the conversation from about {sizes}.", "dim")
            case events.Condensed() if in_detail:
                yield label + text(f"Condensed the conversation to:\n{event.summary}", "dim")
            case events.ToolStarted() if in_detail:
                yield label + text(event.tool, "cyan") + text(f" {event.subject}".rstrip())
            case events.ToolFinished(effect="command") if lane == ROOT:
                yield _last_lines(event.text)
            case events.ToolFinished(ok=False) if in_detail and lane not in self._sent_back:
                yield label + text(f"  {one_line(event.text, 200)}", "red")
            case events.Note() if lane == ROOT and not event.text.startswith("$ "):
                yield rendered_markdown(event.text, self._console)
            case events.Note():  # a lane's, or the output of a command that shows the result
                yield label + text(event.text)
            case events.Checklist() if in_detail:
                yield label + text(event.text, "dim")
            case events.Question() if not self._can_ask:
                yield posed(event, self._console)
            case events.Checked(outcome="not_compared"):
                yield label + text(f"check: {event.result}", "yellow")
            case events.Checked(outcome="no_worse" | "flaky"):
                if in_detail and event.outcome == "no_worse":  # a notice tells of a flaky one
                    yield label + text(f"check: {event.result}", "green")
            case events.Checked(passed=True) if in_detail:
                yield label + text(f"check passed: {event.command}", "green")
            case events.Checked(passed=False) if event.output.strip():
                yield label + text(f"{event.command} says:", "dim")
                yield _last_lines(event.output)
            case events.NewTestsTried():
                style = "green" if event.proof.failed_before else "yellow"
                yield from (label + text(line, style) for line in event.proof.lines())
            case events.CandidatesRanked():
                yield text(f"The candidates for {event.contest}, the best first:", "bold")
                yield from (text(f"  {each.lane}: {each.evidence}") for each in event.placings)
            case events.CandidatePicked():
                yield label + text("picked", "green")
            case events.CompletionRefused():
                yield label + text(f"sent back: {event.reason}", "yellow")
            case events.FilesChanged():
                if lane != ROOT:
                    done = f"committed {event.commit[:9]}: " if event.commit else "merged "
                    yield label + text(done, "green") + text(some(event.paths, 8))
                if event.joins:
                    joins = some([str(join) for join in event.joins], 8)
                    yield label + text("joined ", "green") + text(joins)
                if self._approved.pop(lane, None) != event.diff:
                    yield rendered_diff(event.diff, self._console, DIFF_LINES)
            case events.Steered():
                yield label + text(f"you wrote: {one_line(event.text, 200)}", "yellow")
            case events.ProbePlanned():
                said = f"Probing a critical claim of lane {event.source}: {event.probe.title}"
                yield text(said, "yellow")
            case events.Notice():
                yield label + text(event.text, "yellow")

    def _words(self, lane: str, label: Text, said: str) -> Text:
        if lane == ROOT:
            return rendered_markdown(said, self._console)
        return label + text(one_line(said, 200))


def _failing_start(baseline: events.Baseline) -> str:
    if baseline.timed_out:
        return (
            "The check timed out on the starting files."
            " Lanes can land only once it ends within --check-timeout."
        )
    if not baseline.failures:
        return (
            "The check fails already, and LUMI cannot tell in which tests; see --test-report."
            " It gates merges as soon as it first passes."
        )
    if not baseline.is_complete:
        return (
            f"The check fails already, before every test has run: {some(baseline.failures, 5)}."
            " Until that is mended, it cannot test the lanes' work in full."
        )
    return (
        f"The check fails already: {some(baseline.failures, 5)}."
        " A lane lands only if it makes nothing else fail."
    )


def _last_lines(output: str) -> Text:
    lines = output.rstrip().split("\n")[-OUTPUT_LINES:]
    return text("\n".join(f"  {line[:200]}".rstrip() for line in lines), "dim")
