"""Getting one whole reply from a lane's model, through limits, overflows and broken streams."""

import time
from secrets import token_hex

from msgspec import json
from msgspec.structs import replace

from lumi_actors.lanes import hooks
from lumi_actors.lanes.image_fitting import ImageFitter
from lumi_actors.lanes.intake import take_in
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.prompts import system_prompt
from lumi_actors.lanes.retrying import Retries
from lumi_actors.lanes.tools.catalog import offered
from lumi_actors.messages.context import NextTurn, ProjectConversation, ProjectedConversation
from lumi_actors.messages.conversation import Reply, Usage
from lumi_actors.messages.errors import ProviderFault
from lumi_actors.messages.events import Dropped, ModelReplied, Notice
from lumi_actors.messages.frontend import ShowStep, ShowWords
from lumi_actors.messages.text import plain, redact
from lumi_actors.messages.wording import NO_PRICE
from lumi_actors.providers.client import ModelClient
from lumi_actors.providers.cutting import LEAST_WINDOW, CutDetector
from lumi_actors.providers.errors import ProviderError, overflowed
from lumi_actors.providers.receiving import Progress
from lumi_actors.runtime.http_clients import TransportMaker

_STEP_SECONDS = 0.2


class ModelCaller:
    def __init__(self, context: LaneContext, transport_for: TransportMaker) -> None:
        self._context = context
        self._endpoint = context.endpoint
        self._client = ModelClient(self._endpoint, context.options.stall_timeout, transport_for)
        self._system = redact(system_prompt(context.spec, context.lane), context.spec.secrets)
        self._images = ImageFitter(context)
        self._cuts = CutDetector()
        self._shown_at = 0.0
        self._warned = False
        self._is_unpriced = False
        self._families: set[str] | None = None  # that `_tools` and `_overhead` were made for

    async def close(self) -> None:
        await self._client.close()

    async def query(self) -> ModelReplied:
        context = self._context
        if self._is_unpriced:
            raise ProviderFault(f"{self._endpoint.name} did not say {NO_PRICE.given()}.")
        await self._take_in()
        self._images.begin_turn()
        retries = Retries(context)
        was_too_long = False
        while True:
            projected = await self._conversation(was_too_long)
            try:
                reply = await self._ask(projected)
            except ProviderError as error:
                was_too_long = await self._recover(error, projected, retries)
            else:
                usage = self._endpoint.priced(reply.usage)
                self._is_unpriced = usage.cost is None and bool(context.options.max_cost)
                return ModelReplied(context.lane.id, self._reply, replace(reply, usage=usage))

    async def _ask(self, projected: ProjectedConversation) -> Reply:
        system = f"{self._system}\n\n{projected.policy}".strip()
        messages = await self._images.fitted(projected.messages)
        body = self._client.encode(system, messages, self._tools)
        self._shown_at = time.monotonic()
        self._reply = token_hex(6)
        reply = await self._client.send(body, self._context.history.call_ids, self._show)
        if self._cuts.is_cut(system, messages, reply.usage):
            await self._refuse_cut_prompt(projected.size, reply.usage)
        return reply

    async def _recover(
        self, error: ProviderError, projected: ProjectedConversation, retries: Retries
    ) -> bool:
        """Readies the next request. Returns whether its conversation must be shorter."""
        context = self._context
        if error.spent:
            await context.record(Dropped(context.lane.id, self._endpoint.priced(error.spent)))
        change = self._client.adapt_to(error)
        if not change and any(message.images for message in projected.messages):
            change = self._images.adjust(error)
        if change:
            await retries.after_change(error, change)
            return False
        if error.is_overflow:
            await retries.after_overflow(error, projected.tokens)
            return True
        await retries.after_failure(error)
        return False

    async def _take_in(self) -> None:
        context = self._context
        await take_in(context)
        if self._families != context.history.families:
            self._families = set(context.history.families)
            self._tools = offered(context)
            self._overhead = len(json.encode([self._system, self._tools]))

    async def _conversation(self, was_too_long: bool) -> ProjectedConversation:
        context = self._context
        projected = await self._next_turn(self._wanted(was_too_long))
        if projected is None:
            await self._take_in()
            projected = await context.ask(self._wanted(was_too_long))
        if projected.due:
            await hooks.before_compaction(context, projected.due, projected.messages)
            projected = await context.ask(replace(self._wanted(was_too_long), may_compact=True))
        context.room = context.room if was_too_long else projected.page
        return projected

    async def _next_turn(self, wanted: ProjectConversation) -> ProjectedConversation | None:
        """None if the user has written, which the lane must take in first."""
        context = self._context
        has_own_files = context.lane.writes and not context.lane.is_root
        request = NextTurn(
            events=context.take_notes(),
            endpoint=self._endpoint.name,
            wants_news=has_own_files and context.history.may_have_changed_files,
            wanted=wanted,
        )
        turn = await context.ask(request)
        for message in turn.messages:
            context.history.add(message)
        return turn.conversation

    def _wanted(self, was_too_long: bool) -> ProjectConversation:
        context = self._context
        return ProjectConversation(
            lane=context.lane.id,
            window=context.window,
            overhead=self._overhead,
            takes_images=self._images.with_images,
            overflowed=was_too_long,
            may_compact=not context.custom.has_hook("PreCompact"),
        )

    async def _refuse_cut_prompt(self, size: int, usage: Usage) -> None:
        """The hosted providers reject a long prompt, so from them a low count is a miscount."""
        counted = usage.input_tokens
        said = f"counted {counted:,} input tokens of about {size // 4:,} sent"
        if counted >= LEAST_WINDOW and not self._endpoint.provider.is_hosted:
            error = overflowed(f"it {said}, so it is cutting the prompt", window=counted)
            error.spent = usage
            raise error
        if not self._warned:
            self._warned = True
            warning = f"The server {said}. If it is cutting the prompt, raise its context length."
            await self._context.record(Notice(warning, self._context.lane.id))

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
