"""One streamed request in the Chat Completions protocol."""

import asyncio
import importlib
import json
import ssl
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

import httpx
import msgspec
from httpx_sse import EventSource

from lumi_actors.messages.conversation import Message, Reply, ToolSchema
from lumi_actors.messages.text import readable
from lumi_actors.providers.assembly import Assembly
from lumi_actors.providers.catalog import Endpoint
from lumi_actors.providers.errors import ProviderError, broken, reported

MAX_REPLY_CHARACTERS = 256_000_000  # of the stream, which wraps each token in a few hundred
_ERROR_BYTES = 100_000
_KEEP_ALIVE_FACTOR = 10  # keep-alives and empty chunks stretch the wait, but not for ever


@cache
def _tls(scheme: str) -> ssl.SSLContext:
    # Loading certificates is slow, and plain HTTP needs none.
    return (
        httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )


def warm_up(endpoints: Sequence[Endpoint]) -> None:
    """Does before the fork what each lane would otherwise do for itself."""
    for module in ("httpcore", "anyio._backends._asyncio"):
        importlib.import_module(module)
    for endpoint in endpoints:
        _tls(endpoint.url.scheme)


class ChatClient:
    def __init__(self, endpoint: Endpoint, patience: float) -> None:
        self._endpoint, self._patience = endpoint, patience
        headers = {"Content-Type": "application/json", "Accept": "text/event-stream"}
        headers |= {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._http = httpx.AsyncClient(
            headers=headers | endpoint.provider.headers, verify=_tls(endpoint.url.scheme)
        )

    def encode(
        self, system: str, messages: Sequence[Message], tools: Sequence[ToolSchema]
    ) -> bytes:
        wire = [{"role": "system", "content": system}, *map(_on_the_wire, messages)]
        if self._endpoint.model.startswith(self._endpoint.provider.cache_tagged):
            for item in [wire[0], *[item for item in wire[1:] if item["role"] != "assistant"][-2:]]:
                tag = {"cache_control": {"type": "ephemeral"}}
                item["content"] = [{"type": "text", "text": item["content"], **tag}]
        body = {
            "model": self._endpoint.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            "tools": [{"type": "function", "function": tool} for tool in tools],
            "messages": wire,
        }
        return msgspec.json.encode(body)

    async def send(
        self, body: bytes, used_ids: set[str], progress: Callable[[Assembly], Awaitable[None]]
    ) -> Reply:
        """The whole reply, or `ProviderError`: a part of one is never returned."""
        assembly = Assembly()
        try:
            await self._stream(body, assembly, progress)
        except (httpx.TimeoutException, TimeoutError):
            if not assembly.finish:
                waited = self._patience
                self._patience *= 2  # it may be a slow model rather than a dead connection
                raise broken(f"no reply for {waited:g} s") from None
        except httpx.HTTPError as error:
            if not assembly.finish:  # else only the usage figures are lost
                raise broken(f"the connection failed: {error or type(error).__name__}") from None
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            raise broken(f"the stream is malformed: {error}") from None
        return assembly.reply(used_ids, len(body))

    async def _stream(
        self, body: bytes, assembly: Assembly, progress: Callable[[Assembly], Awaitable[None]]
    ) -> None:
        url, longest = self._endpoint.url, self._patience * _KEEP_ALIVE_FACTOR
        async with (
            asyncio.timeout(longest) as deadline,
            self._http.stream("POST", url, content=body, timeout=self._patience) as response,
        ):
            kind = response.headers.get("content-type", "")
            if response.status_code != 200 or "text/event-stream" not in kind:
                raise await _refusal(response)
            size = 0
            async for event in EventSource(response).aiter_sse():
                if (size := size + len(event.data)) > MAX_REPLY_CHARACTERS:
                    raise ProviderError("the reply does not end", transient=False)
                if event.data.strip() == "[DONE]":
                    # Read on to the body's end, which keeps the connection, but do not wait for it.
                    deadline.reschedule(asyncio.get_running_loop().time() + 0.1)
                elif event.data.strip() and event.event in ("message", "error"):
                    chunk = json.loads(event.data)
                    is_bare_error = event.event == "error" and "error" not in chunk
                    if assembly.add({"error": chunk} if is_bare_error else chunk):
                        deadline.reschedule(asyncio.get_running_loop().time() + longest)
                        await progress(assembly)


def _on_the_wire(message: Message) -> dict[str, Any]:
    item: dict[str, Any] = {"role": message.role, "content": message.text, **message.echo}
    if message.answers:
        item["tool_call_id"] = message.answers
    if message.calls:
        item["content"] = message.text or None
        item["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
                **call.echo,
            }
            for call in message.calls
        ]
    return item


async def _refusal(response: httpx.Response) -> ProviderError:
    data = b""
    async for chunk in response.aiter_bytes():
        if len(data := data + chunk) > _ERROR_BYTES:
            break
    try:
        body = json.loads(data)
    except ValueError:
        body = readable(data) or response.reason_phrase
    error = body.get("error") if isinstance(body, dict) else None
    if response.status_code != 200:
        return reported(error or body, response.status_code, response.headers)
    if error:
        return reported(error, None, response.headers)
    return ProviderError("it did not answer with an event stream; check the URL", transient=False)
