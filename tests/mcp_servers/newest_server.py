"""A server on the SDK that speaks only the protocol without a handshake."""

import json
import sys
from pathlib import Path


def turn_down_the_handshake():
    error = {"code": -32601, "message": "Method not found"}
    reply = {"jsonrpc": "2.0", "id": json.loads(input())["id"], "error": error}
    print(json.dumps(reply), flush=True)
    sys.stdin.read()


def serve():
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("newest")
    calls = []

    @server.tool()
    def count(context: Context) -> str:
        calls.append(context.request_context.protocol_version)
        return " ".join(calls)

    server.run()


# The SDK would accept the handshake, which LUMI tries on the first start only.
started = Path(sys.argv[1])
if started.exists():
    serve()
else:
    started.touch()
    turn_down_the_handshake()
