"""Lanes that share a check and are ready to merge. Those that wait are checked together.

A batch that passes lands lane by lane. One that fails, or takes far longer than the check should,
is halved, and the halves are checked side by side until the lane at fault stands alone.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from lumi_actors.governance import violations
from lumi_actors.governance.lessor import Lessor
from lumi_actors.messages import host
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.events import Checked
from lumi_actors.messages.governance import Claim, Merge, Violation
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.runtime.mailbox import Mailbox

# What to land, why not, or None to propose again.
Verdict = host.Proposal | Violation | None

LEAST_PATIENCE, PATIENCE_FACTOR = 3.0, 3  # seconds, and times the longest check that has passed


@dataclass(eq=False)
class Entry:
    request: Merge
    proposal: host.Proposal
    passed: Sequence[str]  # the checks that this very proposal has passed
    verdict: asyncio.Future[Verdict] = field(default_factory=asyncio.Future)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    has_landed: bool = False

    @property
    def lane(self) -> str:
        return self.request.lane.id

    @property
    def claim(self) -> Claim:
        """What it has yet to lease."""
        is_leased = self.request.lane.write_set and self.request.lease
        return Claim() if is_leased else Claim(paths=self.proposal.paths)

    def tell(self, verdict: Verdict) -> None:
        if not self.verdict.done():
            self.verdict.set_result(verdict)


class MergeQueue:
    def __init__(self, mailbox: Mailbox, lessor: Lessor) -> None:
        self._mailbox, self._lessor = mailbox, lessor
        self._waiting: list[Entry] = []
        self._rounds: list[asyncio.Task[None]] = []
        self._seconds = 0.0

    @contextlib.asynccontextmanager
    async def turn(self, entry: Entry) -> AsyncIterator[Verdict]:
        """A lane lands in its own task, so that stopping the lane stops that too."""
        self._seconds = max(self._seconds, entry.request.check_seconds)
        self._waiting.append(entry)
        if len(self._waiting) == 1:
            self._rounds = [each for each in self._rounds if not each.done()]
            self._rounds.append(asyncio.create_task(self._round(self._rounds[-1:])))
        try:
            yield await entry.verdict
        finally:
            entry.left.set()

    @property
    def _patience(self) -> float:
        return LEAST_PATIENCE + PATIENCE_FACTOR * self._seconds

    async def _round(self, ahead: list[asyncio.Task[None]]) -> None:
        """It would spoil the check of the round ahead, but does not wait for one that hangs."""
        if ahead:
            await asyncio.wait(ahead, timeout=self._patience)
        batch, self._waiting = self._waiting, []
        await self._settle(batch)

    async def _settle(self, batch: list[Entry]) -> None:
        try:
            proposals = {entry.lane: entry.proposal for entry in batch if not entry.verdict.done()}
            stacked = await self._mailbox.ask(host.Stack(proposals))
            if members := [entry for entry in batch if entry.lane in stacked]:
                await self._decide(members, stacked)
        except Exception as error:
            for entry in (entry for entry in batch if not entry.verdict.done()):
                entry.verdict.set_exception(error)
        for entry in batch:
            entry.tell(None)

    async def _decide(self, members: list[Entry], stacked: dict[str, host.Proposal]) -> None:
        outputs = await self._checked(members, stacked[members[-1].lane].merged)
        is_held_up = await self._lessor.blocked({entry.lane: entry.claim for entry in members})
        if is_held_up or any(entry.verdict.done() for entry in members):
            return  # what was checked cannot land whole, so the rest go round again
        failed = [(command, output) for command, output in outputs.items() if not output.passed]
        if len(members) > 1 and (failed or not outputs):
            half = len(members) // 2
            await asyncio.gather(self._settle(members[:half]), self._settle(members[half:]))
            return
        checked = (
            Checked(entry.lane, command, outputs[command].passed, outputs[command].text)
            for entry in members
            for command in entry.request.checks
            if command in outputs
        )
        await self._mailbox.ask(Record(tuple(checked)))
        for entry in members:
            entry.tell(violations.failed_check(*failed[0]) if failed else stacked[entry.lane])
            await entry.left.wait()
            if not entry.has_landed:  # those behind it were checked with its work
                return

    async def _checked(self, members: list[Entry], tree: str | None) -> dict[str, host.Output]:
        """By command. Nothing if a lane is stopped meanwhile, or if a batch is overdue."""
        runs: dict[str, asyncio.Task[host.Output]] = {}
        for entry in members:
            known = entry.passed if len(members) == 1 and entry.proposal.merged == tree else ()
            for command in (each for each in entry.request.checks if each not in known):
                await self._mailbox.tell(ShowStep(entry.lane, f"checking: {command}"))
                if command not in runs:
                    run = self._mailbox.ask(host.RunCheck(command, tree, entry.request.setup))
                    runs[command] = asyncio.create_task(run)
        began, everything = time.monotonic(), asyncio.create_task(asyncio.wait(runs.values()))
        limit = self._patience if self._seconds and len(members) > 1 else None
        either: list[asyncio.Future[Any]] = [everything, *(entry.verdict for entry in members)]
        try:
            await asyncio.wait(either, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
            if not everything.done():
                return {}
        finally:
            for task in runs.values():
                task.cancel()
        outputs = {command: task.result() for command, task in runs.items()}
        if all(output.passed for output in outputs.values()):
            self._seconds = max(self._seconds, time.monotonic() - began)
        return outputs
