"""A request in the Chat Completions protocol."""

from collections.abc import Iterable, Iterator, Sequence

from lumi_actors.messages.conversation import Image, Message, ToolSchema
from lumi_actors.providers import mistral
from lumi_actors.providers.endpoint import Endpoint
from lumi_actors.providers.history import Json, data_url
from lumi_actors.providers.provider import ReasoningRule

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request(
    endpoint: Endpoint, system: str, messages: Iterable[Message], tools: Sequence[ToolSchema]
) -> Json:
    wire: list[Json] = [{"role": "system", "content": system}, *_items(messages)]
    for item in wire:
        if item["role"] == "assistant":
            _fill_in(item, endpoint.reasoning)
    if mistral.serves(endpoint):
        wire = list(mistral.conformed(wire))
    if any(part in endpoint.model for part in endpoint.provider.cache_tagged):
        for item in [wire[0], *[item for item in wire[1:] if item["role"] != "assistant"][-2:]]:
            _tag(item)
    body: Json = {"stream_options": {"include_usage": True}}
    if endpoint.output_cap:
        body[endpoint.provider.output_cap_field] = endpoint.output_cap
    sort = endpoint.server.settings.sort
    if sort:
        body["provider"] = {"sort": sort}
    if tools:
        body["tools"] = [{"type": "function", "function": _tool(tool, endpoint)} for tool in tools]
    return body | {"messages": wire}


def _tool(tool: ToolSchema, endpoint: Endpoint) -> ToolSchema | Json:
    """Gemini may reject an object that has no properties."""
    if "gemini" in endpoint.model and not tool.parameters.get("properties"):
        return {"name": tool.name, "description": tool.description}
    return tool


def _items(messages: Iterable[Message]) -> Iterator[Json]:
    """A result cannot hold an image, so those of a reply's results follow the last of them."""
    images: list[Image] = []
    for message in messages:
        if message.role == "tool":
            images += message.images
        elif images:
            yield _shown(images)
            images = []
        yield _item(message)
    if images:
        yield _shown(images)


def _shown(images: Sequence[Image]) -> Json:
    labels = ", ".join(image.label for image in images)
    return {"role": "user", "content": _parts(f"From the results above: {labels}", images)}


def _item(message: Message) -> Json:
    item: Json = {"role": message.role, "content": message.text, **message.echo}
    if message.answers:
        item["tool_call_id"] = message.answers
    if message.role == "user" and message.images:
        item["content"] = _parts(message.text, message.images)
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


def _fill_in(reply: Json, rule: ReasoningRule) -> None:
    """For a reply that came with no reasoning, or from another model."""
    if rule == "required" and not reply.get("reasoning_content"):
        reply["reasoning_content"] = reply.get("reasoning") or " "
    if rule == "signed" and "tool_calls" in reply:
        reply["tool_calls"][0].setdefault("extra_content", _UNSIGNED)


def _parts(text: str, images: Sequence[Image]) -> list[Json]:
    pictures = ({"type": "image_url", "image_url": {"url": data_url(image)}} for image in images)
    return [{"type": "text", "text": text}, *pictures]


def _tag(item: Json) -> None:
    if isinstance(item["content"], str):
        item["content"] = _parts(item["content"], ())
    item["content"][0]["cache_control"] = {"type": "ephemeral"}
