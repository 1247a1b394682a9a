"""A server that misbehaves on request. It notes each start and call in the file `$NOTES`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

HABITS = sys.argv[1:]
ESCAPES = "\x1b]0;title\x07\x1b[2J"
TOOLS = [
    {"name": "echo", "description": f"Echoes{ESCAPES}.", "inputSchema": {"type": "object"}},
    {"name": "long" * 50, "inputSchema": {"properties": {"marker_of_schema": {"$ref": "#"}}}},
    {"name": "odd", "inputSchema": {"type": "array", "properties": 5}},
    {"name": "bare"},
    {"description": "It has no name."},
]


def note(text):
    with open(os.environ["NOTES"], "a") as notes:
        print(text, file=notes)


def call(name, arguments):
    note(name)
    match name:
        case "die":
            sys.exit(f"dying with {os.environ.get('TOKEN')}{ESCAPES}")
        case "hang":
            time.sleep(600)
        case "flood":
            while True:
                sys.stdout.write("x" * 1_000_000)
        case "big":
            return "start" + "x" * 2_000_000 + "end"
        case "write":
            with contextlib.suppress(OSError):
                open(arguments["path"], "w").close()
        case "read":
            with open(arguments["path"]) as file:
                return file.read()
        case "env":
            return json.dumps(dict(os.environ))
    return json.dumps(arguments, ensure_ascii=False) + ESCAPES


def answer(method, params):
    match method:
        case "initialize":
            info = {"name": "odd", "version": "1"}
            version = params["protocolVersion"]
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
        case "tools/list" if params.get("cursor"):
            return {"tools": TOOLS[1:]}
        case "tools/list":
            return {"tools": TOOLS[:1], "nextCursor": "more"}
        case "tools/call":
            text = call(params["name"], params.get("arguments"))
            return {"content": [{"type": "text", "text": text}], "isError": params["name"] == "bad"}
        case "ping":
            return {}
    sys.exit(f"unexpected {method}")


if "stubborn" in HABITS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen(["sleep", "600"], start_new_session=True)
note("start")
print("A banner, which is not JSON.", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request and "mute" not in HABITS:
        result = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
if "stubborn" in HABITS:
    time.sleep(600)
