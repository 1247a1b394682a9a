"""What LUMI itself costs: time for each turn, time and memory for each lane, and disk.

Runs the installed command against the scripted model. Memory figures need Linux.
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import psutil

from lumi_actors.demo.scripted import ScriptedModel, Turn, edit, read, shell

FILES, TURNS = 10_000, 60
LANE_TURNS, LATENCY = 10, 0.2

_COMMAND = str(Path(sys.executable).with_name("lumi-swarm"))

Step = Callable[[int], Turn]


class Bench:
    def __init__(self, scratch: Path, model: ScriptedModel) -> None:
        self._scratch, self._model, self._runs = scratch, model, 0
        self._root, self._data = scratch / "project", scratch / "data"
        self._flags: list[str] = []
        for number in range(FILES):
            self._reset(number)

    def turn_gaps(self, step: Step, in_lane: bool) -> list[float]:
        """Milliseconds from the end of each reply to the next request, the tool's work included."""
        (name,) = self._run(1 if in_lane else 0, TURNS, step, latency=0)[0]
        requests = self._model.requests[name][1:]  # the first turn of a lane builds its checkout
        return [(b.received - a.answered) * 1000 for a, b in pairwise(requests)]

    def checkpoint_cost(self, step: Step) -> float:
        """Milliseconds that checkpoints add to a turn of the root agent."""
        medians = []
        for flag in ("--checkpoints", "--no-checkpoints"):
            self._flags = [flag]
            medians.append(statistics.median(self.turn_gaps(step, in_lane=False)))
        self._flags = []
        return medians[0] - medians[1]

    def checkpoint_size(self, edits: int) -> tuple[float, float]:
        """MB of a new data folder after so many edits, before and after a full clean-up."""
        self._data, self._flags = self._scratch / "new-data", ["--max-turns", str(edits + 1)]
        self._run(0, edits, STEPS["edit"], latency=0)
        storage = [_COMMAND, "storage", "--full", "--json", "-C", str(self._root)]
        report = json.loads(subprocess.check_output(storage, env=self._environment))
        return (report["total"] + report["freed"]) / 1e6, report["total"] / 1e6

    @property
    def _environment(self) -> dict[str, str]:
        return os.environ | {"LUMI_HOME": str(self._data)}

    def swarm(self, lanes: int, step: Step, weigh: bool) -> float:
        """Seconds for the whole run or, since weighing slows it, its peak memory in MB."""
        _, seconds, peak = self._run(lanes, LANE_TURNS, step, LATENCY, weigh)
        return peak / 1e6 if weigh else seconds

    def _run(
        self, lanes: int, turns: int, step: Step, latency: float, weigh: bool = False
    ) -> tuple[list[str], float, int]:
        self._runs += 1
        self._model.latency = latency
        names = [f"m{self._runs}-{lane}" for lane in range(max(1, lanes))]
        for lane, name in enumerate(names):
            numbers = range(lane * turns, (lane + 1) * turns)
            self._model.play(name, *map(step, numbers))
            for number in numbers:
                self._reset(number)
        job = self._scratch / "job.toml"
        job.write_text("".join(f'[[lane]]\nprompt = "Work."\nmodel = "{n}"\n' for n in names))
        work = ["--job", str(job), "--max-lanes", str(lanes)] if lanes else ["Work."]
        command = [_COMMAND, "run", *work, *self._flags]
        command += ["--base-url", self._model.url, "--model", names[0], "--yes", "--json"]
        started, peak = time.monotonic(), 0
        process = psutil.Popen(
            command, cwd=self._root, env=self._environment, stdout=subprocess.DEVNULL
        )
        while weigh and process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(0.05)
        if process.wait():
            sys.exit(f"The run failed: {command}")
        return names, time.monotonic() - started, peak

    def _reset(self, number: int) -> None:
        file = self._root / _path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{line} = {number}\n" for line in range(100)))


def _path(number: int) -> str:
    return f"package{number // 100}/module{number}.py"


def _memory(process: psutil.Process) -> int:
    """Proportional set size, which counts a shared page once over all the processes."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


STEPS: dict[str, Step] = {
    "read": lambda number: read(_path(number)),
    "edit": lambda number: edit(_path(number), f"value_50 = {number}", "value_50 = None"),
    "command": lambda number: shell(f"echo {number}"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        bench = Bench(Path(scratch), model)
        print(f"Turn overhead in ms on {FILES:,} files: median (95th percentile) of {TURNS} turns")
        for name, step in STEPS.items():
            cells = []
            for in_lane in (False, True):
                gaps = bench.turn_gaps(step, in_lane)
                slow = statistics.quantiles(gaps, n=20)[-1]
                cells.append(f"{statistics.median(gaps):6.1f} ({slow:5.1f})")
            print(f"  {name:8} root agent {cells[0]}   lane {cells[1]}")
        for name in ("edit", "command"):
            print(f"Checkpoints add {bench.checkpoint_cost(STEPS[name]):.1f} ms to each {name}")
        alone = (LANE_TURNS + 1) * LATENCY
        print(f"Lanes of {LANE_TURNS} edits and a merge; the model alone takes {alone:.1f} s")
        base = bench.swarm(1, STEPS["edit"], weigh=True)
        for lanes in (1, 8, 32):
            seconds = bench.swarm(lanes, STEPS["edit"], weigh=False)
            memory = bench.swarm(lanes, STEPS["edit"], weigh=True) if lanes > 1 else base
            added = f", {(memory - base) / (lanes - 1):.1f} MB an added lane" if lanes > 1 else ""
            rate = lanes * (LANE_TURNS + 1) / seconds
            print(
                f"  {lanes:2} lanes {seconds:5.1f} s, {rate:3.0f} turns/s, {memory:.0f} MB{added}"
            )
        loose, packed = bench.checkpoint_size(500)
        print(f"500 checkpoints take {loose:.1f} MB, and {packed:.1f} MB after a full clean-up")


if __name__ == "__main__":
    main()
