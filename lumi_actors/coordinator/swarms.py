"""One attempt at a swarm, from its baseline to its receipt."""

import contextlib
from collections.abc import Sequence

from lumi_actors.coordinator.admission import Admission
from lumi_actors.coordinator.checks import Checks
from lumi_actors.coordinator.inquiry import Inquiry
from lumi_actors.coordinator.runner import Runner
from lumi_actors.coordinator.scheduler import Scheduler
from lumi_actors.coordinator.state import LaneState
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.events import LaneUpdated, ReceiptWritten
from lumi_actors.messages.governance import Seal
from lumi_actors.messages.verdicts import LaneRecord, Phase, SwarmRecord, Verdict

_CUT_OFF = ("queued", "running", "waiting", "interrupted")


class Swarms:
    def __init__(
        self, runner: Runner, checks: Checks, inquiry: Inquiry, admission: Admission
    ) -> None:
        self._runner, self._checks, self._inquiry = runner, checks, inquiry
        self._admission = admission
        self._ledger, self._state = runner.ledger, runner.ledger.state
        self._phases: dict[str, Phase] = {}  # of attempts that have no receipt yet
        self._troubles: dict[str, str] = {}

    @property
    def trouble(self) -> str | None:
        """What fails the task, and shows in no lane's status."""
        return "\n".join(filter(None, self._troubles.values())) or None

    async def finish_loose_ends(self) -> list[LaneState]:
        """Runs the lanes that were retried and cut off, or now have a budget, and returns them."""
        ran = []
        for swarm in list(self._state.jobs):
            lanes = self._state.swarm(swarm)
            funded = [s for s in lanes if s.cause == "budget" and not self._admission.shortage(s)]
            cut_off = [s for s in lanes if s.status in _CUT_OFF]
            skipped = [s for s in lanes if s.status == "skipped" and (funded or cut_off)]
            if funded or cut_off or self._needs_judging(swarm):
                await self.run(swarm, loose := [*funded, *cut_off, *skipped])
                ran += loose
        return ran

    def _needs_judging(self, swarm: str) -> bool:
        """A whole swarm that an earlier run left unsealed gets another hearing."""
        lanes, verdict = self._state.swarm(swarm), self._state.verdicts.get(swarm)
        is_whole = all(lane.status == "completed" for lane in lanes)
        is_open = bool(verdict and not verdict.sealed and swarm not in self._troubles)
        return any(lane.is_unjudged for lane in lanes) or (is_whole and is_open)

    async def run(self, swarm: str, lanes: Sequence[LaneState]) -> Verdict:
        self._phases[swarm] = "baseline"
        await self._checks.start_baseline(swarm)
        self._phases[swarm] = "lanes"
        await Scheduler(self._runner, [s for s in lanes if s.status != "completed"]).run()
        statuses = {lane.status for lane in self._state.swarm(swarm)}
        if "waiting" in statuses:
            return await self.seal(swarm, "lanes")
        if statuses == {"completed"} and any(s.findings for s in self._state.swarm(swarm)):
            self._phases[swarm] = "probes"
            await self._inquiry.settle(swarm)
        self._phases[swarm] = "final_check"
        return await self.seal(swarm, "done", await self._checks.final_trouble(swarm))

    async def abandon(self) -> None:
        """An attempt that was cut off still leaves a receipt, if one can be written."""
        for swarm, phase in list(self._phases.items()):
            with contextlib.suppress(LumiError):
                await self.seal(swarm, phase)

    async def seal(self, swarm: str, phase: Phase, failed_check: str | None = None) -> Verdict:
        state, last = self._state, self._state.verdicts.get(swarm)
        cut_off = [name for name, probe in state.probes.items() if probe.status == "running"]
        await self._ledger.record(*(LaneUpdated(name, "interrupted") for name in cut_off))
        probes = state.probes_of(swarm)
        record = SwarmRecord(
            swarm=swarm,
            phase=phase,
            lanes=tuple(map(_record, state.swarm(swarm))),
            probe_lanes=tuple(_record(state.probes[probe.lane]) for probe in probes),
            probes=probes,
            failed_check=failed_check,
            parent=last.attempt if last else None,
        )
        verdict = await self._runner.mailbox.ask(Seal(record))
        self._phases.pop(swarm, None)
        await self._ledger.record(ReceiptWritten(swarm, verdict))
        # A lane that has failed says for itself why.
        failed = {each.lane.id for each in record.lanes if each.status == "failed"}
        hard = [f"{found}." for found in verdict.hard if found.lane not in failed]
        self._troubles[swarm] = "\n".join(filter(None, [failed_check, *hard[:10]]))
        return verdict


def _record(state: LaneState) -> LaneRecord:
    return LaneRecord(
        lane=state.lane,
        attempt=state.attempt,
        status=state.status,
        cause=state.cause,
        summary=state.summary,
        usage=state.usage,
        merged=tuple(state.merged),
        refusals=tuple(state.refusals),
        findings=state.findings,
        tool_calls=state.tool_calls,
        ran=state.is_unjudged,
    )
