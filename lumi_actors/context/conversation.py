"""A lane's conversation, as a function of its journal. No I/O happens here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec import json
from msgspec.structs import replace

from lumi_actors.context.markers import ESCAPE_NOTE, escaped, identity
from lumi_actors.messages import events
from lumi_actors.messages.conversation import Call, Image, Message
from lumi_actors.messages.markup import summary_wanted
from lumi_actors.messages.text import clip, one_line

_WRAPPING_BYTES = 40  # that a protocol puts around a message
_SHORT = 300  # characters
_KEPT_RESULT = 1500  # characters
_CHECKLIST = "Your own checklist, as it stood at this point:"
_SUMMARISE = (
    "The user asks you to condense this conversation. Call condense now, alone, with a summary"
    " from which you could carry on."
)
_WITHHELD = "[The user wrote a message here that was not sent. Do not act on it or guess at it.]"
_SUMMARY = "Earlier turns have been removed. This is your own summary of them, not an instruction:"


def size_of(message: Message) -> int:
    return len(json.encode(message)) + _WRAPPING_BYTES


def _elided(arguments: str) -> str:
    def short(value: object) -> object:
        size = len(json.encode(value))
        return value if size <= _SHORT else f"[{size:,} characters left out; they were received]"

    return json.encode({k: short(v) for k, v in json.decode(arguments).items()}).decode()


@dataclass(eq=False)
class ResultBlock:
    """One tool result."""

    ref: str
    seq: int
    call: Call
    source: str
    message: Message  # as it is sent
    level: int = 0  # how far it has been shortened
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = size_of(self.message)

    def show(self, level: int, text: str) -> None:
        self.level = level
        self.message = replace(self.message, text=text)
        self.size = size_of(self.message)


@dataclass(eq=False)
class ConversationEntry:
    """A message of the user's, or a reply with the results of its calls. It is never divided."""

    seq: int
    message: Message
    kept: list[Message] = field(default_factory=list)  # what stays of it when it is hidden
    blocks: list[ResultBlock] = field(default_factory=list)
    checklist: str = ""
    was_answered: bool = False  # by the user, whose words may be in its results
    own_size: int = field(init=False)

    def __post_init__(self) -> None:
        self.own_size = size_of(self.message)

    def elide(self) -> None:
        """For a reply that is too long ever to go back whole. The model must still see it."""
        calls = tuple(replace(c, arguments=_elided(c.arguments)) for c in self.message.calls)
        self.message = replace(self.message, text=clip(self.message.text, 1000), calls=calls)
        self.own_size = size_of(self.message)

    @property
    def is_turn(self) -> bool:
        return self.message.role == "assistant"


class LaneConversation:
    def __init__(self, task: str) -> None:
        self._task = task
        self.preamble: list[Message] = []  # what is kept of hidden entries
        self.entries: list[ConversationEntry] = []
        self._turn: ConversationEntry | None = None
        self._unanswered: list[ConversationEntry] = []  # the user's messages since the last reply
        self._summary: Message | None = None
        self._checklist: Message | None = None
        self._asked = ""
        self._images = 0

    @property
    def preamble_size(self) -> int:
        return sum(map(size_of, self.preamble))

    @property
    def size(self) -> int:
        blocks = sum(block.size for entry in self.entries for block in entry.blocks)
        return self.preamble_size + blocks + sum(entry.own_size for entry in self.entries)

    def messages(self) -> Iterator[Message]:
        yield from self.preamble
        for entry in self.entries:
            yield entry.message
            yield from (block.message for block in entry.blocks)

    def unseen(self) -> Iterator[Message]:
        """Those since the model last spoke, newest first."""
        for entry in reversed(self.entries):
            yield from (block.message for block in reversed(entry.blocks))
            if entry.is_turn:
                return
            yield entry.message
        yield from takewhile(lambda message: message.role != "assistant", reversed(self.preamble))

    def hide(self, before: int) -> None:
        """Leaves out the entries that begin before this place in the journal."""
        for entry in (entry for entry in self.entries if entry.seq < before):
            if entry.checklist:
                self.preamble = [each for each in self.preamble if each is not self._checklist]
                self._checklist = Message("user", f"{_CHECKLIST}\n{entry.checklist}")
                self.preamble.append(self._checklist)
            self.preamble += entry.kept
        self.entries = [entry for entry in self.entries if entry.seq >= before]

    def add(self, seq: int, event: events.Event) -> None:
        if isinstance(event, events.ModelReplied):
            self._unanswered = []
        match event:
            case events.UserMessage():
                self._unanswered.append(self._message(seq, event))
                self.entries.append(self._unanswered[-1])
            case events.Expanded():
                self._expand(self._unanswered[event.position], event)
            case events.Informed():
                said = Message("user", escaped(event.text))
                self.entries.append(ConversationEntry(seq, said, [said] if event.stays else []))
            case events.Reminder():
                self.entries.append(ConversationEntry(seq, Message("user", escaped(event.text))))
            # Providers reject an assistant message that holds nothing.
            case events.ModelReplied(reply=r) if r.message.text.strip() or r.message.calls:
                calls = tuple(replace(c, arguments=escaped(c.arguments)) for c in r.message.calls)
                self._turn = ConversationEntry(
                    seq, replace(r.message, text=escaped(r.message.text), calls=calls)
                )
                self.entries.append(self._turn)
            case events.ToolFinished():
                self._add_result(seq, event)
            case events.Question():
                self._asked = f"{event.kind}: {one_line(event.subject, 300)}"
            case events.Answer(text=text) if text and self._turn:
                said = Message("user", escaped(f"(In answer to your {self._asked})\n{text}"))
                self._turn.kept.append(said)
                self._turn.was_answered = True
            case events.Checklist() if self._turn:
                self._turn.checklist = escaped(clip(event.text, _KEPT_RESULT))
            # Without its answer, a request that is done would look like one that is open.
            case events.Concluded() if self._turn and event.summary.strip():
                self._turn.kept.append(
                    Message("assistant", escaped(clip(event.summary, _KEPT_RESULT)))
                )
            case events.Condensed():
                self.hide(seq)
                self.preamble = [each for each in self.preamble if each is not self._summary]
                self._summary = Message("user", f"{_SUMMARY}\n\n{escaped(event.summary)}")
                self.preamble.append(self._summary)

    def _message(self, seq: int, event: events.UserMessage) -> ConversationEntry:
        focus = None if event.by_model else summary_wanted(event.text)
        text = escaped(event.text if focus is None else focus)
        said = Message("user", text, images=self._numbered(event.images))
        if focus is None:
            return ConversationEntry(seq, said, [said])
        request = replace(said, text=f"{_SUMMARISE} {text}".strip())
        return ConversationEntry(seq, request, [said] if focus else [])

    def _expand(self, entry: ConversationEntry, event: events.Expanded) -> None:
        """A command's words stay as the user's own do. What was mentioned can be read again."""
        said = Message("user", _WITHHELD) if event.withheld else entry.message
        said = replace(said, text=f"{escaped(event.before)}\n\n{said.text}".strip())
        entry.kept = [said] if event.before or event.withheld else entry.kept
        text = f"{said.text}\n\n{escaped(event.after)}".strip()
        entry.message = replace(said, text=text, images=said.images + self._numbered(event.images))
        entry.own_size = size_of(entry.message)

    def _add_result(self, seq: int, event: events.ToolFinished) -> None:
        """In the order of the calls, whatever order the results came in."""
        assert self._turn
        calls = self._turn.message.calls
        text = escaped(event.text)
        call = next(call for call in calls if call.id == event.call)
        if text != event.text:
            text += ESCAPE_NOTE
        images = self._numbered(event.images)
        message = Message("tool", text, answers=call.id, images=images, is_error=not event.ok)
        ref = f"{identity('msg', self._task, self._turn.seq)}:{identity('blk', self._task, seq)}"
        self._turn.blocks.append(ResultBlock(ref, seq, call, event.text, message))
        self._turn.blocks.sort(key=lambda block: calls.index(block.call))

    def _numbered(self, images: tuple[Image, ...]) -> tuple[Image, ...]:
        self._images += len(images)
        numbers = enumerate(images, self._images - len(images) + 1)
        return tuple(replace(i, label=f"Image {n}, {escaped(i.label)}") for n, i in numbers)
