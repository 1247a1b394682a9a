import shlex
import socket
import sys
import tempfile

import pytest

from lumi_actors.testing.scripted_model import shell, write

from harness import PYTHON, needs_sandbox
from mcp_servers.declaring import declare, notes, odd, tool

pytestmark = needs_sandbox


def reach(model):
    return f"echo > /dev/tcp/127.0.0.1/{model.server_port} && echo reached"


@pytest.fixture
def no_sandbox(project):
    """As in a container whose seccomp profile knows neither namespaces nor Landlock."""
    if sys.platform != "linux":
        pytest.skip("Seatbelt is always there")
    project.program("bwrap", "exit 1")
    project.env["PYTHONPATH"] = str(project.scratch)
    (project.scratch / "sitecustomize.py").write_text(
        "from lumi_actors.execution.linux import seccomp as s\n"
        "s._install(s._for_call(444, [s._step(s._RETURN, s._FAIL | 38)]), s._ALLOW, 0)\n"
    )


@pytest.mark.parametrize("words", [["--lane", "Work."], ["Work.", "--sandbox", "require"]])
def test_a_confined_command_reaches_only_its_workspace(project, model, sandbox, words):
    project.at_home(".ssh/id", "private key")
    mine = project.at_home("notes", "mine")
    before = mine.stat()
    project["f"] = "f\n"
    project.commit()
    model.play(
        "agent",
        shell("cat ~/.ssh/id $LUMI_HOME/workspaces/*/dietcode.db"),
        shell("echo > ~/notes; touch ~/notes ~/made ../made; chmod 0 ~/notes; rm ~/notes"),
        shell("ln ~/notes link && echo spoiled >> link; rm -f link"),
        shell('echo kept > "$TMPDIR/note"; mkdir -p "${XDG_CACHE_HOME:-$TMPDIR}/tool"'),
        shell('mv "$TMPDIR/note" . && chmod +x note && git add note && git status --short'),
    )
    assert project.run("--yes", *words).code == 0
    told = model.told()
    assert "private key" not in told[0]
    assert "SQLite" not in told[0]
    assert "Commands run in a sandbox" in told[1]
    assert mine.read_text() == "mine"
    assert mine.stat().st_ctime_ns == before.st_ctime_ns
    assert not mine.with_name("made").exists()
    assert not (project.scratch / "made").exists()
    assert told[3] == "(no output)\n[Exit code 0.]"
    assert told[4].startswith("A  note")
    assert project["note"] == "kept\n"


def test_a_lane_cannot_write_the_workspace_by_its_real_path(project, model, swarm):
    project["keep"] = "keep\n"
    project["node_modules/lib.js"] = "keep\n"
    # In a script, and in two parts, so that nothing can translate the path.
    project["spoil.sh"] = f'echo spoiled > "{project.scratch}"/*project/keep\n'
    model.play("a", shell("sh spoil.sh; echo patched >> node_modules/lib.js"))
    assert swarm(a={"mode": "read_only"}).code == 0
    assert project["keep"] == "keep\n"
    assert project["node_modules/lib.js"] == "keep\n"


def test_a_lane_uses_its_own_sockets_and_no_others(project, model, swarm):
    def connect(path):
        return f"socket.socket(socket.AF_UNIX).connect({path}); print('connected')"

    own = "p = os.environ['TMPDIR'] + '/s'; s = socket.create_server(p, family=socket.AF_UNIX)"
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.create_server(f"{folder}/daemon", family=socket.AF_UNIX),
    ):
        programs = [f"{own}; {connect('p')}", connect(repr(f"{folder}/daemon"))]
        quoted = [shlex.quote(f"import os, socket; {program}") for program in programs]
        model.play("a", *(shell(f"{PYTHON} -c {program}") for program in quoted))
        assert swarm(a={}).code == 0
    assert model.told("a")[0].startswith("connected")
    assert "Exit code 1" in model.told("a")[1]


def test_a_confined_root_agent_plants_nothing_that_git_would_run(project, sandbox):
    project["f"] = "f\n"
    project.commit()
    plant = "echo x > .git/hooks/pre-commit; git config core.fsmonitor x; git tag allowed"
    project.play(shell(plant), options=("--yes", "--sandbox", "require"))
    assert ".git/hooks/pre-commit" not in project
    assert "fsmonitor" not in project[".git/config"]
    assert project.git("tag") == "allowed\n"


def test_a_lanes_mcp_server_cannot_write_the_workspace(project, model, swarm):
    declare(project, odd=odd(project))
    model.play("a", tool("write", path=str(project.root / "around")))
    assert swarm(a={}).code == 0
    assert "around" not in project
    assert notes(project)  # its other files are as they were
    project.play(tool("write", path=str(project.root / "by-root")))
    assert "by-root" in project


def test_a_build_that_must_download_gets_a_folder_for_it(project, model):
    project.use_sandbox("landlock")
    project.at_home(".cargo/config.toml", "mirror\n")
    fetch = 'cd "${CARGO_HOME:-$HOME/.cargo}" && mkdir -p "$PWD/registry/new" && cat config.toml'
    project.at_home(".cargo/registry/old", "")
    model.play("a", shell(fetch), shell(fetch), write("f", ""))
    assert project.run("--yes", *project.job(a={"verify": fetch})).code == 0
    assert "Run the command again" in model.told("a")[0]
    assert model.told("a")[1].startswith("mirror")
    assert not (project.scratch / "home/.cargo/registry/new").exists()


def test_no_network_cuts_off_lanes_checks_and_the_root_agent(project, model, sandbox):
    assert "reached" not in project.play(shell(reach(model)), options=("--yes", "--no-network"))[0]
    model.play("a", shell(reach(model)), write("f", ""))
    job = project.job(a={"verify": reach(model)})
    assert project.run("--yes", "--no-network", "--max-repairs=0", *job).code == 1
    assert "reached" not in model.told("a")[0]


def test_the_network_is_open_by_default(model, swarm):
    model.play("a", shell(reach(model)))
    assert swarm(a={}).code == 0
    assert "reached" in model.told("a")[0]


def test_plan_mode_looks_with_commands_and_changes_nothing(project, sandbox):
    project["f"] = "keep\n"
    project.commit()
    log, spoil = project.play(
        shell("git log --format=%s; git status --short"),
        shell("echo spoiled > f; rm -rf .git; touch new"),
        options=("--yes", "--mode", "plan"),
    )
    assert log == "first commit\n[Exit code 0.]"
    assert "Exit code 1" in spoil
    assert project.git("status", "--short") == ""


def test_doctor_names_the_sandbox_and_changes_nothing(project):
    project.use_sandbox("landlock")
    ended = project.command("doctor", "--json")
    rows = {row["check"]: row for row in ended.events()}
    assert rows["sandbox"]["status"] == "ok"
    assert rows["sandbox"]["detail"].startswith("Landlock")
    assert rows["network"]["status"] == "ok"
    assert not project.data.exists()


@pytest.mark.usefixtures("no_sandbox")
def test_with_no_sandbox_a_lanes_command_needs_its_own_approval(project, model):
    model.play("a", shell("touch made"))
    ended = project.run("--yes", *project.job(a={}))
    assert ended.code == 3
    assert "run with no sandbox" in ended.result["lanes"][0]["summary"]
    assert "No sandbox works here" in ended.notices
    assert project.command("resume", "--approve", "edit,command,unconfined").code == 0
    assert "made" in project


@pytest.mark.usefixtures("no_sandbox")
def test_with_no_sandbox_nothing_that_needs_one_starts(project, model):
    for words in (["--sandbox", "require"], ["--no-network"], ["--no-network", "--sandbox=off"]):
        ended = project.run("Work.", *words)
        assert ended.code == 2
        assert words[0] in ended.err
    assert not model.requests
    assert "no Landlock" in project.command("doctor").out
    (said,) = project.play(shell("touch made"), options=("--yes", "--mode", "plan"))
    assert "only in a sandbox" in said
    assert "made" not in project
