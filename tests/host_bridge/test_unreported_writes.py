"""Writes that no watcher reports still land, and still come back in a restore."""

import mmap
import time

import pytest

from lumi_actors.execution.write_log import MAX_COPY_BYTES
from lumi_actors.testing.scripted_model import finish, shell

from harness import PYTHON, needs_inotify, settle, until


def test_a_lanes_write_through_a_passing_hard_link_lands(project, model):
    project["f"] = "old\n"
    model.play("lane", shell("ln f twin; echo new >> twin; rm twin"))
    assert project.run("--yes", *project.job(lane={})).code == 0
    assert project["f"] == "old\nnew\n"


def write_unreported(project, path, text):
    """Through a hard link that lies outside the workspace."""
    twin = project.scratch / "twin"
    twin.hardlink_to(project.root / path)
    twin.write_text(text)
    twin.unlink()


def write_and_age(project, path, text):
    """A command's watch copies any file that has changed in the last two seconds."""
    write_unreported(project, path, text)
    changed = (project.root / path).stat().st_ctime
    until(lambda: time.time() > changed + 2.1)


@needs_inotify
@pytest.mark.parametrize("flags", [(), ("--sandbox", "off")])
def test_a_restore_keeps_what_the_person_wrote_unreported_before_a_command(project, model, flags):
    for number in range(8000):  # so that no recheck is due
        project[f"many/{number}"] = ""
    linked = ["deleted", "rewritten", "moved/f", "build/f", "spared/f"]
    for path in [*linked, "mapped"]:
        project[path] = "old\n"
    large = "x" * (MAX_COPY_BYTES + 1)
    project["large"] = "old\n"
    command = "rm -r deleted mapped large build; echo > rewritten; mv moved ..; mv spared /none/x"
    with (project.root / "mapped").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"one\n"
        settle(project.root)
        pause = model.paused("agent", shell("true"), then=[shell(command), finish()])
        running = project.start("Work.", "--yes", *flags)
        pause.reached()
        if not flags:  # this changes no status, so only a watch can tell
            mapped[:] = b"two\n"
        for path in linked:
            write_unreported(project, path, "mine\n")
        write_and_age(project, "large", large)
        pause.release()
        ended = running.wait()
    assert ended.result["changed"] == sorted({*linked, "mapped", "large"} - {"spared/f"})
    assert project.restore(project.checkpoints()[0]).code == 0
    assert {path: project[path] for path in linked} == dict.fromkeys(linked, "mine\n")
    assert project["mapped"] == ("one\n" if flags else "two\n")
    assert project["large"] == large


@needs_inotify
def test_a_restore_keeps_an_unreported_write_that_a_daemon_then_deletes(project, model):
    for number in range(8000):
        project[f"many/{number}"] = ""
    project["f"] = "old\n"
    connect = "import socket; socket.socket(socket.AF_UNIX).connect_ex('../docker.sock')"
    wait = "touch ../asked; while test -e f; do sleep 0.02; done"
    command = shell(f'{PYTHON} -c "{connect}"; {wait}')
    pause = model.paused("agent", shell("true"), then=[command, finish()])
    running = project.start("Work.", "--yes")
    pause.reached()
    write_unreported(project, "f", "mine\n")
    pause.release()
    until((project.scratch / "asked").exists)
    (project.root / "f").unlink()
    assert running.wait().code == 0
    assert project.restore(project.checkpoints()[0]).code == 0
    assert project["f"] == "mine\n"
