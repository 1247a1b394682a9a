"""Requests to the context actor."""

from msgspec import Struct

from lumi_actors.messages.conversation import Image, Message
from lumi_actors.messages.events import Event
from lumi_actors.messages.request import Request, T


class ProjectedConversation(Struct, frozen=True):
    messages: list[Message]
    policy: str  # for the end of the system prompt
    size: int  # bytes of the whole request, less its images
    tokens: int  # an estimate
    page: int  # bytes that there is room for in one result
    news: list[Event]  # what was done to the conversation, for the lane to journal
    due: str | None = None  # the kind of compaction that was held back, as the request asked


class RecalledText(Struct, frozen=True):
    ref: str
    about: str
    text: str
    images: tuple[Image, ...] = ()


class ToContext(Request[T], frozen=True):
    to = "context"


class ProjectConversation(ToContext[ProjectedConversation], frozen=True):
    """The conversation for a lane's next request."""

    lane: str
    window: int  # tokens
    overhead: int  # bytes of the system prompt and the tools
    takes_images: bool = True
    overflowed: bool = False  # the last request did, so this one must be smaller
    may_compact: bool = True


class Recall(ToContext[list[RecalledText]], frozen=True):
    """One source or, with no reference, all that the lane has ever said and been shown."""

    lane: str
    ref: str | None
