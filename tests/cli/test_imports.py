"""Imports are most of the time that a launch takes."""

from collections import Counter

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
    shim = project.at_home("shim/sitecustomize.py", LATE_HOST)
    project.env |= {"PYTHONPATH": str(shim.parent), "GO": str(go)}
    model.play("agent", write("f", "new"))
    running = project.start("Work.", "--yes")
    until(lambda: "model_replied" in running.out)
    go.touch()
    assert running.wait().code == 0
    assert project.restore(project.checkpoints()[0]).code == 0
    assert "f" not in project
