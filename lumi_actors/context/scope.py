"""One run of one lane: from its journal to its next request."""

import contextlib
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from lumi_actors.context.compactor import Compactor, HeldBack
from lumi_actors.context.conversation import LaneConversation, size_of
from lumi_actors.context.markers import POLICY
from lumi_actors.context.tiers import EMERGENCY, tier_at
from lumi_actors.messages.context import ProjectConversation, ProjectedConversation
from lumi_actors.messages.conversation import Image, Message
from lumi_actors.messages.events import Compacted, Event, ModelReplied, Notice
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.wording import LARGER_WINDOW
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.journal import Rows
from lumi_actors.substrate.fs.images import MAX_IMAGES

ALLOWANCE = 0.8  # of the window; the rest is for the reply
USUAL_BYTES_PER_TOKEN = 4
MOST_BYTES_PER_TOKEN = 5
LEAST_ROOM = 0.15  # of the window, for the work
PAGE = 0.6  # of that room, for one result
AFTER_OVERFLOW = 0.75  # of the conversation that did not fit
CROWDED = 0.8  # of the allowance
IMAGE_BYTES = 6400  # the text that costs as many tokens as a large image


class Projection(NamedTuple):
    conversation: ProjectedConversation
    events: list[Event]  # what was done to it, for the journal


class ContextScope:
    def __init__(
        self, spec: RunSpec, compactions: Compactions, first: ProjectConversation, rows: Rows
    ) -> None:
        """`rows` begin where the lane last started over."""
        lane = first.lane
        self._spec = spec
        self._lane = lane
        self.read_to = 0
        execution = f"{quote(lane, safe='')}.{rows[0][0]}"
        name = f"task:{spec.task}" if lane == ROOT else f"subagent:{spec.task}:{execution}"
        self._conversation = LaneConversation(spec.task)
        self._compactor = Compactor(compactions, spec.task, name, self._conversation)
        self._bytes_per_token: float = USUAL_BYTES_PER_TOKEN
        self._sent = 0
        self._warnings = set[str]()
        self._images = spec.places.images(spec.task)
        self.add(rows)
        self._compactor.restore({seq for seq, _ in rows}, first.window)

    def add(self, rows: Rows) -> None:
        for seq, event in rows:
            self._conversation.add(seq, event)
            self.read_to = seq
            self._compactor.basis = seq
            if isinstance(event, ModelReplied) and self._sent and event.reply.usage.input_tokens:
                measured = self._sent / event.reply.usage.input_tokens
                self._bytes_per_token = min(MOST_BYTES_PER_TOKEN, max(1, measured))

    def project(self, request: ProjectConversation) -> Projection:
        conversation = self._conversation
        overhead = request.overhead + len(POLICY) + self._image_bytes(request)
        kept = (said for entry in conversation.entries for said in entry.kept)
        fixed = overhead + conversation.preamble_size + sum(map(size_of, kept))
        before = conversation.size
        allowance = self._allowance(request, fixed)
        pressure = (overhead + before) / allowance
        entries = len(conversation.entries)
        is_due = self._spec.options.auto_condense or pressure >= 1
        news: list[Event] = []
        self._compactor.may_compact = request.may_compact
        tier = EMERGENCY if request.overflowed else tier_at(pressure)
        if is_due and tier:
            try:
                self._compactor.fit(allowance, overhead, tier, self._lane != ROOT)
            except HeldBack as kind:
                unfitted = ProjectedConversation(
                    messages=list(conversation.messages()),
                    policy="",
                    size=0,
                    tokens=0,
                    page=0,
                    due=str(kind),
                )
                return Projection(unfitted, [])
            if conversation.size != before:
                was = self._tokens(overhead + before)
                now = self._tokens(overhead + conversation.size)
                news.append(
                    Compacted(self._lane, tier.name, was, now, entries - len(conversation.entries))
                )
        trouble = self._compactor.trouble
        if trouble:
            news += self._once(f"Old results cannot be stored, and so are sent whole: {trouble}")
        if fixed > allowance * CROWDED and not request.overflowed:
            news += self._once(_crowded())
        has_markers = any(block.level for entry in conversation.entries for block in entry.blocks)
        policy = POLICY if has_markers else ""
        self._sent = overhead - len(POLICY) + len(policy) + conversation.size
        fresh = self._fresh(request)
        can_see = request.takes_images
        messages = [
            self._with_images(m, fresh, can_see) if m.images else m for m in conversation.messages()
        ]
        page = int((allowance - fixed) * PAGE)
        tokens = self._tokens(self._sent)
        projected = ProjectedConversation(
            messages=messages, policy=policy, size=self._sent, tokens=tokens, page=page
        )
        return Projection(projected, news)

    def _allowance(self, request: ProjectConversation, fixed: int) -> float:
        """In bytes, at the rate of the last reported usage. `fixed` is what can never go."""
        window = request.window * self._bytes_per_token
        allowance = max(window * ALLOWANCE, fixed + window * LEAST_ROOM)
        if request.overflowed:
            return min(allowance, fixed + AFTER_OVERFLOW * max(0, self._sent - fixed))
        return allowance

    def _once(self, warning: str) -> list[Event]:
        if warning in self._warnings:
            return []
        self._warnings.add(warning)
        return [Notice(warning, self._lane)]

    def _tokens(self, size: int) -> int:
        return round(size / self._bytes_per_token)

    def _fresh(self, request: ProjectConversation) -> list[Image]:
        """Those that have come since the model last spoke."""
        images = [image for message in self._conversation.unseen() for image in message.images]
        return images[:MAX_IMAGES] if request.takes_images else []

    def _image_bytes(self, request: ProjectConversation) -> int:
        return IMAGE_BYTES * len(self._fresh(request))

    def _with_images(self, message: Message, fresh: list[Image], can_see: bool) -> Message:
        """An image is sent once. After that a line of text stands in its place."""
        text = message.text
        shown = []
        for image in message.images:
            with contextlib.suppress(OSError):  # the anchor will do
                if image in fresh:
                    shown.append(replace(image, data=(self._images / image.file).read_bytes()))
                    text += f"\n[{image.label}]"
                    continue
            way = f"recall_evidence shows it, with ref {image.file}"
            text += f"\n[{image.label}: {way if can_see else 'you cannot see it'}.]"
        return replace(message, text=text, images=tuple(shown))


def _crowded() -> str:
    return (
        "Your messages and the tools fill most of the window, so the model sees little of its own"
        f" work. Use {LARGER_WINDOW.given()}, or start a new task."
    )
