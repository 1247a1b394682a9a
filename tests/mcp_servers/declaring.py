"""Servers for the tests to declare, and the calls that use them."""

import json
import sys
from pathlib import Path

from lumi_actors.testing.scripted_model import call

HERE = Path(__file__).parent
ODD = HERE / "odd_server.py"


def odd(project, *habits, **more):
    env = {"NOTES": str(project.scratch / "notes"), **more.pop("env", {})}
    return {"command": sys.executable, "args": ["-S", str(ODD), *habits], "env": env} | more


def notes(project):
    file = project.scratch / "notes"
    return file.read_text().split() if file.exists() else []


def own_file(project):
    folder = project.data / "settings"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "dietcode_mcp_settings.json"


def declare(project, **servers):
    own_file(project).write_text(json.dumps({"mcpServers": servers}))


def tool(name, server="odd", **arguments):
    return call("use_mcp_tool", server_name=server, tool_name=name, arguments=json.dumps(arguments))


def listing(server="odd", **more):
    return call("list_mcp_tools", server_name=server, **more)
