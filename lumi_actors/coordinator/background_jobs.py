"""Telling the model and the person what has become of the root agent's background jobs."""

import contextlib

from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.messages.background import BackgroundJob, ListBackgroundJobs, StopBackgroundJob
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.events import BACKGROUND_JOBS, Informed, Notice
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import one_line
from lumi_actors.runtime.mailbox import Mailbox

_NONE = "None of your background jobs is running now."


class BackgroundJobs:
    def __init__(self, spec: RunSpec, mailbox: Mailbox, journal: JournalWriter) -> None:
        self._is_conversation = spec.front.is_conversation
        self._mailbox = mailbox
        self._journal = journal

    async def news(self) -> list[Informed]:
        """Between runs a job may end, and a restore may hide its start from the model."""
        lines = [f"- job {job.number}: {one_line(job.command)}" for job in await self._running()]
        text = "\n".join(["Your background jobs that are running:", *lines]) if lines else _NONE
        text = self._journal.without_secrets(text)
        if text == (self._journal.state.told_of_jobs or _NONE):
            return []
        return [Informed(ROOT, BACKGROUND_JOBS, text, stays=True)]

    async def end_run(self) -> None:
        if self._is_conversation:
            await self._journal.record(*await self.news())
            return
        with contextlib.suppress(LumiError):
            for job in await self._running():
                await self._mailbox.ask(StopBackgroundJob(job.number))
                said = f"Background job {job.number} ends with this run; `chat` keeps jobs"
                await self._journal.record(Notice(f"{said}: {one_line(job.command)}"))

    async def _running(self) -> list[BackgroundJob]:
        if self._mailbox.has_started(ListBackgroundJobs.to):
            with contextlib.suppress(LumiError):  # their actor has died, and they with it
                listed = await self._mailbox.ask(ListBackgroundJobs())
                return [job for job in listed if job.is_running]
        return []
