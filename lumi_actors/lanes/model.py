"""Getting one whole reply from a lane's model, through rate limits and broken streams."""

import asyncio
import time
from collections.abc import Sequence

from msgspec.structs import replace

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.prompts import system_prompt
from lumi_actors.messages.context import Project
from lumi_actors.messages.conversation import Reply, ToolSchema
from lumi_actors.messages.coordinator import AwaitTurn, Pause, Shun
from lumi_actors.messages.errors import Failed, Transient
from lumi_actors.messages.events import Notice
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import plain
from lumi_actors.providers.client import Client, Progress
from lumi_actors.providers.errors import ProviderError, backoff

MAX_REQUESTS = 3  # in a row; then the lane gives up its slot and lease, and is tried again
LONGEST_WAIT = 600  # seconds; past this it is better to stop, and be resumed
_STEP_SECONDS = 0.2
_MOST_BYTES_PER_TOKEN = 8  # twice what text and code really come to


class Model:
    def __init__(self, desk: Desk, tools: Sequence[ToolSchema]) -> None:
        self._desk, self._tools = desk, tools
        self._endpoint = desk.endpoint
        self._client = Client(self._endpoint, desk.options.stall_timeout)
        self._system = system_prompt(desk.session, desk.lane)
        self._shown_at, self._warned, self._is_unpriced = 0.0, False, False

    async def query(self) -> Reply:
        desk, failures = self._desk, 0
        if self._is_unpriced:
            raise Failed(f"{self._endpoint.name} did not say what a reply cost; give --price.")
        while True:
            messages, has_news = await asyncio.gather(
                desk.ask(Project(desk.lane.id)),
                desk.ask(AwaitTurn(desk.lane.id, self._endpoint.name)),
            )
            messages = await desk.ask(Project(desk.lane.id)) if has_news else messages
            body = self._client.encode(self._system, messages, self._tools)
            self._shown_at = time.monotonic()
            try:
                reply = await self._client.send(body, desk.history.call_ids, self._show)
            except ProviderError as error:
                failures += 1
                await self._wait_or_give_up(error, failures)
            else:
                await self._warn_if_cut(len(body), reply.usage.input_tokens)
                return self._priced(reply)

    def _priced(self, reply: Reply) -> Reply:
        usage, price = reply.usage, self._endpoint.price
        if usage.cost is None and price:
            return replace(reply, usage=replace(usage, cost=price.of(usage)))
        self._is_unpriced = usage.cost is None and bool(self._desk.options.max_cost)
        return reply

    async def _wait_or_give_up(self, error: ProviderError, failures: int) -> None:
        desk, name = self._desk, self._endpoint.name
        said = plain(f"{name}: {error}").rstrip(".") + "."
        if error.status == 401:
            said += f" {self._endpoint.remedy}"
            await desk.ask(Shun(name, said))
        if not error.transient:
            raise Failed(said)
        wait = backoff(failures) if error.wait is None else error.wait
        if wait > LONGEST_WAIT:
            raise Failed(f"{said} It asks for a wait of {wait:,.0f} s; resume after that.")
        if error.status == 429:
            await desk.ask(Pause(name, wait))
        if failures == MAX_REQUESTS:
            if error.wait:  # which the next attempt must respect too
                await desk.ask(Pause(name, wait))
            raise Transient(said)
        await desk.record(Notice(f"{said} Trying again in {wait:.1f} s.", desk.lane.id))
        await asyncio.sleep(wait)

    async def _warn_if_cut(self, sent_bytes: int, counted: int) -> None:
        if 0 < counted * _MOST_BYTES_PER_TOKEN < sent_bytes and not self._warned:
            self._warned = True
            text = (
                f"The server counted {counted:,} input tokens of about {sent_bytes // 4:,} sent."
                " It seems to be cutting the prompt; raise its context length."
            )
            await self._desk.record(Notice(text, self._desk.lane.id))

    async def _show(self, progress: Progress) -> None:
        if (now := time.monotonic()) - self._shown_at > _STEP_SECONDS:
            self._shown_at = now
            await self._desk.mailbox.tell(ShowStep(self._desk.lane.id, plain(progress.activity)))
