import shutil

import pytest

from lumi_actors.demo.scripted import shell, write

from harness import needs_sandbox


def reach(model):
    return f"echo > /dev/tcp/127.0.0.1/{model.server_port} && echo reached"


@needs_sandbox
@pytest.mark.parametrize("flag", ["--network", "--no-network"])
def test_no_network_cuts_off_lanes_checks_and_the_root_agent(project, model, flag):
    is_open = flag == "--network"
    assert ("reached" in project.play(shell(reach(model)), options=("--yes", flag))[0]) == is_open
    model.play("a", shell(reach(model)), write("f", ""))
    ended = project.run("--yes", flag, "--max-repairs=0", *project.job(a={"verify": reach(model)}))
    assert ("reached" in model.told("a")[0]) == (ended.code == 0) == is_open


@needs_sandbox
def test_doctor_reports_the_sandbox_and_changes_nothing(project):
    ended = project.command("doctor", "--json")
    statuses = {row["check"]: row["status"] for row in ended.events()}
    assert ended.code == 0 and statuses["sandbox"] == statuses["network"] == "ok"
    assert not project.data.exists()


def test_with_no_sandbox_nothing_that_needs_one_starts(project, model):
    (project.scratch / "bin").mkdir()
    (project.scratch / "bin/git").symlink_to(shutil.which("git"))
    project.env["PATH"] = str(project.scratch / "bin")
    for words in (["--sandbox", "require"], ["--no-network"], ["--no-network", "--sandbox=off"]):
        ended = project.run("Work.", *words)
        assert ended.code == 2 and words[0] in ended.err and not model.requests
    ended = project.command("doctor")
    assert (
        ended.code == 0 and "not installed" in ended.out and "apt install bubblewrap" in ended.out
    )
