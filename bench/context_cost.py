"""What a long task costs in input tokens, beside two simpler ways to handle its context.

A token is four bytes of the request. The messages that begin a request exactly as they began the
one before count as cached, at a tenth of the price.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

from lumi_actors.context.markers import ESCAPE_NOTE, escaped
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.testing.scripted_model import Json, ModelRequest, ScriptedModel, ScriptedReply

import long_task

RUNS = ((300, 32_000), (300, 200_000), (1000, 32_000), (1000, 200_000))  # turns and window
CACHED_PRICE = 0.1
UNMASKED = 10

_MARKER = re.compile(r'<system_context_projection [^>]*\bref="([^"]+)"')
_COMMAND = str(Path(sys.executable).with_name("lumi-swarm"))


class Meter:
    def __init__(self) -> None:
        self.cost = 0.0
        self.appends = 0
        self.largest = 0
        self._last: list[str] = []

    def add(self, parts: list[str]) -> None:
        pairs = takewhile(lambda pair: pair[0] == pair[1], zip(parts, self._last, strict=False))
        cached = [part for part, _ in pairs]
        tokens = sum(map(len, parts)) // 4
        self.cost += tokens - (1 - CACHED_PRICE) * sum(map(len, cached)) / 4
        self.appends += bool(self._last) and len(cached) == len(self._last)
        self.largest = max(self.largest, tokens)
        self._last = parts


class MeteredModel(ScriptedModel):
    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = window
        self.overflows = 0
        self.lumi = Meter()
        self.everything = Meter()
        self.masking = Meter()
        self.sources: dict[str, str] = {}  # each result, as it was first sent
        self.markers: dict[str, str] = {}  # the call of each ref
        self.gaps: list[float] = []
        self._whole: list[tuple[str, str]] = []  # each message, plain and masked

    def answer(self, request: ModelRequest) -> ScriptedReply:
        earlier = self.requests.pop("agent", None)
        if earlier:
            self.gaps.append(request.received - (earlier[-1].answered or request.received))
        self.overflows += len(request.raw) // 4 > self.window
        messages = request.body["messages"]
        tools = json.dumps(request.body["tools"])
        self.lumi.add([tools, *map(json.dumps, messages)])
        self._whole += map(_both_ways, messages[-2:])  # a turn adds two, and so does the start
        self.everything.add([tools, *(plain for plain, _ in self._whole)])
        old = self._whole[: -2 * UNMASKED]
        recent = self._whole[-2 * UNMASKED :]
        self.masking.add([tools, *(masked for _, masked in old), *(plain for plain, _ in recent)])
        for message in (message for message in messages if message["role"] == "tool"):
            self.sources.setdefault(message["tool_call_id"], message["content"])
            found = _MARKER.match(message["content"])
            if found:
                self.markers[found[1]] = message["tool_call_id"]
        return super().answer(request)


def _both_ways(message: Json) -> tuple[str, str]:
    masked = message | {"content": "[Left out.]"} if message["role"] == "tool" else message
    return json.dumps(message), json.dumps(masked)


def _as_sent(source: str) -> str:
    """One of the files that the task reads holds a marker's tag."""
    return source if escaped(source) == source else escaped(source) + ESCAPE_NOTE


def measure(workspace: Path, turns: int, window: int) -> str:
    places = Places(workspace, workspace.parent / f"data-{turns}-{window}")
    with MeteredModel(window) as model:
        model.play("agent", *long_task.turns(workspace, turns))
        words = [_COMMAND, "run", "Find and mend the bugs.", "--yes", "--no-checkpoints"]
        words += ["--base-url", model.url, "--model", "agent", "-C", str(workspace)]
        words += ["--context-window", str(window), "--max-turns", str(turns + 1)]
        environment = os.environ | {"LUMI_HOME": str(places.home)}
        subprocess.run(words, env=environment, stdout=subprocess.DEVNULL, check=True)
    ledger = Compactions(places)
    lumi = model.lumi
    recovered = [(ledger.recover(ref), model.sources[call]) for ref, call in model.markers.items()]
    exact = sum(bool(found and _as_sent(found.text) == source) for found, source in recovered)
    gaps = [statistics.median(model.gaps[end - 50 : end]) * 1000 for end in (100, turns)]
    cells = [f"{turns:,}", f"{window:,}", f"{model.overflows}", f"{lumi.largest:,}"]
    cells += [
        f"{exact} of {len(recovered)}",
        f"{lumi.appends / turns:.0%}",
        f"{lumi.cost / 1e6:.2f}",
    ]
    cells += [
        f"{other.cost / 1e6:.2f} ({lumi.cost / other.cost:.2f}){'*' * (other.largest > window)}"
        for other in (model.everything, model.masking)
    ]
    return f"| {' | '.join(cells)} | {gaps[0]:.0f}, {gaps[1]:.0f} |"


def main() -> None:
    print(
        "| Turns | Window | Overflows | Largest request | Markers recovered | Only append", end=""
    )
    print(" | LUMI | Everything | Masking | Gap at turn 100, and at the end (ms) |")
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "project").resolve()
        long_task.prepare(workspace)
        for turns, window in RUNS:
            print(measure(workspace, turns, window), flush=True)
    print("Costs are in millions of uncached tokens. A star means that it would overflow.")


if __name__ == "__main__":
    main()
