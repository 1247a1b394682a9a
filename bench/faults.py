"""Kills LUMI's processes at seeded moments of a multi-lane job, resumes it, and compares the
workspace with that of an undisturbed run. At other moments a person edits a file that lanes change
too, or switches to another branch for a while.

    python bench/faults.py [FIRST_SEED [COUNT]]

The scripted model behaves as a careful one would: told that a command's outcome is unknown, it
looks before it runs the command again. So a doubled line is LUMI's doing, and so is a missing one.
"""

import contextlib
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import remove
from lumi_actors.testing.scripted_model import (
    ModelRequest,
    Script,
    ScriptedModel,
    ScriptedReply,
    edit,
    finish,
    read,
    shell,
)

from person import Files, Person, files_in
from run_processes import ACTORS, processes_of

VICTIMS = (
    *ACTORS,
    "lane",
    "supervisor",
    "session",
    "command",
    "everything",
    "mid-merge",
    "interrupt",
)
BY_THE_PERSON = ("edit", "switch", "switch and back")
OWN_LANES = ("a", "b", "c", "bulk", "last")  # each plays the script of its name
CANDIDATES = ("wordy", "neat")  # of the lane `best`
LANDING = (*OWN_LANES, "d", "best#2")  # `d` is an outside agent
BULK_FILES = 150
FAULTS_PER_RUN = 3
MOST_RUNS = 12
BRANCH = "work"
WAITING = 3  # the exit status

TrialRunner = Callable[[int, Path], tuple[Files, Counter[str]]]


def append(path: str, line: str) -> Generator[ScriptedReply, ModelRequest, None]:
    while "unknown" in (yield shell(f"echo {line} >> {path}")).news:
        if line in (yield read(path)).news:
            return


def editor(name: str, row: int) -> Script:
    yield from append(f"{name}.log", f"{name}-first")
    yield edit("shared.txt", f"row {row}.", f"row {row}.\nadded by {name}")  # twice would show
    yield from append(f"{name}.log", f"{name}-second")
    # Every editor changes this line, so all but one must repair a conflict.
    while True:
        told = (yield read("names.txt")).news  # which may also tell of others' changes
        line = next(line for line in told.splitlines() if line.startswith("Names:"))
        yield edit("names.txt", line, " ".join(sorted([*line.split(), name])))
        if "Conflict" not in (yield finish()).news:
            return


def bulk() -> Script:
    rewrite = "for f in bulk/*; do echo new > $f; done"
    news = (yield shell(rewrite)).news
    while "unknown" in news:
        news = (yield shell(rewrite)).news
    assert "Exit code 0" in news, news


def last() -> Script:
    yield from append("a.log", "last-was-here")


def candidate(lines: int) -> Script:
    """If both landed, or the longer one, it would show."""
    for number in range(lines):
        yield from append(f"best-of-{lines}.log", f"line-{number}")


class Trial:
    victims: tuple[str, ...] = VICTIMS

    def __init__(self, scratch: Path, model: ScriptedModel, seed: int | None) -> None:
        self.landed = Counter[str]()  # the faults that found their victim
        self._random = random.Random(seed)
        self._model = model
        self._faults = self._random.choices(self.victims, k=0 if seed is None else FAULTS_PER_RUN)
        if seed is not None:
            self._faults += self._random.sample(BY_THE_PERSON, k=2)
            self._random.shuffle(self._faults)
        self._is_on_branch = seed is not None and seed % 4 == 3
        self._root = scratch / "project"
        self._job = scratch / "job.toml"
        self._person = Person(Places(self._root.resolve(), scratch / "data"), "shared.txt")
        self._mark = str(scratch)
        self._environment = os.environ | {"LUMI_HOME": str(scratch / "data"), "TRIAL": self._mark}
        (self._root / "bulk").mkdir(parents=True)
        (self._root / "shared.txt").write_text("".join(f"row {n}.\n" for n in range(30)))
        (self._root / "names.txt").write_text("Names:\n")
        for number in range(BULK_FILES):
            (self._root / f"bulk/{number:03}").write_text("old\n")
        model.script(lambda: editor("a", 0), "a")
        model.script(lambda: editor("b", 10), "b")
        model.script(lambda: editor("c", 20), "c")
        model.script(bulk)
        model.script(last)
        model.script(lambda: candidate(2), "wordy")
        model.script(lambda: candidate(1), "neat")
        shutil.copy(Path(__file__).with_name("careful_agent.py"), self._root)
        agent = shlex.join([os.path.realpath(sys.executable), "careful_agent.py"])
        extra = {"bulk": 'write_set = ["bulk/"]', "last": 'depends_on = ["a", "bulk"]'}
        lanes = [
            f'[[lane]]\nid = "{n}"\nmodel = "{n}"\nprompt = "Go."\n{extra.get(n, "")}'
            for n in OWN_LANES
        ]
        lanes.append(f'[[lane]]\nid = "d"\nprompt = "Go."\nagent = {json.dumps(agent)}')
        lanes.append(f'[[lane]]\nid = "best"\nprompt = "Go."\nmodels = {json.dumps(CANDIDATES)}')
        # The check fails on a merge that is half applied.
        self._job.write_text("\n".join(['verify = "test $(sort -u bulk/* | wc -l) = 1"', *lanes]))

    def run(self) -> Files:
        sandbox = self._random.choice(["bubblewrap", "Landlock", "off"])
        if sandbox == "Landlock":
            self._break_bubblewrap()
        start = ["run", "--job", str(self._job), "--base-url", self._model.url, "--yes"]
        words = [*start, "--sandbox", "off" if sandbox == "off" else "auto"]
        if self._faults:
            self._person.commit_the_project()
        if self._is_on_branch:
            words += ["--branch", BRANCH]
        for _ in range(MOST_RUNS):
            switches = self._person.switches
            status, output, was_hit = self._attempt([*words, *self._prepare_attempt()])
            self._person.switch_back()
            if status == 0:
                self._check_journal()
                self._person.take_edits_out()
                if self._is_on_branch:
                    self._check_out_the_branch()
                return files_in(self._root)
            is_waiting = status == WAITING and self._person.switches > switches
            assert was_hit or is_waiting, f"exit {status} with no fault: {output[-2000:]}"
            words = ["resume"] if self._lumi("tasks", "--json").stdout else words
        raise AssertionError("the job never finished")

    def _prepare_attempt(self) -> list[str]:
        """Returns further options."""
        return []

    def _break_bubblewrap(self) -> None:
        """As on Ubuntu 24.04, where it is installed and cannot start."""
        program = self._root.with_name("bin") / "bwrap"
        program.parent.mkdir()
        program.write_text("#!/bin/sh\nexit 1\n")
        program.chmod(0o755)
        self._environment["PATH"] = f"{program.parent}:{self._environment['PATH']}"

    def _attempt(self, words: list[str]) -> tuple[int, str, bool]:
        with tempfile.TemporaryFile("w+") as output:
            process = psutil.Popen(
                [_COMMAND, *words, "--json"],
                cwd=self._root,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            was_hit = False
            while self._faults and not was_hit and self._await_moment(process, self._faults[0]):
                fault = self._faults.pop(0)
                if fault in BY_THE_PERSON:
                    self._act(fault)
                else:
                    was_hit = self._strike(process, fault)
            status = process.wait(120) or 0
            deadline = time.monotonic() + 5
            while self._processes():
                assert time.monotonic() < deadline, "a process outlived the command"
                time.sleep(0.02)
            output.seek(0)
            return status, output.read(), was_hit

    def _await_moment(self, process: psutil.Popen, victim: str) -> bool:
        """Some more requests, and then a little longer. Returns False if the run ends first."""
        if victim == "mid-merge" and self._is_on_branch:
            return self._await_commit(process)
        if victim == "mid-merge" and self._is_old("bulk/000"):
            while process.poll() is None and len(self._model.requests["bulk"]) < 2:
                time.sleep(0.001)  # it cannot land before it has heard of its command
            while process.poll() is None and self._is_old("bulk/000"):
                pass
            return process.poll() is None
        target = self._requests() + self._random.randint(1, 10)
        while process.poll() is None and self._requests() < target:
            time.sleep(0.001)
        time.sleep(self._random.uniform(0, 0.15) ** 2 * 10)
        return process.poll() is None

    def _await_commit(self, process: psutil.Popen) -> bool:
        """Just as the branch moves, for the first, second or third time."""
        ref = self._root / ".git/refs/heads" / BRANCH
        tips: set[bytes] = set()
        wanted = self._random.randint(2, 4)
        while process.poll() is None and len(tips) < wanted:
            with contextlib.suppress(FileNotFoundError):
                tips.add(ref.read_bytes())
        return process.poll() is None

    def _act(self, deed: str) -> None:
        """After a plain switch, the person stays away until the command ends or they next act."""
        self._person.switch_back()
        self.landed[deed] += 1
        if deed == "edit":
            self._person.edit()
            return
        self._person.switch_away()
        if deed == "switch and back":
            time.sleep(self._random.uniform(0, 0.3))
            self._person.switch_back()

    def _strike(self, process: psutil.Popen, victim: str) -> bool:
        """Returns whether the command itself is expected to end of it."""
        with contextlib.suppress(psutil.Error, LookupError):  # it may be between two lives
            session = process.children()[0]
            supervisor = min(session.children(), key=lambda child: (child.create_time(), child.pid))
            named, lanes = processes_of(supervisor)
            if victim in ("everything", "mid-merge"):
                self._kill_everything([*named.values(), supervisor, session, process, *lanes])
                is_half = self._is_old(f"bulk/{BULK_FILES - 1}") != self._is_old("bulk/000")
                victim = "mid-merge" if is_half else "everything"
            elif victim == "interrupt":
                process.terminate()
            else:
                lane = self._random.choice(lanes) if victim == "lane" else None
                named |= {"supervisor": supervisor, "session": session, "command": process}
                (lane or named[victim]).kill()
            self.landed[victim] += 1
        return victim not in (*ACTORS, "lane")

    def _kill_everything(self, first: list[psutil.Process]) -> None:
        """All are stopped before any is killed, so that none sees another end."""
        stopped: set[psutil.Process] = set()
        while first:
            for process in first:
                with contextlib.suppress(psutil.Error):
                    process.suspend()
            stopped.update(first)
            first = [process for process in self._processes() if process not in stopped]
        for process in stopped:
            with contextlib.suppress(psutil.Error):
                process.kill()

    def _check_journal(self) -> None:
        events = [json.loads(line) for line in self._lumi("show", "--json").stdout.splitlines()]
        replies = [event for event in events if event["type"] == "model_replied"]
        messages = [event["reply"]["message"] for event in replies]
        calls = Counter(call["id"] for each in messages for call in each.get("calls", ()))
        assert max(calls.values()) == 1, "an answered model call was repeated"
        ends = Counter(e["lane"] for e in events if e["type"] == "concluded")
        assert ends == Counter(LANDING), f"lanes did not each finish once: {ends}"
        assert not self._model.errors, self._model.errors
        verdicts = [event["verdict"] for event in events if event["type"] == "receipt_written"]
        assert verdicts[-1]["sealed"], "the last receipt is not sealed"
        hard = [v for each in verdicts for v in each["violations"] if v["severity"] == "hard"]
        assert not hard, f"a crash was taken for a violation: {hard}"
        self._lumi("receipts", "verify")

    def _check_out_the_branch(self) -> None:
        assert not self._person.git("status", "--porcelain"), "the checkout has changed"
        commits = int(self._person.git("rev-list", "--count", f"HEAD..{BRANCH}"))
        assert commits == len(LANDING), f"{commits} commits"
        self._person.git("checkout", "--quiet", BRANCH)

    def _lumi(self, *words: str) -> subprocess.CompletedProcess[bytes]:
        command = [_COMMAND, *words, "-C", str(self._root)]
        return subprocess.run(command, env=self._environment, capture_output=True, check=True)

    def _processes(self) -> list[psutil.Process]:
        """Those that this trial started."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TRIAL") == self._mark:
                    found.append(process)
        return found

    def _requests(self) -> int:
        return sum(len(self._model.requests[name]) for name in (*OWN_LANES, *CANDIDATES))

    def _is_old(self, path: str) -> bool:
        return (self._root / path).read_bytes() == b"old\n"


_COMMAND = str(Path(sys.executable).with_name("lumi-swarm"))


def trial(seed: int | None, scratch: Path) -> tuple[Files, Counter[str]]:
    """With no seed, nothing is killed."""
    with ScriptedModel() as model:
        one = Trial(scratch, model, seed)
        return one.run(), one.landed


def compare(disturbed: TrialRunner, first: int = 0, count: int = 500) -> None:
    """A seed's timing never repeats exactly, so the folder of one that fails is kept."""
    scratch = Path(tempfile.mkdtemp(prefix="lumi-faults-"))
    expected = trial(None, scratch / "calm")[0]
    landed = Counter[str]()
    failures = 0
    with ProcessPoolExecutor() as pool:
        seeds = {seed: scratch / str(seed) for seed in range(first, first + count)}
        for seed, run in {
            seed: pool.submit(disturbed, seed, seeds[seed]) for seed in seeds
        }.items():
            if run.exception() or run.result()[0] != expected:
                failures += 1
                files = {} if run.exception() else run.result()[0]
                wrong = [name for name in files | expected if files.get(name) != expected.get(name)]
                print(f"{seeds[seed]}: {run.exception() or wrong[:5]!r}", flush=True)
            else:
                landed += run.result()[1]
                remove(seeds[seed])
    remove(scratch / "calm" if failures else scratch)
    print(f"{count - failures} of {count} seeds match an undisturbed run. Faults: {dict(landed)}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    compare(trial, *map(int, sys.argv[1:]))
