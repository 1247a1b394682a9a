"""Drives the installed command on a scratch project."""

import base64
import contextlib
import json
import os
import pty
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from lumi_actors.execution.choice import find_sandbox
from lumi_actors.execution.landlock import Landlock
from lumi_actors.execution.sandbox import Unavailable
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.fs import disk

COMMAND = str(Path(sys.executable).with_name("lumi-swarm"))
PYTHON = shlex.join([os.path.realpath(sys.executable), "-B"])
PYTEST = shlex.join([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"])
KEY = "sk-test-0123456789"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
LINES = "".join(f"line {number}.\n" for number in range(40))

_SANDBOX = find_sandbox(Path(tempfile.gettempdir()).resolve())
needs_sandbox = pytest.mark.skipif(not _SANDBOX.confines, reason="no sandbox works here")
needs_bubblewrap = pytest.mark.skipif(not _SANDBOX.can_mount, reason="bubblewrap cannot run here")
needs_inotify = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a watcher")


def _has_landlock():
    try:
        return bool(Landlock.probe(Path(), network=True))
    except Unavailable:
        return False


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def settle(folder):
    """A change within a tick of the first survey rightly causes a second."""
    latest = max(path.lstat().st_ctime_ns for path in (folder, *folder.rglob("*")))
    until(lambda: not disk.is_too_fresh(latest, time.time_ns()))


@dataclass
class Ended:
    code: int
    out: str
    err: str

    def events(self, kind=None):
        rows = map(json.loads, self.out.splitlines())
        return [row for row in rows if kind in (None, row.get("type"))]

    @property
    def result(self):
        return self.events()[-1]

    @property
    def notices(self):
        return "\n".join(event["text"] for event in self.events("notice"))

    @property
    def verdict(self):
        return self.events("receipt_written")[-1]["verdict"]

    @property
    def violations(self):
        return {v["name"] for v in self.verdict["violations"] if v["severity"] != "advisory"}

    @property
    def lanes(self):
        return {lane["id"]: lane["status"] for lane in self.result["lanes"]}


class Running:
    def __init__(self, project, words, **streams):
        self._project = project
        folder = Path(tempfile.mkdtemp(dir=project.scratch))
        self._files = [folder / "out", folder / "err"]
        with self._files[0].open("wb") as out, self._files[1].open("wb") as err:
            self.process = subprocess.Popen(
                [COMMAND, *words],
                cwd=project.root,
                env=project.env,
                start_new_session=True,
                **{"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | streams,
            )

    @property
    def out(self):
        return self._files[0].read_bytes().decode(errors="surrogateescape")

    @property
    def err(self):
        return self._files[1].read_text()

    def wait(self):
        ended = Ended(self.process.wait(), self.out, self.err)
        print(ended.out[-3000:], ended.err)
        if self._project.model.errors:
            raise self._project.model.errors[0]
        assert "Traceback" not in ended.err
        return ended


class Screen(Running):
    """The command on a pseudo-terminal."""

    def __init__(self, project, words):
        self._terminal, theirs = pty.openpty()
        super().__init__(project, words, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        os.set_blocking(self._terminal, False)
        self.shown = ""
        self._read_to = 0

    def expect(self, text):
        until(lambda: self._read() and text in self.shown[self._read_to :])
        self._read_to = self.shown.index(text, self._read_to) + len(text)

    def type(self, text):
        os.write(self._terminal, text.encode())

    def wait(self):
        until(lambda: self._read() and self.process.poll() is not None)
        self._read()
        os.close(self._terminal)
        return super().wait()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._terminal, 65536):
                self.shown += data.decode(errors="replace")
        return True


class Project:
    def __init__(self, scratch, model):
        self.scratch = scratch.resolve()
        self.model = model
        self.root = self.scratch / "café project"
        self.data = self.scratch / "data"
        self.root.mkdir()
        (self.scratch / "home").mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "HOME": str(self.scratch / "home"),
            "LUMI_HOME": str(self.data),
            "LUMI_API_KEY": KEY,
            "LUMI_LANGUAGE_SERVER_PATH": "",  # none that happens to be on the machine
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # a project's own tests start faster
            "STARTED_BY_TEST": str(self.scratch),
        }

    def __setitem__(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def __getitem__(self, path):
        return (self.root / path).read_bytes().decode(errors="surrogateescape")

    def __contains__(self, path):
        return os.path.lexists(self.root / path)

    def at_home(self, path, content):
        file = self.scratch / "home" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return file

    def program(self, name, body):
        """Puts a shell script first on PATH."""
        folder = self.scratch / "bin"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def use_sandbox(self, name):
        """`best`, or `landlock` as on Ubuntu 24.04, where bubblewrap cannot start."""
        if name == "landlock":
            if not _has_landlock():
                pytest.skip("this system has no Landlock")
            self.program("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")

    def hook(self, name, body, folder=".dietcoderules/hooks"):
        self[f"{folder}/{name}"] = f"#!/bin/sh\n{body}\n"
        (self.root / folder / name).chmod(0o755)

    def git(self, *words, cwd="."):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-c", "maintenance.auto=false", *words]
        return subprocess.check_output(command, cwd=self.root / cwd, env=self.env, text=True)

    def commit(self, cwd="."):
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "first commit"]):
            self.git(*words, cwd=cwd)

    def commit_as_someone(self):
        """With an identity that LUMI's own commits can use."""
        self.commit()
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def job(self, verify=None, setup=None, **lanes):
        """Each lane plays the script that has its name."""
        top = {"verify": verify, "setup": setup}
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in top.items() if value)
        for name, keys in lanes.items():
            keys = {"id": name, "model": name, "prompt": f"Task {name}.", **keys}
            text += "[[lane]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())
        path = self.scratch / f"job-{'-'.join(lanes)[:50]}.toml"
        path.write_text(text)
        return ["--job", str(path)]

    def words(self, *words):
        return ["run", "--base-url", self.model.url, "--model", "agent", *words]

    def start(self, *words):
        return Running(self, self.words("--json", *words))

    def screen(self, *words):
        return Screen(self, self.words(*words))

    def run(self, *words):
        return self.start(*words).wait()

    def command(self, *words, **streams):
        return Running(self, words, **streams).wait()

    def play(self, *turns, options=("--yes",)):
        """Runs one agent to its end, and returns what it was told after each turn."""
        self.model.play("agent", *turns)
        assert self.run("Work.", *options).code == 0
        return self.model.told()

    def database(self):
        return connect(next(self.data.rglob("dietcode.db")))

    def receipt(self):
        """The authoritative one of the latest task's last swarm."""
        return self.command("receipts", "show", "--json").result

    def checkpoints(self, *task):
        return [str(row["id"]) for row in self.command("checkpoints", "--json", *task).events()]

    def restore(self, checkpoint, *words):
        return self.command("restore", checkpoint, "--yes", *words)

    def files(self):
        """Every file's mode and bytes."""
        found = (path for path in self.root.rglob("*") if path.is_symlink() or path.is_file())
        return {
            str(path.relative_to(self.root)): (
                path.lstat().st_mode,
                os.readlink(path) if path.is_symlink() else path.read_bytes(),
            )
            for path in found
        }

    def processes(self, such_that=lambda process: True):
        """The live processes that this project's runs started. Any may end as it is looked at."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                is_ours = process.environ().get("STARTED_BY_TEST") == str(self.scratch)
                if is_ours and such_that(process):
                    found.append(process)
        return found

    def sleepers(self):
        return self.processes(lambda process: process.name() == "sleep")

    def kill_all(self):
        """As a loss of power would: none gets to see another end."""
        until(self._kill_once)

    def _kill_once(self):
        """Returns whether none was left. One may start another just as it is listed."""
        victims = self.processes()
        for action in (psutil.Process.suspend, psutil.Process.kill):
            for process in victims:
                with contextlib.suppress(psutil.Error):
                    action(process)
        return not victims

    def close(self):
        try:
            until(lambda: not self.processes(), seconds=10)
        finally:
            for process in self.processes():
                process.kill()
        for log in self.data.rglob("actors.log"):
            assert "Traceback" not in log.read_text(), log.read_text()
