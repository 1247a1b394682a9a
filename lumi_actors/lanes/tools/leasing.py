"""The tool with which a lane has something outside the files to itself for a while."""

import asyncio
import time
from typing import Annotated

from msgspec import Meta

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Claim, Lease, Release, TryAcquire

WAIT_SECONDS = 60
_POLL_SECONDS = 0.1
_LUMIS_OWN = ("task-completion:", "roadmap:")


class LeaseResourceTool(Tool, frozen=True):
    """Have a shared thing, such as a test database or a port, to yourself: no other lane or task
    can lease that name meanwhile. Waits up to a minute for it. Files need no lease."""

    name = "lease_resource"
    belongs_to = "memory"

    resource: Annotated[str, Meta(min_length=1, max_length=200)]
    seconds: Annotated[
        float,
        Meta(ge=0, le=3600),
        about("How long to hold it, from now. Default: 300. Give 0 to release it."),
    ] = 300

    @property
    def subject(self) -> str:
        return self.resource

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        name = self.resource.strip()
        if name in context.lane.resources:
            return ToolResult("This lane holds that for as long as it runs.")
        if not (name and name.isprintable()) or name.startswith(_LUMIS_OWN):
            raise Refused("That name cannot be leased.")
        lease, timer = context.leases.pop(name, ((), None))
        if timer:
            timer.cancel()
        if not self.seconds:
            await context.ask(Release(lease))
            return ToolResult("Released." if lease else "You did not hold that any more.")
        lease = lease or await _acquired(context, name)
        context.leases[name] = lease, asyncio.create_task(_lapse(context, name, self.seconds))
        return ToolResult(f"Yours for {self.seconds:g} s, with fencing token {lease[0].token}.")


async def _acquired(context: LaneContext, name: str) -> Lease:
    """Both the wait and the hold are bounded, so these leases cannot deadlock."""
    deadline = time.monotonic() + WAIT_SECONDS
    request = TryAcquire(context.lane.id, Claim(names=(name,)))
    lease = await context.ask(request)
    while not lease:
        if time.monotonic() > deadline:
            raise Refused("Someone else still holds that. Do other work, and ask again.")
        await asyncio.sleep(_POLL_SECONDS)
        lease = await context.ask(request)
    return lease


async def _lapse(context: LaneContext, name: str, seconds: float) -> None:
    await asyncio.sleep(seconds)
    await context.mailbox.tell(Release(context.leases.pop(name)[0]))
