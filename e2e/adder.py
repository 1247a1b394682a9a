"""An MCP server with one tool. It does without the SDK, which takes over a second to import."""

import json
import sys

TOOL = {"name": "add", "description": "Adds <b>two</b> numbers", "inputSchema": {"type": "object"}}


def reply(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "adder", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method == "tools/call":
        total = sum(params["arguments"].values())
        return {"result": {"content": [{"type": "text", "text": f"It is {total}."}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = reply(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
