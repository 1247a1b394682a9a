"""Requests to the actor that holds the MCP servers."""

from msgspec import Struct

from lumi_actors.messages.request import Request, T

MAX_LISTED = 1000  # of each kind that a server offers


class McpOffer(Struct, frozen=True):
    """A tool, a resource, a resource template or a prompt."""

    name: str  # for a resource, its URI
    description: str
    schema: str = ""  # of a tool's arguments, as JSON
    arguments: dict[str, bool] = {}  # of a prompt, and whether each is required


class Catalog(Struct, frozen=True):
    instructions: str
    tools: list[McpOffer]
    resources: list[McpOffer]
    templates: list[McpOffer]
    prompts: list[McpOffer]


class Picture(Struct, frozen=True):
    data: bytes


class McpReply(Struct, frozen=True):
    parts: list[str | Picture]
    ok: bool = True


class ToMcp(Request[T], frozen=True):
    to = "mcp"
    wakes = True

    server: str
    lane: str


class Describe(ToMcp[Catalog], frozen=True):
    pass


class CallTool(ToMcp[McpReply], frozen=True):
    tool: str
    arguments: str  # a JSON object


class ReadResource(ToMcp[McpReply], frozen=True):
    uri: str


class GetPrompt(ToMcp[McpReply], frozen=True):
    prompt: str
    arguments: dict[str, str]
