"""Other agents as lanes, through the installed command. Each launch covers many facts."""

import json
import re
from pathlib import Path

import pytest

from lumi_actors.testing.scripted_model import call

from harness import PYTHON, Running, needs_bubblewrap, needs_sandbox, until

pytestmark = needs_sandbox
AGENT = Path(__file__).with_name("acp_agent.py").read_text()
PAGE = (Path(__file__).parents[2] / "docs/guides/agents.md").read_text()


@pytest.fixture(autouse=True)
def with_the_agent(project):
    project["agent.py"] = AGENT


def playing(part, **keys):
    return {"agent": f"{PYTHON} agent.py {part}", "model": "", **keys}


def settings(project, text):
    project.data.mkdir(exist_ok=True)
    (project.data / "settings.toml").write_text(text)


def lanes_of(ended):
    return {lane["id"]: lane for lane in ended.result["lanes"]}


def of_lane(ended, kind, lane):
    return [event for event in ended.events(kind) if event["lane"] == lane]


def lanes_with(run, kind, **fields):
    """Those that have had such an event so far."""
    whole_lines = run.out.split("\n")[:-1]
    wanted = {"type": kind, **fields}.items()
    return {event["lane"] for event in map(json.loads, whole_lines) if wanted <= event.items()}


@needs_bubblewrap
def test_the_example_in_the_manual(project):
    job, own = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    project["job.toml"] = job
    project.program("claude-agent-acp", f"exec {PYTHON} agent.py mend")
    project.program("my-agent", f"exec {PYTHON} agent.py look_around")
    project.program(
        "pytest", "cat ~/.codex/auth.json; echo Key: ${MY_KEY-none}; grep -q 42 answer.txt"
    )
    project[".dietcodeignore"] = ".env\nprivate/\n"
    project[".env"] = "PASSWORD=hunter2hunter2\n"
    project["private/plans.txt"] = "The plans.\n"
    project.env["LEAKED"] = "hunter2hunter2"
    settings(project, own)
    project.at_home(".mine/settings", "the user's")
    project.at_home(".toolrc", "a tool's")
    project.at_home(".codex/auth.json", "another's sign-in text")
    token = "a-token-of-some-length"
    sign_in = project.at_home(".mine/auth.json", json.dumps({"access_token": token, "url": "here"}))
    del project.env["LUMI_API_KEY"]
    project.env["REAL_HOME"] = str(project.scratch / "home")
    for name in ("MY_KEY", "CODEX_API_KEY", "OPENROUTER_API_KEY", "DEPLOY_KEY"):
        project.env[name] = f"{name}-0123456789"
    ended = project.command("run", "--job", "job.toml", "--yes", "--json")
    assert ended.code == 0
    assert project["answer.txt"] == "42\n"
    fix = lanes_of(ended)["fix"]
    assert fix["summary"] == "Mended."
    assert fix["usage"]["cost"] == 0.5
    assert fix["usage"]["input_tokens"] == 200
    assert len(of_lane(ended, "agent_session_began", "fix")) == 1
    assert ended.verdict["sealed"]
    assert "sign-in text" not in ended.out
    assert "Key: none" in of_lane(ended, "reminder", "fix")[0]["text"]
    assert project[".env"] == "PASSWORD=hunter2hunter2\n"
    assert "private/plans.txt" in project
    assert json.loads(lanes_of(ended)["review"]["summary"]) == {
        "variables": ["MY_KEY"],
        "settings": "the user's",
        "tools": "a tool's",
        "reads another's sign-in": False,
        "writes its real folder": False,
        "reads a protected file": False,
        "lists a protected folder": [],
        "protected": "PASSWORD=[hidden by the ignore file]",
        "says": ["[redacted provider key]"] * 2,
    }
    assert json.loads(sign_in.read_text()) == {"access_token": "refreshed", "url": "here"}
    assert sign_in.with_name("settings").read_text() == "the user's"
    assert not list(project.data.rglob("auth.json"))


def test_an_agent_is_not_started_where_protected_files_cannot_be_hidden(project):
    project.use_sandbox("landlock")
    project[".dietcodeignore"] = ".env\n"
    project[".env"] = "PASSWORD=hunter2hunter2\n"
    ended = project.run("--yes", *project.job(a=playing("mend")))
    assert "cannot hide .env" in lanes_of(ended)["a"]["summary"]
    assert not ended.events("agent_session_began")


def test_an_agent_is_not_started_if_git_could_show_it_a_protected_file(project):
    project[".dietcodeignore"] = "keys.txt\n"
    project["keys.txt"] = "PASSWORD=hunter2hunter2\n"
    project.commit()
    ended = project.run("--yes", *project.job(a=playing("mend")))
    assert "in Git's history" in lanes_of(ended)["a"]["summary"]
    assert not ended.events("agent_session_began")


def test_a_faulty_agent_fails_its_lane_alone(project):
    project.use_sandbox("landlock")  # where nothing but LUMI ends what an agent leaves running
    project["names.txt"] = "a\n"
    job = project.job(
        **{part: playing(part) for part in ("crash", "babble", "flood", "nag", "blocked")},
        b=playing("collide b"),
        c=playing("collide c"),
    )
    ended = project.run("--yes", *job)
    lanes = lanes_of(ended)
    assert "exit code 1. It last printed: Out of cheese" in lanes["crash"]["summary"]
    assert lanes["crash"]["cause"] == "agent"
    assert "not ACP, such as: <html>" in lanes["babble"]["summary"]
    assert "a message of over 16 MB" in lanes["flood"]["summary"]
    assert "one tool call over 20 times" in lanes["nag"]["summary"]
    assert lanes["blocked"]["cause"] == "blocked"
    assert "Reads LUMI's variables: False" in lanes["blocked"]["summary"]
    assert project["names.txt"] == "a b c"
    assert not project.sleepers()
    assert "+kept" in project.command("diff", "--lane", "crash").out


def test_an_agent_that_hangs_is_stopped(project):
    settings(project, "agent_timeout = 0.2")
    ended = project.run("Work.", "--agent", playing("hang")["agent"])
    assert "sent nothing for 0.2 s" in ended.result["lanes"][0]["summary"]


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_an_agent_that_closes_its_output_fails_at_once(project, sandbox):
    settings(project, "agent_timeout = 20")
    agent = playing("go_mute")["agent"]
    ended = project.run("Work.", "--yes", "--sandbox", sandbox, "--agent", agent)
    summary = ended.result["lanes"][0]["summary"]
    assert "closed its standard output" in summary
    assert "Lost my voice" in summary


def test_lanes_that_wait_or_work_go_on_after_a_kill(project):
    project[".dietcodeignore"] = "secret.txt\n"
    project["secret.txt"] = "hush\n"
    job = project.job(
        asks=playing("seek_permission"),
        best=playing("count", best_of=2),
        stray=playing("stray", write_set=["allowed.txt"]),
        new=playing("linger"),
        old=playing("linger --loads"),
    )
    running = project.start(*job, "--allow-command", "pytest *", "--no-network")
    until(lambda: len(lanes_with(running, "question")) == 3)
    until(lambda: lanes_with(running, "tool_started") >= {"new", "old"})
    assert lanes_with(running, "question", subject="make deploy") == {"asks"}
    assert not lanes_with(running, "question", subject="pytest -q")
    running.process.kill()
    running.process.wait()
    until(lambda: not project.processes())

    running = Running(project, ["resume", "--yes", "--json"])
    until(lambda: lanes_with(running, "tool_started") >= {"new", "old"})
    steering = [
        Running(project, ["steer", "--lane", name, "Now finish."]) for name in ("new", "old")
    ]
    assert [each.wait().code for each in steering] == [0, 0]
    ended = running.wait()
    assert ended.code == 0
    assert lanes_of(ended)["asks"]["summary"].split() == [
        *("allow_once", "reject_once", "reject_once"),
        *("allow_once", "allow_once", "reject_once"),
    ]
    assert project["prompts.txt"] == "prompt\n"
    assert "allowed.txt" in project
    assert "stray.txt" not in project
    assert lanes_with(ended, "agent_turn_ended") == {"asks", "new", "old"}
    assert lanes_with(ended, "agent_session_began") == {"asks", "new"}
    assert of_lane(ended, "model_replied", "old")[-1]["reply"]["reasoning"] == "Now finish."
    assert "replay" not in ended.out
    assert project["begun.txt"] == "x\nx\n"


def test_plan_mode_and_the_budget(project):
    job = project.job(plan=playing("plan"), spend=playing("overspend", depends_on=["plan"]))
    lanes = lanes_of(project.run(*job, "--mode", "plan", "--max-tokens", "1000"))
    assert lanes["plan"]["summary"] == "Could write: False"
    assert lanes["spend"]["cause"] == "budget"


def test_a_model_starts_only_a_named_agent_which_hears_the_reason_for_a_no(project, model):
    command = playing("deploy")["agent"]
    settings(project, f"agents.mine.command = {json.dumps(command)}")
    names = (command, "codex", "mine")
    calls = [call("use_subagents", lanes=[{"prompt": "Go.", "agent": name}]) for name in names]
    model.play("agent", *calls)
    screen = project.screen("Work.")
    screen.expect("make deploy")
    screen.expect("[y]")
    screen.type("no Not on a Friday\n")
    assert screen.wait().code == 0
    told = model.told()
    assert "has not named the agent" in told[0]
    assert "has not named the agent 'codex'" in told[1]
    assert "They said: Not on a Friday" in told[2].rpartition("Heard:")[2]
