"""A watched command waits at its first write, and only then is anything prepared."""

import os
import time

import pytest

from lumi_actors.execution.first_write import FirstWrite
from lumi_actors.execution.linux import interception
from lumi_actors.execution.sandbox import Launch
from lumi_actors.execution.watching import CommandWatch
from lumi_actors.execution.write_log import WriteLog
from lumi_actors.substrate.fs.locks import locked
from lumi_actors.testing.scripted_model import finish, shell

from harness import until

pytestmark = pytest.mark.skipif(not interception.is_available(), reason="it needs Linux 5.19")


def run_watched(folder, command, first_write):
    (folder / "task").mkdir()
    watch = CommandWatch(WriteLog(folder, folder / "task"), 0, first_write)
    launch = Launch(
        words=["sh", "-c", command],
        folder=folder,
        variables=os.environ,
        observer=watch.observer(),
    )
    with launch.spawn_observed() as process:
        process.communicate()
    return process.returncode


def test_a_command_that_only_reads_needs_nothing_prepared(tmp_path):
    first_write = FirstWrite(lambda: None)
    assert run_watched(tmp_path, "ls > /dev/null 2>&1", first_write) == 0
    assert not first_write.has_come


def test_the_first_write_waits_and_later_ones_do_not(tmp_path):
    (tmp_path / "f").write_text("old")
    seen = []
    first_write = FirstWrite(lambda: seen.append((tmp_path / "f").read_text()))
    assert run_watched(tmp_path, "echo new > f; rm f", first_write) == 0
    assert seen == ["old"]


def test_nothing_is_written_if_the_preparation_fails(tmp_path):
    def fail():
        raise OSError("The disk is full")

    (tmp_path / "f").write_text("old")
    first_write = FirstWrite(fail)
    assert run_watched(tmp_path, "echo new > f; rm -f f", first_write) != 0
    assert (tmp_path / "f").read_text() == "old"
    assert "full" in str(first_write.failure)


def test_the_wait_for_a_checkpoint_is_not_the_commands_time(project, model):
    seconds = 5
    project["f"] = "old\n"
    command = shell("sleep 999 & echo new > f; wait", timeout=seconds)
    pause = model.paused("agent", shell("touch g"), then=[command, finish()])
    running = project.start("Work.", "--yes")
    pause.reached()
    with locked(next(project.data.rglob("workspace.lock"))):  # as a long merge would hold it
        pause.release()
        until(project.sleepers)
        past_its_limit = time.monotonic() + seconds
        until(lambda: time.monotonic() > past_its_limit)
        assert project["f"] == "old\n"
    assert running.wait().code == 0
    assert project["f"] == "new\n"
    assert "Timed out" in model.told("agent")[1]
