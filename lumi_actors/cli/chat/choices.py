"""What the chat asks the person, and what each reply means. No I/O happens here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from lumi_actors.cli.keyboard import NO, YES, answer_from, option_from
from lumi_actors.engine.orders import GO_AHEAD
from lumi_actors.messages.events import Answer, Question
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.markdown import fenced
from lumi_actors.messages.markup import command_in, mentions_in

T = TypeVar("T")


@dataclass(frozen=True)
class Choice(Generic[T]):
    hint: str  # stands above the prompt
    label: str  # of the prompt
    interpret: Callable[[str], T | None]  # None if the text is no answer
    can_be_dismissed: bool = True  # otherwise Esc interrupts the agent that asks
    becomes_message: bool = False  # which the transcript then shows


class PlanReply(NamedTuple):
    message: str  # empty to leave the plan as it is
    carries_out: bool = False


def answer_choice(question: Question) -> Choice[Answer]:
    if question.kind == "question":
        hint = "Type a number, or your own answer." if question.options else "Type your answer."
        label = "answer"
    else:
        always = f", [a]lways allow {question.covered}" if question.covered else ""
        hint = f"[y]es{always}, [n]o, or n and what to do instead"
        label = "allow"
    if question.lane != ROOT:
        hint = f"Lane {question.lane}: {hint}"
    return Choice(hint, label, partial(answer_from, question), can_be_dismissed=False)


def yes_or_no(question: str) -> Choice[bool]:
    meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    return Choice(f"{question} [y]es or [n]o", "confirm", lambda said: meanings.get(said.lower()))


def plan_choice(options: Sequence[str]) -> Choice[PlanReply]:
    hint = "Switch to act mode, and carry out this plan? [y]es, [n]o, or type a correction."
    if options:
        hint += "\nA number chooses that option and goes on planning; y 1 carries out option 1."
    return Choice(hint, "reply", partial(_plan_reply, options), becomes_message=True)


def _plan_reply(options: Sequence[str], said: str) -> PlanReply | None:
    if said.lower() in YES:
        return PlanReply(GO_AHEAD, carries_out=True)
    if said.lower() in NO:
        return PlanReply("")
    *before, number = said.lower().split()
    carries_out = " ".join(before) in YES
    if not (options and number.isdecimal()) or (before and not carries_out):
        return PlanReply(said)
    chosen = option_from(options, number)
    if chosen is None:
        return None
    if carries_out:
        return PlanReply(f"{GO_AHEAD} {_choosing(chosen)}", carries_out=True)
    return PlanReply(_choosing(chosen))


def _choosing(option: str) -> str:
    """The fence keeps a model's words from acting as commands or mentions."""
    is_plain = not (command_in(option) or mentions_in(option))
    return f"I choose: {option}" if is_plain else f"I choose:\n{fenced(option)}"
