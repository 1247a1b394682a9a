"""Getting one whole reply from a lane's model, through limits, overflows and broken streams."""

import asyncio
import time
from secrets import token_hex

from msgspec import json
from msgspec.structs import replace

from lumi_actors.lanes import hooks
from lumi_actors.lanes.intake import take_in
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.prompts import system_prompt
from lumi_actors.lanes.tools.catalog import offered
from lumi_actors.messages.context import ProjectConversation, ProjectedConversation
from lumi_actors.messages.conversation import Usage
from lumi_actors.messages.coordinator import AwaitTurn, Pause, RejectEndpoint
from lumi_actors.messages.errors import Failed, Transient
from lumi_actors.messages.events import Dropped, ModelReplied, Notice
from lumi_actors.messages.frontend import ShowStep, ShowWords
from lumi_actors.messages.text import plain, redact
from lumi_actors.messages.wording import NO_PRICE
from lumi_actors.providers.client import ModelClient, Progress
from lumi_actors.providers.errors import ProviderError, backoff

MAX_REQUESTS = 3  # in a row; then the lane gives up its slot and lease, and is tried again
MAX_OVERFLOWS = 3  # in a row
LEAST_WINDOW = 8000  # that is guessed from an overflow
LONGEST_WAIT = 600  # seconds; past this it is better to stop, and be resumed
_STEP_SECONDS = 0.2
_TOO_LARGE = 413
_MOST_BYTES_PER_TOKEN = 8  # twice what text and code really come to


def _may_be_for_images(error: ProviderError) -> bool:
    """Servers have no regular way to say that they take none."""
    is_refusal = error.status in (400, 404, 415, 422) and not error.is_overflow
    return is_refusal or error.status == _TOO_LARGE or "image" in str(error).lower()


class ModelCaller:
    def __init__(self, context: LaneContext) -> None:
        self._context = context
        self._endpoint = context.endpoint
        self._client = ModelClient(self._endpoint, context.options.stall_timeout)
        self._system = redact(system_prompt(context.spec, context.lane), context.spec.secrets)
        self._shown_at = 0.0
        self._warned = False
        self._is_unpriced = False
        self._families: set[str] | None = None  # that `_tools` and `_overhead` were made for

    async def query(self) -> ModelReplied:
        context = self._context
        failures = 0
        overflows = 0
        overflowed = False
        with_images = context.takes_images
        if self._is_unpriced:
            raise Failed(f"{self._endpoint.name} did not say {NO_PRICE.given()}.")
        await self._take_in()
        while True:
            projected = await self._conversation(with_images, overflowed)
            system = f"{self._system}\n\n{projected.policy}".strip()
            body = self._client.encode(system, projected.messages, self._tools)
            self._shown_at = time.monotonic()
            self._reply = token_hex(6)
            try:
                reply = await self._client.send(body, context.history.call_ids, self._show)
            except ProviderError as error:
                is_images = any(m.images for m in projected.messages) and _may_be_for_images(error)
                overflowed = error.is_overflow and not is_images
                if is_images:
                    with_images = False
                    context.takes_images = error.status == _TOO_LARGE
                    await self._notice(f"{self._said(error)} Trying without the images.")
                elif overflowed:
                    overflows += 1
                    await self._narrow_or_give_up(error, overflows, projected.tokens)
                else:
                    failures += 1
                    await self._wait_or_give_up(error, failures)
            else:
                await self._warn_if_cut(projected.size, reply.usage.input_tokens)
                usage = self._priced(reply.usage)
                self._is_unpriced = usage.cost is None and bool(context.options.max_cost)
                return ModelReplied(context.lane.id, self._reply, replace(reply, usage=usage))

    async def _take_in(self) -> None:
        context = self._context
        await take_in(context)
        if self._families != context.history.families:
            self._families = set(context.history.families)
            self._tools = offered(context)
            self._overhead = len(json.encode([self._system, self._tools]))

    async def _conversation(self, with_images: bool, overflowed: bool) -> ProjectedConversation:
        context = self._context
        projected, messages = await asyncio.gather(
            self._projected(with_images, overflowed),
            context.ask(AwaitTurn(context.lane.id, self._endpoint.name)),
        )
        for message in messages:
            context.history.add(message)
        if messages:
            await self._take_in()
            projected = await self._projected(with_images, overflowed=False)
        context.room = context.room if overflowed else projected.page
        return projected

    async def _projected(self, with_images: bool, overflowed: bool) -> ProjectedConversation:
        context = self._context
        wanted = ProjectConversation(
            context.lane.id, context.window, self._overhead, with_images, overflowed
        )
        projected = await context.ask(
            replace(wanted, may_compact=not context.custom.has_hook("PreCompact"))
        )
        if projected.due:
            await hooks.before_compaction(context, projected.due, projected.messages)
            projected = await context.ask(wanted)
        await context.record(*projected.news)
        return projected

    def _priced(self, usage: Usage) -> Usage:
        price = self._endpoint.price
        return replace(usage, cost=price.of(usage)) if usage.cost is None and price else usage

    async def _narrow_or_give_up(self, error: ProviderError, overflows: int, sent: int) -> None:
        context = self._context
        if overflows > MAX_OVERFLOWS:
            raise Failed(
                f"{self._said(error)} The request does not fit, however it is shortened: your"
                " messages and the tools are always sent whole. Resume with a larger model."
            )
        is_explained = error.window and error.window < context.window
        guess = min(context.window, max(LEAST_WINDOW, int(sent * 0.9)))
        context.window = error.window if error.window and is_explained else guess
        await self._notice(f"The request was too long. Keeping to {context.window:,} tokens now.")

    async def _wait_or_give_up(self, error: ProviderError, failures: int) -> None:
        context = self._context
        name = self._endpoint.name
        said = self._said(error)
        wait = backoff(failures) if error.wait is None else error.wait
        if error.spent:
            await context.record(Dropped(context.lane.id, self._priced(error.spent)))
        if error.status == 401:
            said += f" {self._endpoint.remedy}"
            await context.ask(RejectEndpoint(name, said))
        if not error.transient:
            raise Failed(said)
        if wait > LONGEST_WAIT:
            raise Failed(f"{said} It asks for a wait of {wait:,.0f} s; resume after that.")
        if error.status == 429 or (error.wait and failures == MAX_REQUESTS):
            await context.ask(Pause(name, wait))
        if failures == MAX_REQUESTS:
            raise Transient(said)
        await self._notice(f"{said} Trying again in {wait:.1f} s.")
        await asyncio.sleep(wait)

    async def _warn_if_cut(self, sent: int, counted: int) -> None:
        if 0 < counted * _MOST_BYTES_PER_TOKEN < sent and not self._warned:
            self._warned = True
            await self._notice(
                f"The server counted {counted:,} input tokens of about {sent // 4:,} sent."
                " It seems to be cutting the prompt; raise its context length."
            )

    def _said(self, error: ProviderError) -> str:
        return plain(f"{self._endpoint.name}: {error}").rstrip(".") + "."

    async def _notice(self, text: str) -> None:
        await self._context.record(Notice(text, self._context.lane.id))

    async def _show(self, progress: Progress) -> None:
        is_watched = self._context.spec.front.streams and self._context.lane.is_root
        if is_watched:
            words = progress.take_words()
            if any(words):
                await self._context.mailbox.tell(ShowWords(self._reply, *words))
        now = time.monotonic()
        if now - self._shown_at > _STEP_SECONDS:
            self._shown_at = now
            await self._context.mailbox.tell(
                ShowStep(self._context.lane.id, plain(progress.activity))
            )
