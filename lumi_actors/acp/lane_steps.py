"""What a lane is doing, in plain words. No I/O happens here."""

import re

from lumi_actors.acp.tool_words import title_of_call
from lumi_actors.messages import events
from lumi_actors.messages.errors import OutOfBudget
from lumi_actors.messages.events import Question
from lumi_actors.messages.text import one_line
from lumi_actors.messages.wording import reworded

THINKING = "Thinking"
_STEP_CHARACTERS = 200
_DRAFTING = re.compile(r"preparing \S*")  # a call that the model is still writing


def step_after(event: events.LaneEvent) -> str | None:
    """None if the last step still stands, as a call does while the model reads its result."""
    match event:
        case events.ToolStarted(tool="execute_command") if event.subject:
            return _tidy(f"Run {event.subject}")
        case events.ToolStarted():
            return _tidy(title_of_call(event.tool, event.subject))
        case events.CompletionRefused():  # the reason is for the model, and may name its tools
            return "Sent back to mend its work"
        case events.QuestionWithdrawn():
            return _tidy(f"Its request was withdrawn: {event.reason}")
        case events.Answer():
            return "Reading your refusal" if event.choice == "no" else "Going on with your answer"
        case events.LaneUpdated():
            return THINKING
    return None


def passing_step(step: str) -> str:
    """Of a step that is shown, and not journalled."""
    return "Preparing its next step" if _DRAFTING.fullmatch(step) else _tidy(step)


def ending_of(summary: str, cause: str) -> str:
    """A lane's summary, without the names that only a terminal or a model has use for."""
    if cause == OutOfBudget.cause:
        return f"{summary.partition('. ')[0].removesuffix('.')}. Its work is kept."
    return reworded(summary)


def request_of(question: Question) -> str:
    if question.kind == "question":
        return _tidy(f"Asks: {question.subject}")
    if question.kind == "edit":
        return "Waits for your review"
    return _tidy(f"Wants to {question.wish}: {question.subject}")


def _tidy(step: str) -> str:
    line = one_line(step, _STEP_CHARACTERS)
    return line[:1].upper() + line[1:]
