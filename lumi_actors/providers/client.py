"""What a lane uses to ask its model: one streamed request, in whichever protocol."""

import asyncio
import uuid
from collections.abc import Collection, Sequence

import httpx
import msgspec

from lumi_actors.messages.conversation import Message, Reply, ToolSchema
from lumi_actors.messages.text import redact
from lumi_actors.providers import anthropic
from lumi_actors.providers.authorizing import authorizer_for
from lumi_actors.providers.connection import ModelConnection
from lumi_actors.providers.endpoint import Endpoint
from lumi_actors.providers.errors import ProviderError, broken
from lumi_actors.providers.habits import adapted
from lumi_actors.providers.history import fitted
from lumi_actors.providers.keys import secrets
from lumi_actors.providers.receiving import Receiver, Watcher
from lumi_actors.providers.wires import WIRES, url_of
from lumi_actors.runtime.http_clients import TransportMaker, async_transport

_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)


class ModelClient:
    def __init__(
        self, endpoint: Endpoint, patience: float, transport_for: TransportMaker = async_transport
    ) -> None:
        provider = endpoint.provider
        self._endpoint = endpoint
        self._wire = WIRES[endpoint.wire]
        self._authorizer = authorizer_for(endpoint.server)
        headers = {"Content-Type": "application/json", "Accept": self._wire.framing.media_type}
        headers |= endpoint.server.headers
        betas = anthropic.betas(endpoint.model)
        if betas and self._wire.has_beta_header:
            headers["anthropic-beta"] = ",".join(betas)
        if provider.id == "openai-codex":
            headers["session_id"] = str(uuid.uuid4())
        self._connection = ModelConnection(url_of(endpoint), headers, transport_for)
        self._receiver = Receiver(
            self._connection, self._wire.framing, patience, endpoint.buffers_calls
        )

    async def close(self) -> None:
        await self._connection.close()

    def encode(
        self, system: str, messages: Sequence[Message], tools: Sequence[ToolSchema]
    ) -> bytes:
        endpoint = self._endpoint
        provider = endpoint.provider
        body = {"model": endpoint.model_on_the_wire, "stream": True, **provider.fields}
        if endpoint.thinking and provider.thinking and endpoint.wire == provider.wire:
            body |= provider.thinking(endpoint.thinking, endpoint.model)
        body |= self._wire.request(endpoint, system, fitted(messages, endpoint), tools)
        for name in (*self._wire.omits, *provider.omits, *endpoint.rejected_fields):
            body.pop(name, None)
        return msgspec.json.encode(body)

    def adapt_to(self, error: ProviderError) -> str | None:
        """Says what later requests do differently, if the error shows a habit of the server's."""
        adaptation = adapted(self._endpoint, error)
        if adaptation is None:
            return None
        self._endpoint = adaptation.endpoint
        return adaptation.change

    async def send(self, body: bytes, used_ids: Collection[str], watcher: Watcher) -> Reply:
        """The whole reply, or `ProviderError`: a part of one is never returned."""
        try:
            try:
                return await self._ask(body, used_ids, watcher)
            except ProviderError as error:
                if error.spent or not (self._authorizer and self._authorizer.renew_after(error)):
                    raise
            return await self._ask(body, used_ids, watcher)
        except ProviderError as error:
            server = self._endpoint.server
            sent = self._authorizer.secrets if self._authorizer else []
            text = redact(str(error), secrets(server.home, server.key or "", *sent))
            hint = self._endpoint.provider.hints.get(error.status or 0)
            error.args = (f"{text.rstrip('.')}; {hint}" if hint else text,)
            raise

    async def _ask(self, body: bytes, used_ids: Collection[str], watcher: Watcher) -> Reply:
        request = await self._request(body)
        assembly = self._wire.assembly()
        try:
            await self._receiver.receive(request, assembly, watcher)
            return assembly.reply(used_ids, body, self._endpoint.origin)
        except ProviderError as error:
            failure = error
        except _MALFORMED as error:
            failure = broken(f"the stream is malformed: {error}")
        failure.is_overflow = failure.is_overflow and not assembly.written
        failure.spent = assembly.spent(body)
        raise failure

    async def _request(self, body: bytes) -> httpx.Request:
        request = self._connection.request(body)
        if self._authorizer:
            await asyncio.to_thread(self._authorizer.authorize, request)
        return request
