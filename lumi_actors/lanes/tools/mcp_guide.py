"""The tool that tells a model how to give LUMI a new MCP server."""

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult

_GUIDE = """\
# Writing an MCP server for LUMI
Write one only if the user asks for a lasting new tool. For one job, a command will do.
1. Use the official SDK: `mcp` on PyPI, or `@modelcontextprotocol/sdk` on npm. Its API differs \
between versions, so read the installed one's README and examples before you write.
2. Serve over standard input and output. Print nothing else there; log to standard error.
3. Give each tool one job, typed arguments, and a description that says when to use it. Return \
short text, and report a failure as an error result that says what to do.
4. Keep no state between calls: the server starts on first use, and ends with each run.
5. Take credentials from environment variables, and never write one in a file.
6. Declare it in .dietcode/mcp.json, beside any servers that are there. It starts in the \
workspace's root, and a call has 60 s unless you set "timeout":
{"mcpServers": {"NAME": {"command": "python3", "args": ["tools/server.py"], \
"env": {"TOKEN": "${env:TOKEN}"}}}}
7. Test it with the SDK's own client. You cannot trust it for the user: tell them to run \
`lumi-swarm trust` and `lumi-swarm mcp test NAME`. It is offered from their next message on, and \
any change to it needs their trust again."""


class LoadMcpDocumentationTool(Tool, frozen=True):
    """Get a short guide to writing an MCP server and declaring it to LUMI."""

    name = "load_mcp_documentation"
    belongs_to = "web"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        return ToolResult(_GUIDE)
