"""A question or a request for approval, as a person sees it."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.diffs import rendered_diff
from lumi_actors.cli.markdown import rendered_markdown
from lumi_actors.cli.styles import text
from lumi_actors.messages.events import Question
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.merging import MergeReview


def posed(question: Question, console: Console) -> Text:
    who = "LUMI" if question.lane == ROOT else f"Lane {question.lane}"
    if question.kind == "question":
        parts = [text(f"{who} asks:", "bold"), rendered_markdown(question.subject, console)]
        parts += numbered(question.options)
    else:
        parts = [text(f"{who} wants to {question.wish}:", "bold")]
        if question.kind == "edit":
            parts.append(rendered_diff(question.subject, console))
        else:
            parts.append(text(question.subject, "yellow"))
        if question.kind == "edit" and question.review:  # last, or the diff may scroll it away
            parts += [Text(), *_review(question.review)]
    return Text("\n").join([Text(), *parts])


def numbered(options: Sequence[str]) -> list[Text]:
    return [text(f"  {number}. {option}") for number, option in enumerate(options, 1)]


def _review(review: MergeReview) -> Iterator[Text]:
    for line in review.lines():
        yield text(line)
    for line in review.warnings():
        yield text(line, "bold yellow")
