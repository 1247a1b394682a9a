"""Requests to the coordinator."""

from lumi_actors.messages.events import Answer, Event, Question, UserMessage
from lumi_actors.messages.findings import Statement
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.request import Request, T


class ToCoordinator(Request[T], frozen=True):
    to = "coordinator"


class Attach(ToCoordinator[tuple[Lane, list[Event]]], frozen=True):
    """A new lane process asks what it is, and what it has done so far."""

    lane: str


class Record(ToCoordinator[None], frozen=True):
    """Journals the events, all or none."""

    events: tuple[Event, ...]


class AwaitTurn(ToCoordinator[list[UserMessage]], frozen=True):
    """Replies once an outside agent may be prompted; fails if a budget is spent.

    The reply has the user's messages that have just joined the lane's conversation.
    """

    lane: str
    endpoint: str


class AwaitInterruption(ToCoordinator[None], frozen=True):
    """Replies once an outside agent's turn must end: the user has written, or a budget is spent."""

    lane: str


class Pause(ToCoordinator[bool], frozen=True):
    """The endpoint is busy or down. The reply is whether every lane on it is now held back.

    One that is down and has never answered is not waited for, since its address may be wrong.
    """

    lane: str
    endpoint: str
    seconds: float | None  # as the server has stated them
    reason: str
    is_down: bool


class RejectEndpoint(ToCoordinator[None], frozen=True):
    """The endpoint rejects the key, so no other lane need try it."""

    endpoint: str
    reason: str


class Ask(ToCoordinator[Answer], frozen=True):
    question: Question


class RunLanes(ToCoordinator[str], frozen=True):
    """Runs the lanes that the root agent asked for; the reply is their report."""

    key: str
    lanes: tuple[Lane, ...]


class Complete(ToCoordinator[None], frozen=True):
    """Takes a lane through its gates. `Refused` says what it must repair."""

    lane: str
    key: str
    result: str
    findings: tuple[Statement, ...] = ()


class HasCheckHeld(ToCoordinator[bool], frozen=True):
    """Whether the swarm's check has ever passed, or run in full, on what had landed."""

    swarm: str
    command: str


class ChecksOfOtherSide(ToCoordinator[list[str]], frozen=True):
    """The own checks of the lanes that have changed these files since this lane began."""

    lane: str
    paths: tuple[str, ...]


class Steer(ToCoordinator[None], frozen=True):
    """The lane reads this before its next turn, and cannot complete without having done so."""

    lane: str
    text: str


class WithdrawSteering(ToCoordinator[None], frozen=True):
    """Takes back a message that the root agent or a lane has yet to read."""

    id: str


class FailLane(ToCoordinator[None], frozen=True):
    """Cuts the lane off, if it is running. A resume runs it again."""

    lane: str
    cause: str
    reason: str


class StopForUser(ToCoordinator[None], frozen=True):
    """The lane, running or not, stays stopped until it is retried. Fails if it has completed."""

    lane: str


class Interrupt(ToCoordinator[None], frozen=True):
    pass
