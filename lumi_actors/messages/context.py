"""Requests to the context actor."""

from lumi_actors.messages.conversation import Message
from lumi_actors.messages.request import Request


class Project(Request[list[Message]], frozen=True):
    """The conversation for a lane's next request."""

    to = "context"

    lane: str
