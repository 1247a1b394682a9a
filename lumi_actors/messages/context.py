"""Requests for a lane's conversation, which the coordinator makes from the journal."""

from msgspec import Struct

from lumi_actors.messages.conversation import Image, Message
from lumi_actors.messages.coordinator import ToCoordinator
from lumi_actors.messages.events import Event, UserMessage


class ProjectedConversation(Struct, frozen=True):
    messages: list[Message]
    policy: str  # for the end of the system prompt
    size: int  # bytes of the whole request, less its images
    tokens: int  # an estimate
    page: int  # bytes that there is room for in one result
    due: str | None = None  # the kind of compaction that was held back, as the request asked


class RecalledText(Struct, frozen=True):
    ref: str
    about: str
    text: str
    images: tuple[Image, ...] = ()


class ProjectConversation(ToCoordinator[ProjectedConversation], frozen=True):
    """The conversation for a lane's next request."""

    lane: str
    window: int  # tokens
    overhead: int  # bytes of the system prompt and the tools
    takes_images: bool = True
    overflowed: bool = False  # the last request did, so this one must be smaller
    may_compact: bool = True


class Turn(Struct, frozen=True):
    messages: list[UserMessage]  # that have just joined the conversation
    conversation: ProjectedConversation | None  # None if there are any: the lane expands them first


class NextTurn(ToCoordinator[Turn], frozen=True):
    """Journals the events, and replies once the lane may call its model.

    It fails if a budget is spent.
    """

    events: tuple[Event, ...]
    endpoint: str
    wants_news: bool  # of what others have done to the files that the lane has changed
    wanted: ProjectConversation


class Recall(ToCoordinator[list[RecalledText]], frozen=True):
    """One source or, with no reference, all that the lane has ever said and been shown."""

    lane: str
    ref: str | None
