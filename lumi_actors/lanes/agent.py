"""The agent loop. The root agent and every lane run this."""

import contextlib

from lumi_actors.lanes.answers import why_no_answer
from lumi_actors.lanes.calls import run_calls
from lumi_actors.lanes.driver import LaneDriver
from lumi_actors.lanes.history import LaneHistory
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.model import ModelCaller
from lumi_actors.lanes.tools.conversation import complete
from lumi_actors.lanes.tools.recalling import before_condensing
from lumi_actors.messages.conversation import Reply
from lumi_actors.messages.coordinator import Attach, Record
from lumi_actors.messages.errors import Failed, Refused, Transient, Waiting
from lumi_actors.messages.events import (
    Concluded,
    Condensed,
    Event,
    LaneStatus,
    LaneUpdated,
    Reminder,
)
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import plain
from lumi_actors.providers.catalog import endpoint
from lumi_actors.runtime.actor import explained
from lumi_actors.runtime.http_clients import TransportMaker, async_transport
from lumi_actors.runtime.mailbox import Mailbox

MAX_REMINDERS = 3


async def run_lane(
    spec: RunSpec, mailbox: Mailbox, transport_for: TransportMaker = async_transport
) -> None:
    """Other lanes may share the event loop, so it never blocks, and closes what it opens."""
    name = mailbox.address.name
    lane, journal = await mailbox.ask(Attach(name))
    try:
        answer = await _driver(spec, mailbox, lane, journal, transport_for).work()
        ending = LaneUpdated(name, "completed", answer)
    except Waiting as reason:
        ending = LaneUpdated(name, "waiting", str(reason))
    except Exception as error:
        known = explained(error, spec)
        status: LaneStatus = "queued" if isinstance(known, Transient) else "failed"
        ending = LaneUpdated(name, status, plain(str(known)), known.cause)
    with contextlib.suppress(Failed):  # the coordinator reports a journal that cannot be written
        await mailbox.ask(Record((ending,)))


def _driver(
    spec: RunSpec, mailbox: Mailbox, lane: Lane, journal: list[Event], transport_for: TransportMaker
) -> LaneDriver:
    if lane.agent:
        from lumi_actors.lanes.outside.driver import OutsideAgentDriver  # the SDK is slow to import

        return OutsideAgentDriver(spec, mailbox, lane, journal)
    chosen = endpoint(spec.options, lane, spec.places.home)
    return ModelDriver(
        LaneContext(spec, mailbox, lane, LaneHistory(journal), chosen), transport_for
    )


class ModelDriver:
    """LUMI's own loop."""

    def __init__(self, context: LaneContext, transport_for: TransportMaker) -> None:
        self._context = context
        self._transport_for = transport_for

    async def work(self) -> str:
        model = ModelCaller(self._context, self._transport_for)
        try:
            return await self._until_answered(model)
        finally:
            for _, timer in self._context.leases.values():
                timer.cancel()
            await model.close()
            await self._context.record()

    async def _until_answered(self, model: ModelCaller) -> str:
        """Query, then act. After a restart it may begin by acting."""
        context = self._context
        history = context.history
        while history.answer is None:
            if history.reply is None:
                context.note(await model.query())
            elif history.reply.message.calls:
                await run_calls(context)
            else:
                await take_as_answer(context, history.reply)
        return history.answer


async def take_as_answer(context: LaneContext, reply: Reply) -> None:
    """A reply with no call passes the same gates as `attempt_completion`."""
    lane = context.lane.id
    text = reply.message.text.strip()
    reminder = why_no_answer(reply)
    if reminder:
        await context.record(Reminder(lane, reminder, is_malformed=True))
        if context.history.reminders > MAX_REMINDERS:
            raise Failed("The model keeps replying with neither a tool call nor an answer.")
        return
    if context.history.owes_summary and not context.history.has_unread_message:
        await before_condensing(context)
        earlier = context.history.answer_before_summary
        conclusion = [Concluded(lane, earlier)] if earlier else []
        await context.record(Condensed(lane, text), *conclusion)
        return
    try:
        await complete(context, context.key(), text)
    except Refused as refusal:
        await context.record(Reminder(lane, str(refusal), is_malformed=False))
    else:
        await context.record(Concluded(lane, text))
