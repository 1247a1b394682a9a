"""From the SDK's types to ours. No I/O happens here."""

import base64
import json
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types

from lumi_actors.messages.mcp import McpOffer, McpReply, Picture
from lumi_actors.substrate.fs.images import MAX_IMAGE_BYTES, image_kind

Json = dict[str, Any]
Listed = types.Tool | types.Resource | types.ResourceTemplate | types.Prompt


async def mend_schemas(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """The SDK rejects a whole list of tools for one schema that it does not expect."""
    result = await send(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    named = [t for t in result["tools"] if isinstance(t, dict) and isinstance(t.get("name"), str)]
    return result | {"tools": list(map(_mended, named))}


def _mended(tool: Json) -> Json:
    given = tool.get("inputSchema")
    schema = (given if isinstance(given, dict) else {}) | {"type": "object"}
    for key, kind in (("properties", dict), ("required", list)):
        if not isinstance(schema.get(key), kind):
            schema.pop(key, None)
    description = str(tool.get("description") or "")
    return {"name": tool["name"], "description": description, "inputSchema": schema}


def offer(item: Listed) -> McpOffer:
    description = (item.description or "").strip()
    match item:
        case types.Tool():
            schema = {key: value for key, value in item.input_schema.items() if key != "$schema"}
            return McpOffer(item.name, description, _compact(schema))
        case types.Resource():
            return McpOffer(item.uri, description or item.name)
        case types.ResourceTemplate():
            return McpOffer(item.uri_template, description or item.name)
        case types.Prompt():
            arguments = {each.name: bool(each.required) for each in item.arguments or ()}
            return McpOffer(item.name, description, arguments=arguments)


def of_tool(result: types.CallToolResult) -> McpReply:
    parts = list(map(_block, result.content))
    texts = [part for part in parts if isinstance(part, str)]
    # Most servers repeat their structured content as text.
    data = result.structured_content
    if data is not None and not any(_is(t, data) for t in texts):
        parts.append(_compact(data))
    return McpReply(parts, not result.is_error)


def of_resource(result: types.ReadResourceResult) -> McpReply:
    return McpReply(list(map(_resource, result.contents)))


def of_prompt(result: types.GetPromptResult) -> McpReply:
    return McpReply([_block(message.content) for message in result.messages])


def _block(block: types.ContentBlock) -> str | Picture:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _binary(block.data, block.mime_type)
        case types.ResourceLink():
            return f"[Resource {block.uri}: {block.description or block.name}]"
        case types.EmbeddedResource():
            held = _resource(block.resource)
            return f"[Resource {block.resource.uri}]\n{held}" if isinstance(held, str) else held


def _resource(held: types.TextResourceContents | types.BlobResourceContents) -> str | Picture:
    if isinstance(held, types.TextResourceContents):
        return held.text
    return _binary(held.blob, held.mime_type or "binary data")


def _binary(encoded: str, kind: str) -> str | Picture:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return f"[{kind} that is not valid Base64]"
    if image_kind(data) and len(data) <= MAX_IMAGE_BYTES:
        return Picture(data)
    if kind.startswith(("text/", "application/json")):
        return data.decode(errors="replace")
    return f"[{len(data):,} bytes of {kind}, which cannot be shown]"


def _is(part: str, data: object) -> bool:
    try:
        return data in ({"result": part}, {"content": part}) or bool(json.loads(part) == data)
    except (ValueError, RecursionError):
        return False


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
