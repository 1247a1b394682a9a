"""Getting one whole reply from a lane's model, through rate limits and broken streams."""

import asyncio
import time
from collections.abc import Sequence

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.prompts import system_prompt
from lumi_actors.messages.context import Project
from lumi_actors.messages.conversation import Reply, ToolSchema
from lumi_actors.messages.coordinator import AwaitTurn, Pause, Shun
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Notice
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import plain
from lumi_actors.providers.assembly import Assembly
from lumi_actors.providers.catalog import endpoint
from lumi_actors.providers.chat import ChatClient
from lumi_actors.providers.errors import ProviderError, backoff

MAX_ATTEMPTS = 6
LONGEST_WAIT = 600  # seconds; past this it is better to stop, and be resumed
_STEP_SECONDS = 0.2
_MOST_BYTES_PER_TOKEN = 8  # twice what text and code really come to


class Model:
    def __init__(self, desk: Desk, tools: Sequence[ToolSchema]) -> None:
        self._desk, self._tools = desk, tools
        self._endpoint = endpoint(desk.options, desk.lane, desk.session.places.home)
        self._client = ChatClient(self._endpoint, desk.options.stall_timeout)
        self._system = system_prompt(desk.session, desk.lane)
        self._shown_at, self._warned = 0.0, False

    async def query(self) -> Reply:
        desk, failures = self._desk, 0
        while True:
            messages, _ = await asyncio.gather(
                desk.ask(Project(desk.lane.id)),
                desk.ask(AwaitTurn(desk.lane.id, self._endpoint.name)),
            )
            body = self._client.encode(self._system, messages, self._tools)
            self._shown_at = time.monotonic()
            try:
                reply = await self._client.send(body, desk.history.call_ids, self._show)
            except ProviderError as error:
                failures += 1
                await self._wait_or_give_up(error, failures)
            else:
                await self._warn_if_cut(len(body), reply.usage.input_tokens)
                return reply

    async def _wait_or_give_up(self, error: ProviderError, failures: int) -> None:
        desk, name = self._desk, self._endpoint.name
        said = plain(f"{name}: {error}").rstrip(".") + "."
        if error.status == 401:
            said += f" Check {self._endpoint.provider.key_variable}."
            await desk.ask(Shun(name, said))
        if not error.transient:
            raise Failed(said)
        if failures == MAX_ATTEMPTS:
            raise Failed(f"{said} Gave up after {failures} attempts; resume to try again.")
        wait = backoff(failures) if error.wait is None else error.wait
        if wait > LONGEST_WAIT:
            raise Failed(f"{said} It asks for a wait of {wait:,.0f} s; resume after that.")
        if error.status == 429:
            await desk.ask(Pause(name, wait))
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

    async def _show(self, assembly: Assembly) -> None:
        if (now := time.monotonic()) - self._shown_at > _STEP_SECONDS:
            self._shown_at = now
            await self._desk.mailbox.tell(ShowStep(self._desk.lane.id, plain(assembly.activity)))
