"""Telling the person that their own environment lacks what lanes have added, and offering it."""

from collections.abc import Sequence

from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.messages.coordinator import Ask
from lumi_actors.messages.errors import Refused, Waiting
from lumi_actors.messages.events import InstallNeeded, Notice, Question
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.host import RunCommand
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.landing import AdviseInstall
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip, some
from lumi_actors.runtime.mailbox import Mailbox


class InstallAdviser:
    def __init__(self, spec: RunSpec, mailbox: Mailbox, journal: JournalWriter) -> None:
        self._spec = spec
        self._mailbox = mailbox
        self._journal = journal

    async def advise(self, swarm: str, lanes: Sequence[LaneState]) -> None:
        landings = [landing for lane in lanes for landing in lane.landings]
        manifests = tuple(sorted({path for landing in landings for path in landing.manifests}))
        advice = await self._mailbox.ask(AdviseInstall(manifests))
        command = " && ".join(advice.commands)
        branch = self._spec.options.branch
        if command:
            when = f"once you are on {branch}" if branch else "to catch up"
            text = f"Dependencies changed in {some(manifests, 5)}. Run this {when}: {command}"
        elif advice.folders:
            text = (
                f"Lanes installed packages in their own {some(advice.folders, 5)}, and changed no"
                " manifest. Yours is as it was, and may lack what their work needs."
            )
        else:
            return
        needed = InstallNeeded(swarm, command, manifests)
        if self._journal.state.installs.get(swarm) != needed:
            await self._journal.record(needed, Notice(text))
            if command and self._may_offer:
                await self._offer(command)

    @property
    def _may_offer(self) -> bool:
        """The root agent is told instead, and runs it as it would any command."""
        spec = self._spec
        has_root_agent = ROOT in self._journal.state.lanes
        return spec.front.can_ask and not spec.options.branch and not has_root_agent

    async def _offer(self, command: str) -> None:
        """No option approves it, since it runs code that a lane chose, unconfined."""
        key = f"install/{self._spec.run}"
        try:
            answer = await self._mailbox.ask(Ask(Question(ROOT, key, "command", command)))
            if answer.choice == "no":
                return
            await self._mailbox.tell(ShowStep(ROOT, f"installing: {command}"))
            limit = self._spec.options.check_timeout
            output = await self._mailbox.ask(RunCommand(ROOT, key, command, limit))
        except (Waiting, Refused):  # the notice has the command
            return
        said = "Installed." if output.passed else f"That failed:\n{clip(str(output), 2000)}"
        await self._journal.record(Notice(said))
