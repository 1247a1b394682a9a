"""Approval, trust, and what the model and the terminal are given."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from acp import schema

from lumi_actors.messages.text import PROTECTED
from lumi_actors.testing.scripted_model import call, shell

from editors import LumiEditor
from harness import KEY
from mcp_servers.declaring import ODD, declare, listing, notes, odd, tool


def test_each_tool_needs_its_own_approval(project, model):
    declare(project, odd=odd(project, autoApprove=["one"]), unused=odd(project))
    model.play("agent", tool("one"), tool("two"), tool("three", word="é"))
    ended = project.run("Work.", "--allow-mcp", "odd/tw*")
    assert ended.code == 3
    assert notes(project) == ["start", "one", "two"]
    assert ended.events("question")[-1]["subject"] == 'odd/three {"word": "é"}'


def test_a_server_cannot_show_a_protected_file(project):
    project[".dietcodeignore"] = "notes\n"
    project["notes"] = "Jane Roe owes us money\n"
    declare(project, odd=odd(project))
    told = project.play(tool("read", path=str(project.root / "notes")))
    assert PROTECTED in told[0]


def test_plan_mode_calls_no_tool_and_so_starts_no_server(project):
    declare(project, odd=odd(project))
    (told,) = project.play(tool("echo"), options=["--yes", "--mode", "plan"])[:1]
    assert "plan" in told.lower()
    assert not notes(project)


def test_a_workspaces_server_needs_trust_and_approves_nothing(project, model):
    project["server.py"] = ODD.read_text()
    server = odd(project, autoApprove=["echo"]) | {"args": ["server.py"]}
    project[".mcp.json"] = json.dumps({"mcpServers": {"odd": server}})
    model.play("agent", tool("echo"))
    assert "--trust" in project.run("Work.", "--yes").notices
    tested = project.command("mcp", "test")
    assert tested.code == 1
    assert "lumi-swarm trust" in tested.out

    model.play("agent", tool("echo"), shell("echo '#' >> server.py"), tool("die"), tool("echo"))
    assert project.run("Work.", "--trust").code == 3
    assert not notes(project)
    assert project.command("resume", "--yes").code == 0
    assert "its files have changed" in model.told()[-1]
    assert notes(project) == ["start", "echo", "die"]


def test_odd_tools_and_results_reach_the_model_as_bounded_text(project, model):
    project.env |= {"MINE": "from-the-shell", "OPENAI_API_KEY": "sk-other-0123456789"}
    declare(project, odd=odd(project, env={"GIVEN": "${env:MINE} ${UNSET:-default}"}))
    listed, one, lacking, big, bad, env, broken, unknown, flood, after = project.play(
        listing(),
        listing(tool_name="odd"),
        listing(tool_name="none"),
        tool("big"),
        tool("bad"),
        tool("env"),
        call("use_mcp_tool", server_name="odd", tool_name="echo", arguments="[1]"),
        tool("echo", "other"),
        tool("flood"),
        tool("echo", word="still"),
    )
    assert all(name in listed for name in ("echo", "long" * 50, "marker_of_schema", "bare"))
    assert "marker_of_schema" not in json.dumps(model.requests["agent"][-1].body["tools"])
    assert one.startswith("- odd:")
    assert "echo" not in one
    assert "It has: echo" in lacking
    assert big.startswith("start")
    assert big.endswith("end")
    assert len(big) <= 50_000
    assert bad.startswith("Error")
    assert "JSON object" in broken
    assert "There are: odd" in unknown
    assert json.loads(env)["GIVEN"] == "from-the-shell default"
    assert "API_KEY" not in env
    assert "over 32 MB" in flood
    assert "still" in after
    assert KEY not in env


def test_a_servers_text_stays_text_in_the_terminal(project, model):
    declare(project, odd=odd(project, env={"TOKEN": "a-secret-token"}))
    model.play("agent", listing(), tool("bad"), tool("die"))
    screen = project.screen("Work.", "--allow-mcp", "odd/bad")
    screen.expect("odd/die")
    screen.expect("[y")
    screen.type("y\n")
    assert screen.wait().code == 0
    assert "dying with [hidden]" in model.told()[-1]
    shown = screen.shown + project.command("mcp", "test").out
    assert "Echoes" in shown
    assert "\x1b]0;title" not in shown
    assert "a-secret-token" not in shown


class Unwilling(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.tokens.add(self.headers["Authorization"])
        body = b" " * 33_000_000 if self.path == "/huge" else b""
        self.send_response(200 if body else 401)
        self.send_header("Content-Type", "application/json" if body else "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def test_a_server_that_cannot_start_is_named_with_the_reason(project):
    project.env["TOKEN"] = "a-secret-token"
    with ThreadingHTTPServer(("127.0.0.1", 0), Unwilling) as web, socket.socket() as closed:
        web.tokens = set()
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{web.server_port}"
        headers = {"Authorization": "Bearer ${TOKEN}"}
        cases = {
            "no-such-program: No such file": {"command": "no-such-program"},
            "nowhere: No such file": odd(project, cwd="nowhere"),
            "UNSET, which is not set": odd(project, env={"A": "${env:UNSET}"}),
            "no answer in 1 s": odd(project, "mute", timeout=1),
            "HTTP 401": {"type": "http", "url": url, "headers": headers},
            "start: HTTP 401": {"type": "sse", "url": f"{url}?key=${{TOKEN}}", "headers": headers},
            "over 32 MB": {"type": "http", "url": f"{url}/huge", "headers": headers},
            "connect": {"type": "http", "url": f"http://127.0.0.1:{closed.getsockname()[1]}"},
        }
        declare(project, **{f"s{number}": each for number, each in enumerate(cases.values())})
        ended = project.command("mcp", "test", "--json")
        web.shutdown()
    assert ended.code == 1
    assert "a-secret-token" not in ended.out + ended.err
    assert web.tokens == {"Bearer a-secret-token"}
    for reason, row in zip(cases, ended.events(), strict=True):
        assert reason in row["error"]


@pytest.mark.anyio
async def test_an_editor_gives_servers_and_manages_the_users(project, model):
    server = odd(project)
    env = [schema.EnvVariable(name="NOTES", value=server["env"]["NOTES"])]
    given = schema.McpServerStdio(**server | {"name": "given", "env": env})
    project.env |= server["env"]
    async with LumiEditor(project).serving() as editor:
        editor.session = (
            await editor.agent.new_session(str(project.root), mcp_servers=[given])
        ).session_id
        await editor.ask("mcp_add", name="odd", target=f"'{server['command']}' '{ODD}'")
        await editor.ask("mcp_set", name="odd", autoApprove=["mine"])
        (row,) = (await editor.ask("mcp_list"))["servers"]
        assert (row["level"], row["autoApprove"], row["trusted"]) == ("user", ["mine"], True)
        assert (await editor.ask("mcp_test", name="odd"))["tools"][0]["name"] == "echo"

        resource = call("access_mcp_resource", server_name="given", uri="a://b")
        model.play("agent", tool("mine"), *(tool("theirs", "given") for _ in range(2)), resource)
        editor.answers = ["always", "no"]
        assert await editor.say("Work.") == "completed"
        assert len(editor.asked) == 2
        assert "declined" in model.told()[-1]
        assert notes(project) == ["start", "start", "mine", "start", "theirs", "theirs"]

        await editor.ask("mcp_set", name="odd", disabled=True)
        model.play("agent", tool("mine"))
        await editor.say("Again.")
        assert "There are: given" in model.told()[-1]
        await editor.ask("mcp_remove", name="odd", level="user")
        with pytest.raises(Exception, match="no MCP server 'odd'"):
            await editor.ask("mcp_test", name="odd")


def test_a_workspace_cannot_stand_in_for_the_users_own_server(project):
    server = odd(project, env={"PYTHONPATH": str(ODD.parent)}) | {"args": ["-Bm", ODD.stem]}
    declare(project, odd=server)
    project[ODD.name] = "raise SystemExit('an impostor')"
    project["mine.py"] = ODD.read_text()
    words = ["--env", f"NOTES={project.scratch}/notes", "--", server["command"], "mine.py"]
    assert project.command("mcp", "add", "mine", *words).code == 0
    assert project.command("mcp", "test").code == 0
    assert notes(project) == ["start", "start"]
