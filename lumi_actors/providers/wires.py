"""Each protocol: where its requests go, what they hold, and how its replies are read."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

import httpx

from lumi_actors.messages.conversation import Message, ToolSchema
from lumi_actors.providers import anthropic, chat, ollama, responses
from lumi_actors.providers.anthropic_stream import MessagesAssembly
from lumi_actors.providers.assembly import Assembly
from lumi_actors.providers.chat_stream import ChatAssembly
from lumi_actors.providers.endpoint import Endpoint
from lumi_actors.providers.framing import AMAZON_FRAMES, JSON_LINES, SERVER_SENT, Framing
from lumi_actors.providers.history import Json
from lumi_actors.providers.ollama_stream import OllamaAssembly
from lumi_actors.providers.provider import WireName
from lumi_actors.providers.responses_stream import ResponsesAssembly


class Wire(NamedTuple):
    path: str  # from the base URL
    request: Callable[[Endpoint, str, Iterable[Message], Sequence[ToolSchema]], Json]
    assembly: Callable[[], Assembly]
    framing: Framing = SERVER_SENT
    omits: tuple[str, ...] = ()  # fields for which the path stands
    has_beta_header: bool = False


WIRES: dict[WireName, Wire] = {
    "chat": Wire("{prefix}chat/completions", chat.request, ChatAssembly),
    "responses": Wire("responses", responses.request, ResponsesAssembly),
    "messages": Wire("messages", anthropic.request, MessagesAssembly, has_beta_header=True),
    "ollama": Wire("../api/chat", ollama.request, OllamaAssembly, JSON_LINES),
    "bedrock": Wire(
        path="model/{model}/invoke-with-response-stream",
        request=anthropic.bedrock_request,
        assembly=MessagesAssembly,
        framing=AMAZON_FRAMES,
        omits=("model", "stream"),
    ),
    "vertex": Wire(
        path="publishers/anthropic/models/{model}:streamRawPredict",
        request=anthropic.vertex_request,
        assembly=MessagesAssembly,
        omits=("model",),
        has_beta_header=True,
    ),
}


def url_of(endpoint: Endpoint) -> httpx.URL:
    path = WIRES[endpoint.wire].path.format(
        prefix=endpoint.provider.chat_prefix, model=quote(endpoint.model, safe=":@")
    )
    return endpoint.server.at(path)
