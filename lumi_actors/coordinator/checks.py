"""The check of a task or a job: which command it is, and when it decides."""

import asyncio

from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.messages.checks import MAX_NAMED_FAILURES, Checkable, Outcome
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Baseline, Checked, Notice
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.governance import JobCheck, RunJobCheck, Violation
from lumi_actors.messages.host import CheckWorkspace
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.landing import SnapshotTarget, WeakenedByRoot
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import JOB
from lumi_actors.messages.text import clip, some
from lumi_actors.messages.wording import BUILD_FIRST
from lumi_actors.runtime.mailbox import Mailbox


class Checks:
    def __init__(self, spec: RunSpec, mailbox: Mailbox, journal: JournalWriter) -> None:
        self._options = spec.options
        self._workspaces_check = spec.custom.check
        self._mailbox = mailbox
        self._journal = journal
        self._baselines: dict[str, asyncio.Task[None]] = {}

    def of(self, swarm: str) -> JobCheck:
        """Options win over the job file."""
        options = self._options
        job = self._journal.state.jobs.get(swarm)
        command = options.verify or (job and job.verify) or self._workspaces_check
        return JobCheck(
            swarm=swarm,
            command=None if options.mode == "plan" else command,
            setup=options.setup or (job.setup if job else None),
            test_report=options.test_report or (job.test_report if job else None),
        )

    async def start_baseline(self, swarm: str) -> None:
        """Runs the job's check on the starting files, while the lanes get to work."""
        check = self.of(swarm)
        if check.command and self._baseline_of(swarm) is None:
            start = await self._mailbox.ask(SnapshotTarget())
            self._baselines[swarm] = asyncio.create_task(self._run_baseline(check, start))

    async def await_baseline(self, swarm: str) -> None:
        if self.of(swarm).command and self._baseline_of(swarm) is None:
            await asyncio.shield(self._baselines[swarm])

    def failed_at_the_start(self, swarm: str) -> bool:
        baseline = self._baseline_of(swarm)
        return baseline is not None and not baseline.passed

    async def final_trouble(self, swarm: str) -> str | None:
        """A job's check that failed at the start decides at the end."""
        check = self.of(swarm)
        if swarm != JOB or not check.command or ROOT in self._journal.state.lanes:
            return None
        await self.await_baseline(swarm)
        baseline = self._baseline_of(swarm)
        if baseline is None or baseline.passed:
            return None
        await self._mailbox.tell(ShowStep(ROOT, f"checking: {check.command}"))
        end = await self._mailbox.ask(RunJobCheck(check, await self._mailbox.ask(SnapshotTarget())))
        is_all_named = end.is_complete and 0 < len(end.failures) < MAX_NAMED_FAILURES
        is_no_worse = is_all_named and set(end.failures) <= set(baseline.failures)
        outcome: Outcome | None = "no_worse" if is_no_worse and not end.passed else None
        checked = Checked(
            lane=ROOT,
            command=check.command,
            passed=end.passed,
            output=end.output,
            outcome=outcome,
            failures=end.failures,
        )
        await self._journal.record(checked)
        if end.passed:
            return None
        if is_no_worse:
            still = f"Only what failed at the start still fails: {some(end.failures, 10)}."
            return f"The check fails: {check.command}\n{still}"
        return f"The check fails: {check.command}\n{clip(end.output, 2000)}"

    async def of_workspace(self) -> Violation | None:
        command = self.of(JOB).command
        if not command:
            return None
        await self._mailbox.tell(ShowStep(ROOT, f"checking: {command}"))
        output = await self._mailbox.ask(CheckWorkspace(command))
        await self._journal.record(Checked(ROOT, command, output.passed, output.text))
        if output.passed:
            await self._name_weakenings(command)
            return None
        advice = f"Fix the cause and attempt completion again.\n\n{output}"
        ending = "timed out" if output.timed_out else "failed"
        return Violation("verification_failed", f"The check {ending}: {command}", advice)

    async def _name_weakenings(self, command: str) -> None:
        """The root agent's changes are in the workspace already, so they can only be told of."""
        weakened = await self._mailbox.ask(WeakenedByRoot(command))
        text = f"The agent weakened the check: it {some([str(each) for each in weakened], 8)}."
        if weakened and text not in self._journal.state.notices:
            await self._journal.record(Notice(text, is_about_the_work=True))

    def _baseline_of(self, swarm: str) -> Baseline | None:
        return self._journal.state.baselines.get((swarm, self.of(swarm).command or ""))

    async def _run_baseline(self, check: JobCheck, start: Checkable) -> None:
        assert check.command
        ran = await self._mailbox.ask(RunJobCheck(check, start))
        if ran.withheld and not (ran.passed or ran.is_complete):  # which would open the gate
            raise Failed(
                f"The check fails without {some(ran.withheld, 5)}: ignored output that was built"
                " from other source than the lanes start from. Build it"
                f" {BUILD_FIRST.given()}, and resume.\n{clip(ran.output, 1000)}"
            )
        baseline = Baseline(
            swarm=check.swarm,
            command=check.command,
            passed=ran.passed,
            failures=ran.failures,
            is_complete=ran.is_complete,
            timed_out=ran.timed_out,
        )
        await self._journal.record(baseline)
