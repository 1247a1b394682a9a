"""What macOS does differently, imitated on any system."""

import os
import socket
import subprocess
import sys
from collections import namedtuple

import psutil
import pytest

from lumi_actors.messages.errors import BadUsage
from lumi_actors.runtime import sockets
from lumi_actors.runtime.process_tree import ProcessMark, end_process_tree
from lumi_actors.substrate.requirements import require_local_disk
from lumi_actors.testing.scripted_model import write

from harness import Running, until
from run_processes import processes_of

LIKE_MACOS = """
import errno, os, select, socket, sys, threading

spoiled = []

def audit(event, arguments):
    if event == "socket.connect" and arguments[0].family != socket.AF_UNIX:
        spoiled.append("a request")
    if event == "_thread.start_new_thread" or threading.active_count() > 1:
        spoiled[:] = ["a thread"]
    if event == "os.fork":
        with open(os.environ["FORKS"], "a") as log:
            print(spoiled[0] if spoiled else "safe", file=log)

def shutdown(self, how, real=socket.socket.shutdown):
    poll = select.poll()
    poll.register(self, select.POLLHUP)
    if poll.poll(0):
        raise OSError(errno.ENOTCONN, "Socket is not connected")
    real(self, how)

sys.addaudithook(audit)
socket.socket.shutdown = shutdown
"""
Mount = namedtuple("Mount", "device mountpoint fstype")


def test_nothing_forks_after_a_request_or_a_thread_and_a_dead_actor_is_replaced(project, model):
    shim = project.at_home("shim/sitecustomize.py", LIKE_MACOS)
    forks = project.scratch / "forks"
    project.env |= {"PYTHONPATH": str(shim.parent), "FORKS": str(forks)}
    local = ["--provider", "llamacpp"]  # which is asked for its models at every launch
    pause = model.paused("agent", then=[write("f", "")])
    run = project.start("Work.", "--yes", *local)
    pause.reached()
    (session_supervisor,) = psutil.Process(run.process.pid).children()
    (supervisor,) = session_supervisor.children()
    until(lambda: processes_of(supervisor).actors.get("host")).kill()
    pause.release()
    assert run.wait().code == 0
    with project.at_home("typed", "More.\n").open() as typed:
        assert Running(project, ["chat", "--continue"], stdin=typed).wait().code == 0
    assert set(forks.read_text().splitlines()) == {"safe"}


def test_a_refused_connection_is_tried_again(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("door")
        monkeypatch.setattr(sockets.time, "sleep", lambda _: listener.listen())
        with sockets.connected("door") as line:
            assert line.getpeername() == "door"


def test_orphans_are_found_by_their_mark():
    mark = ProcessMark("LUMI_RUN", os.urandom(8).hex())
    marked = os.environ | dict([mark])
    waiting = [sys.executable, "-S", "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(waiting, env=marked, **pipes) as ours,
        subprocess.Popen(waiting, **pipes) as other,
    ):
        ours.stdout.readline()
        end_process_tree(marks=[mark])
        assert ours.wait() == -9
        other.communicate(b"\n")
        assert other.returncode == 0


@pytest.mark.parametrize(
    ("device", "kind"),
    [("nas:/home", "nfs4"), ("//me@nas/a", "smbfs"), ("x", "fuse.sshfs"), ("me@nas:", "macfuse")],
)
def test_a_network_disk_is_refused_by_name(monkeypatch, tmp_path, device, kind):
    mounts = [
        Mount("/dev/a", "/", "apfs"),
        Mount("auto", f"{tmp_path}/net", "autofs"),
        Mount(device, f"{tmp_path}/net", kind),
        Mount("/dev/b", f"{tmp_path}/net/local", "ext4"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    (tmp_path / "link").symlink_to("net")
    require_local_disk(tmp_path / "network")
    require_local_disk(tmp_path / "net/local/data")
    with pytest.raises(BadUsage, match=f"network disk .{kind}.*LUMI_HOME"):
        require_local_disk(tmp_path / "link/data")


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo git version 2.25.1", "Git 2.25.1 is too old"),
        ("echo 'xcode-select: no developer tools' >&2; exit 1", "no developer tools"),
    ],
)
def test_a_git_that_cannot_serve_is_refused_by_name(project, script, said):
    git = project.at_home("bin/git", f"#!/bin/sh\n{script}\n")
    git.chmod(0o755)
    project.env["PATH"] = f"{git.parent}:{project.env['PATH']}"
    ended = project.run("Work.")
    assert ended.code == 2
    assert said in ended.err
