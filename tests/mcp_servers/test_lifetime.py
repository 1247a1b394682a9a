"""When servers start, start again and stop."""

import pytest

from harness import Running, until
from mcp_servers.declaring import declare, notes, odd, tool


def relay_of(project):
    (relay,) = project.processes(lambda each: "lumi_actors.mcp.relay" in each.cmdline())
    return relay


def test_ten_lanes_share_one_server_which_stops_at_exit(project, model):
    declare(project, odd=odd(project, "stubborn"))
    lanes = {f"lane{number}": {} for number in range(10)}
    for name in lanes:
        model.play(name, tool("echo", word=name))
    assert project.run("--yes", "--max-lanes", "10", *project.job(**lanes)).code == 0
    assert notes(project) == ["start"] + ["echo"] * 10
    assert all(name in model.told(name)[0] for name in lanes)
    assert not project.processes()


def test_a_server_that_dies_or_hangs_starts_again_and_no_call_is_repeated(project, model):
    declare(project, odd=odd(project, "stubborn", timeout=2))

    def agent():
        assert "outcome is unknown" in (yield tool("die")).news
        assert "one" in (yield tool("echo", word="one")).news
        relay_of(project).children()[0].kill()
        assert "two" in (yield tool("echo", word="two")).news
        assert "no answer in 2 s" in (yield tool("hang")).news
        assert "three" in (yield tool("echo", word="three")).news
        assert len(project.sleepers()) == 1

    model.script(agent)
    assert project.run("Work.", "--yes").code == 0
    assert " ".join(notes(project)) == "start die start echo start echo hang start echo"


@pytest.mark.parametrize("victim", ["actor", "command"])
def test_a_call_that_a_crash_cuts_short_does_not_run_again(project, model, victim):
    declare(project, odd=odd(project, "stubborn"))
    model.play("agent", tool("hang"), tool("echo"))
    run = project.start("Work.", "--yes")
    until(lambda: "hang" in notes(project))
    if victim == "actor":
        relay_of(project).parent().kill()
    else:
        run.process.kill()
        run.wait()
        until(lambda: not project.processes())
        run = Running(project, ["resume"])
    assert run.wait().code == 0
    assert "outcome is unknown" in model.told()[0]
    assert notes(project) == ["start", "hang", "start", "echo"]


def test_a_test_that_is_killed_leaves_no_server(project):
    declare(project, odd=odd(project, "stubborn", "mute"))
    run = Running(project, ["mcp", "test"])
    until(lambda: notes(project))
    run.process.kill()
    run.wait()
    until(lambda: not project.processes())
