"""Turning text from models, tools and files into styled text that a terminal cannot obey."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.display import drop_output
from lumi_actors.messages.events import Question
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.merging import MergeReview
from lumi_actors.messages.text import printable

STATUS = {
    "queued": "dim",
    "running": "cyan",
    "waiting": "yellow",
    "interrupted": "yellow",
    "completed": "green",
    "failed": "red",
    "skipped": "dim",
}
_DIFF = {"+": "green", "-": "red", "@": "cyan"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        drop_output()


def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, soft_wrap=True, markup=False, highlight=False, emoji=False)


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def coloured(diff: str, limit: int | None = None) -> Text:
    lines = diff.rstrip("\n").split("\n")
    shown = list(_diff_lines(lines[:limit]))
    if limit and len(lines) > limit:
        shown.append(Text(f"… and {len(lines) - limit:,} more lines", "dim"))
    return Text("\n").join(shown)


def posed(question: Question) -> Text:
    who = "LUMI" if question.lane == ROOT else f"Lane {question.lane}"
    match question.kind:
        case "edit":
            parts = [text(f"{who} wants to {question.wish}:", "bold"), coloured(question.subject)]
            if question.review:  # after the diff, which may scroll it out of sight
                parts += [Text(), *_review(question.review)]
        case "question":
            parts = [text(f"{who} asks:", "bold"), text(question.subject)]
            parts += [text(f"  {n}. {option}") for n, option in enumerate(question.options, 1)]
        case _:
            wish = text(f"{who} wants to {question.wish}:", "bold")
            parts = [wish, text(question.subject, "yellow")]
    return Text("\n").join([Text(), *parts])


def _review(review: MergeReview) -> Iterator[Text]:
    for line in review.lines():
        yield text(line)
    for line in review.warnings():
        yield text(line, "bold yellow")


def count(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.1f}k" if number >= 1000 else str(number)


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"


def _diff_lines(lines: list[str]) -> Iterator[Text]:
    in_header = False
    for line in lines:
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        if not in_header:
            yield text(line.removesuffix("\r"), _DIFF.get(line[:1], ""))
        elif not line.startswith(("index ", "--- ", "+++ ")):  # these only repeat the name
            yield text(line, "bold" if line.startswith("diff ") else "dim")
