"""The completion gates, in their order."""

import signal

import pytest

from lumi_actors.coordinator.objections import unticked
from lumi_actors.testing.scripted_model import call, finish, write

from harness import Running

OPEN = "- [x] Write\n- [ ] Test it"
DONE = "- [x] Write\n- [X] Test it"


def refusals(ended):
    return [event["violation"] for event in ended.events("completion_refused")]


@pytest.mark.parametrize(
    "line", ["- [ ] a", "  * [ ] a\r", "1. [ ] a", "[] a", "+ [ ]", "- [~] a", "☐ a"]
)
def test_an_open_item_is_seen_however_it_is_written(line):
    assert unticked(f"- [x] b\n{line}")
    assert not unticked("- [x] b[ ]\n- [](link)\nprose")


def test_the_check_comes_before_the_checklist(project, model):
    end = call("attempt_completion", result="Done.", task_progress=DONE)
    turns = call("focus_chain", task_progress=OPEN), finish(), write("ok", ""), finish(), end
    model.play("agent", *turns)
    ended = project.run("Work.", "--yes", "--verify", "test -f ok")
    assert ended.code == 0
    assert refusals(ended) == ["verification_failed", "checklist_open"]
    assert "“Test it”" in model.told()[3]
    assert "focus_chain" in model.told()[3]


def test_a_lane_with_open_items_does_not_merge(project, model):
    model.play("a", write("f", "1"), call("attempt_completion", result=".", task_progress=OPEN))
    ended = project.run("--yes", *project.job(a={}))
    assert ended.code == 1
    assert set(refusals(ended)) == {"checklist_open"}
    assert "f" not in project


def test_a_plan_may_have_open_items(project, model):
    model.play("agent", call("plan_mode_respond", response="Thus.", task_progress=OPEN))
    assert project.run("Plan.", "--mode", "plan").code == 0


def test_a_check_that_passes_by_luck_is_questioned_once(project, model):
    model.play("agent")
    flaky = f"test -f {project.scratch}/ran || ! touch {project.scratch}/ran"
    ended = project.run("Work.", "--yes", "--verify", flaky)
    assert ended.code == 0
    assert refusals(ended) == ["verification_failed", "loop_guard"]


def test_the_breaker_ends_a_loop_of_refusals(project, model):
    attempts = (finish(f"Try {number}.") for number in range(20))
    model.play("agent", call("focus_chain", task_progress=OPEN), *attempts)
    ended = project.run("Work.")
    assert ended.code == 1
    assert len(refusals(ended)) == 11
    assert "Gave up" in ended.result["summary"]


def test_unfinished_lanes_end_before_the_root_agent_may(project, model):
    model.play("agent", call("use_subagents", lanes=[{"id": "a", "prompt": "Go.", "model": "a"}]))
    model.play("a")
    assert project.run("Work.", "--yes").code == 0
    pause = model.paused("a", then=[write("f", "1"), finish("Late news.")])
    running = Running(project, ["retry", "--lane", "a"])
    pause.reached()
    running.process.send_signal(signal.SIGINT)
    assert running.wait().code == 130
    pause.release()
    ended = project.command("resume", "--json", "--message", "All well?")
    assert ended.code == 0
    assert refusals(ended) == ["lanes_unfinished"]
    assert "f" in project
    assert "Late news." in model.told()[-1]
