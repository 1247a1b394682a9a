"""What a launch imports, and what may happen while it does."""

import shutil
from collections import Counter

import pytest

from lumi_actors.testing.scripted_model import read, write

from harness import until

SLOW_LIBRARIES = {
    *("PIL", "acp", "bs4", "genai_prices", "git", "h2", "jsonschema", "lxml", "mcp"),
    *("prompt_toolkit", "pydantic", "pygls", "pygments", "rich", "tomlkit", "truststore", "yaml"),
}
LATE_HOST = """
import os, sys, time

def audit(event, arguments):
    if event == "import" and arguments[0] == "lumi_actors.host_bridge.agents.requests":
        while not os.path.exists(os.environ["GO"]):
            time.sleep(0.01)

sys.addaudithook(audit)
"""
# Messages from two processes arrive in no order. Here the lane's gets a second's start.
LATE_MARK = """
import asyncio
from lumi_actors.runtime.actor import Actor

serve = Actor._serve
receive = Actor._receive
a_lane_has_asked = asyncio.Event()

def note_a_lane(actor, route, envelope):
    if envelope.sender.kind == "lane":
        asyncio.get_running_loop().call_later(1, a_lane_has_asked.set)
    receive(actor, route, envelope)

async def serve_the_mark_late(actor, route, envelope):
    if b"MarkMessage" in envelope.request:
        await a_lane_has_asked.wait()
    await serve(actor, route, envelope)

Actor._receive = note_a_lane
Actor._serve = serve_the_mark_late
"""
EARLY_CTRL_C = """
import signal, sys

def audit(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(audit)
"""


def start_python_with(project, code):
    shim = project.at_home("shim/sitecustomize.py", code)
    project.env["PYTHONPATH"] = str(shim.parent)


def imports_in(*outputs):
    """How many processes imported each module."""
    lines = [line for text in outputs for line in text.splitlines()]
    return Counter(line.split("|")[-1].strip() for line in lines if line.startswith("import time:"))


def test_a_plain_launch_imports_only_what_it_needs_and_that_once(project, model):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    project["f"] = "text\n"
    model.play("agent", read("f"))
    ended = project.run("Work.")
    assert ended.code == 0
    [log] = project.data.rglob("actors.log")
    of_run = imports_in(ended.err, log.read_text())
    assert SLOW_LIBRARIES & of_run.keys() == set()
    assert of_run["lumi_actors.lanes.agent"] == 1
    assert of_run["pykka"] == 1
    assert of_run["tree_sitter"] == 1

    of_listing = imports_in(project.command("checkpoints").err)
    assert "apsw" in of_listing
    assert {"httpx", "zmq", *SLOW_LIBRARIES} & of_listing.keys() == set()


def test_the_first_request_waits_for_no_host_bridge_and_its_edit_can_be_undone(project, model):
    go = project.scratch / "go"
    start_python_with(project, LATE_HOST)
    project.env["GO"] = str(go)
    model.play("agent", write("f", "new"))
    running = project.start("Work.", "--yes")
    until(lambda: "model_replied" in running.out)
    go.touch()
    assert running.wait().code == 0
    assert project.restore(project.checkpoints()[0]).code == 0
    assert "f" not in project


def test_an_edit_that_overtakes_the_first_checkpoint_waits_for_it(project):
    start_python_with(project, LATE_MARK)
    project.play(write("f", "new"))
    checkpoints = project.command("checkpoints", "--json").events()
    assert [each["kind"] for each in checkpoints] == ["message", "edit"]


@pytest.mark.parametrize("module", ["lumi_actors.engine.supervisors", "lumi_actors.cli.main"])
def test_ctrl_c_during_the_imports_ends_it_quietly(project, module):
    start_python_with(project, EARLY_CTRL_C.format(module=module))
    ended = project.run("Work.")
    assert ended.code == 130
    assert not project.processes()


def test_ctrl_c_while_git_is_asked_its_version_is_not_blamed_on_git(project, model):
    git = shutil.which("git")
    project.program("git", f'test "$1" = --version && kill -INT -$PPID; exec {git} "$@"')
    model.play("agent")
    assert project.run("Work.").code == 130
