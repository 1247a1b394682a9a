"""Merges that wait for one check are checked side by side, and judged one by one."""

import threading

import pytest

from lumi_actors.testing.scripted_model import call, edit, use, write

from harness import LINES, until


def behind_a_first_check(project, model, check, *options, **steps):
    """The first lane's check is held until all the others are waiting for theirs."""
    log = project.scratch / "runs"
    go_on = project.scratch / "go-on"
    hold = f"! test -e first || {{ echo >> {log}; until test -e {go_on}; do sleep 0.02; done; }}"
    model.play("first", write("first", ""))
    together = threading.Barrier(len(steps), timeout=60)

    def script(step):
        yield step
        until(log.exists)
        together.wait()

    for name, step in steps.items():
        model.script(lambda step=step: script(step), name)
    job = project.job(verify=f"{hold}; {check}", first={}, **{name: {} for name in steps})
    running = project.start("--yes", "--sandbox", "off", "--max-lanes", "20", *options, *job)
    until(lambda: running.out.count('"tool": "attempt_completion"') > len(steps))
    return running, go_on, log


def test_waiting_lanes_cost_one_run_each_even_on_one_file(project, model):
    project["f"] = LINES
    steps = {f"n{n}": edit("f", f"line {n}.", f"edit {n}.") for n in range(0, 40, 4)}
    running, go_on, log = behind_a_first_check(project, model, "true", **steps)
    go_on.touch()
    ended = running.wait()
    assert ended.code == 0
    assert project["f"].count("edit") == 10
    assert not ended.violations
    assert len(log.read_text()) == 11
    assert len(project.checkpoints()) == 12
    assert {event["lane"] for event in ended.events("checked")} == {"first", *steps}


@pytest.mark.parametrize(
    ("check", "failed"),
    [("test ! -e n3", [{"n3"}]), ("! test -e n1 -a -e n4", [{"n1"}, {"n4"}])],
    ids=["alone", "together"],
)
def test_a_bad_lane_is_singled_out(project, model, check, failed):
    steps = {f"n{n}": write(f"n{n}", "") for n in range(6)}
    running, go_on, _ = behind_a_first_check(project, model, check, "--max-repairs=0", **steps)
    go_on.touch()
    ended = running.wait()
    absent = {name for name in steps if name not in project}
    assert absent in failed
    assert {event["lane"] for event in ended.events("completion_refused")} == absent


def test_a_file_that_one_lane_deletes_is_not_checked_as_anothers_edit(project, model):
    project["f"] = "old"
    steps = {"a": call("delete_file", path="f"), "b": edit("f", "old", "new")}
    running, go_on, _ = behind_a_first_check(
        project, model, "test -e f", "--max-repairs=0", **steps
    )
    go_on.touch()
    running.wait()
    assert project["f"] in ("old", "new")
    assert "first" in project


def test_stopping_a_lane_ends_its_check_and_frees_the_rest(project, model):
    running, go_on, _ = behind_a_first_check(project, model, "true", a=write("a", ""))
    assert project.command("stop", "--lane", "first").code == 0
    assert running.wait().lanes == {"first": "failed", "a": "completed"}
    assert not go_on.exists()


def test_no_lane_lands_because_one_behind_it_makes_up_for_it(project, model):
    steps = {"a": write("a", ""), "b": write("b", "")}
    check = "test -e a -a -e b || test ! -e a -a ! -e b"
    running, go_on, _ = behind_a_first_check(project, model, check, "--max-repairs=0", **steps)
    go_on.touch()
    assert running.wait().lanes == {"first": "completed", "a": "failed", "b": "failed"}


def test_the_checks_of_waiting_lanes_run_side_by_side(project, model):
    arrived = project.scratch / "arrived"
    both = f'echo >> {arrived}; until test "$(wc -l < {arrived})" -ge 2; do sleep 0.02; done'
    steps = {"a": write("a", ""), "b": write("b", "")}
    check = f"test ! -e a -a ! -e b || {{ {both}; }}"
    running, go_on, log = behind_a_first_check(project, model, check, **steps)
    go_on.touch()
    assert running.wait().code == 0
    assert len(log.read_text()) == 3


def test_a_batch_cannot_break_a_rule_that_none_of_its_lanes_breaks(project, model):
    project[".dietcode/settings.toml"] = """[architecture]
        mode = "block"
        layers = {domain = ["domain/"], ui = ["ui/"]}
        forbid = {domain = ["ui"]}"""
    project["ui/old.py"] = ""
    steps = {"a": write("domain/m.py", "import ui.new\n"), "b": write("ui/new.py", "")}
    running, go_on, _ = behind_a_first_check(project, model, "sleep 1", "--max-repairs=0", **steps)
    go_on.touch()
    assert "architecture" in running.wait().violations
    assert ("domain/m.py" in project) != ("ui/new.py" in project)


def test_unchecked_lanes_that_finish_together_land_whole_and_in_one_order(project, model):
    """Every third shares a file, so some are judged ahead and others must wait their turn."""
    project["f"] = LINES
    names = [f"n{number}" for number in range(9)]
    together = threading.Barrier(len(names), timeout=60)

    def script(number):
        yield use(*(("write_to_file", {"path": f"n{number}/{f}", "content": ""}) for f in "ab"))
        if number % 3 == 0:
            yield edit("f", f"line {number * 4}.", "edited.")
        together.wait()

    for number, name in enumerate(names):
        model.script(lambda number=number: script(number), name)
    ended = project.run("--yes", "--max-lanes", "9", *project.job(**{name: {} for name in names}))
    journalled = [event["lane"] for event in ended.events("files_changed")]
    checkpoints = project.command("checkpoints", "--json").events()
    checkpointed = [each["lane"] for each in checkpoints if each["kind"] == "merge"]
    assert ended.code == 0
    assert not ended.violations
    assert project["f"].count("edited") == 3
    assert all(f"{name}/{file}" in project for name in names for file in "ab")
    assert sorted(journalled) == names
    assert checkpointed == journalled
