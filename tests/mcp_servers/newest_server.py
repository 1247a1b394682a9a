"""A server on the SDK that speaks only the protocol without a handshake."""

import json
import os
import sys

NOTES = sys.argv[1]

# LUMI tries the handshake first, and starts the server again if that is turned down.
if not os.path.exists(NOTES):
    open(NOTES, "w").close()
    error = {"code": -32601, "message": "Method not found"}
    print(
        json.dumps({"jsonrpc": "2.0", "id": json.loads(input())["id"], "error": error}), flush=True
    )
    sys.exit(sys.stdin.read())

from mcp.server.mcpserver import Context, MCPServer

server, calls = MCPServer("newest"), []


@server.tool()
def count(context: Context) -> str:
    calls.append(context.request_context.protocol_version)
    return " ".join(calls)


server.run()
