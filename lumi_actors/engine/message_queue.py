"""Messages that wait for a later run. They are in the journal, so a crash loses none."""

import contextlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lumi_actors.engine import stored
from lumi_actors.messages.conversation import Image
from lumi_actors.messages.events import Event, MessageQueued
from lumi_actors.messages.orders import Order, Resume
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import redact
from lumi_actors.providers.keys import secrets
from lumi_actors.substrate.db.journal import Journal


class MessageQueue:
    """A run takes its messages out as it begins, in the transaction that delivers them."""

    def __init__(self, places: Places, task: str) -> None:
        self._places = places
        self._task = task
        self._own: set[str] = set()  # that this session has queued, and still means to send
        self.sending: set[str] = set()  # that a run is about to begin with, or has
        self.withdrawn: set[str] = set()  # known at once, and so before the journal has it

    def add(self, text: str, images: tuple[Image, ...]) -> MessageQueued:
        text = redact(text, secrets(self._places.home))
        message = MessageQueued(os.urandom(8).hex(), text, images)
        self._own.add(message.id)
        self.append(message)
        return message

    def waiting(self) -> list[MessageQueued]:
        with stored.journal_if_any(self._places) as journal:
            if not (journal and journal.task(self._task)):
                return []
            return journal.queued_messages(self._task)

    def holds_any(self) -> bool:
        """Of its own, the journal shows none until the task's first run has begun."""
        messages = {message.id for message in self.waiting()} | self._own
        return bool(messages - self.sending - self.withdrawn)

    def left_over(self) -> list[MessageQueued]:
        """From a session that ended before their turn came."""
        return [message for message in self.waiting() if message.id not in self._own]

    def disown(self, message: MessageQueued) -> None:
        """If no run has taken it, it goes with the next message."""
        self._own.discard(message.id)
        self.sending.discard(message.id)

    def append(self, event: Event) -> None:
        with (
            stored.prepare(self._places),
            contextlib.closing(Journal(self._places.database)) as journal,
        ):
            journal.append(self._task, [event])


class PlannedRun(NamedTuple):
    order: Order
    dequeued: tuple[str, ...] = ()  # the queued messages that the order carries


def planned_runs(
    order: Order, queued: MessageQueued | None, left_over: Sequence[MessageQueued], state: TaskState
) -> list[PlannedRun]:
    """No message overtakes those that were left over. `queued` is the order's own entry."""
    own = PlannedRun(order, (queued.id,) if queued else ())
    if not (left_over and isinstance(order, Resume)):
        return [own]
    one_by_one = [
        PlannedRun(Resume(message.text, message.images, was_queued=True), (message.id,))
        for message in left_over
    ]
    if order.message is None:
        is_finished = state.result and state.result.status == "completed"
        return one_by_one if is_finished else [own, *one_by_one]
    texts = [*(message.text for message in left_over), order.message]
    if any(text.startswith("/") for text in texts[1:]):  # which counts only at a message's start
        return [*one_by_one, own]
    # Together, since the new message may well take the old ones back.
    images = [image for message in left_over for image in message.images]
    joined = replace(order, message="\n\n".join(texts), images=(*images, *order.images))
    return [PlannedRun(joined, (*(message.id for message in left_over), *own.dequeued))]
