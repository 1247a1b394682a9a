"""Requests to the person's terminal."""

from lumi_actors.messages.events import Answer, Event, Question
from lumi_actors.messages.request import Request, T


class ToTerminal(Request[T], frozen=True):
    to = "terminal"


class Show(ToTerminal[None], frozen=True):
    event: Event


class ShowStep(ToTerminal[None], frozen=True):
    """What a lane is doing at this moment. It is not journalled."""

    lane: str
    step: str


class ShowWords(ToTerminal[None], frozen=True):
    """More of the root agent's reply, which is journalled only once it is whole."""

    reply: str
    reasoning: str
    text: str


class Prompt(ToTerminal[Answer | None], frozen=True):
    """The reply is None when nobody can answer now."""

    question: Question
