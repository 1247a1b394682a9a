"""The coordinator: carries out the user's order, from wherever the journal says the task is."""

import asyncio
from functools import partial

from lumi_actors.context.scopes_actor import ScopesActor
from lumi_actors.coordinator import orders, workspace_writes
from lumi_actors.coordinator.admission import Admission, out_of
from lumi_actors.coordinator.background_jobs import BackgroundJobs
from lumi_actors.coordinator.checks import Checks
from lumi_actors.coordinator.completion import Completion
from lumi_actors.coordinator.contest_judge import ContestJudge
from lumi_actors.coordinator.install_adviser import InstallAdviser
from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.coordinator.lane_runner import LaneRunner
from lumi_actors.coordinator.learning import learn
from lumi_actors.coordinator.lifecycle import Intent
from lumi_actors.coordinator.lifecycle_manager import LifecycleManager
from lumi_actors.coordinator.pacing import Pacer
from lumi_actors.coordinator.probe_runner import ProbeRunner
from lumi_actors.coordinator.questions import Questions
from lumi_actors.coordinator.run_order import run_order
from lumi_actors.coordinator.steering import Steering
from lumi_actors.coordinator.swarms import Swarms
from lumi_actors.coordinator.task_hooks import TaskHooks
from lumi_actors.coordinator.turns import Turns
from lumi_actors.messages import context, coordinator, events
from lumi_actors.messages.errors import Failed, LumiError, Waiting
from lumi_actors.messages.events import Answer, Event, LaneUpdated, TaskStatus
from lumi_actors.messages.frontend import Show
from lumi_actors.messages.host import ChangedPaths, LastCheckpoint, MarkMessage
from lumi_actors.messages.jobs import MAX_LANES, ROOT, Job, Lane, renamed
from lumi_actors.messages.orders import Apply, Stop
from lumi_actors.messages.request import Dismiss, handles
from lumi_actors.messages.roadmap import RoadmapProjection
from lumi_actors.messages.roadmap_requests import FillRoadmap, GetRoadmapProjection
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.wording import MORE_TIME
from lumi_actors.roadmap.file import RoadmapFile
from lumi_actors.roadmap.gates import RoadmapGates
from lumi_actors.roadmap.offering import DraftOffers
from lumi_actors.roadmap.swarm_patches import SwarmPatches
from lumi_actors.runtime.actor import Actor, explained

Trouble = tuple[TaskStatus, str] | None
_INTERRUPTED: Trouble = ("interrupted", "Interrupted.")
_INTENT: dict[TaskStatus, Intent] = {
    "completed": "complete",
    "failed": "fail",
    "waiting": "suspend",
    "interrupted": "suspend",  # unless the user has asked to cancel
}


class Coordinator(Actor):
    name = "coordinator"

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._journal = JournalWriter(spec, self.mailbox)
        self._state = self._journal.state
        self._checks = Checks(spec, self.mailbox, self._journal)
        self._runner = LaneRunner(spec, self.mailbox, self._journal, self._checks)
        probe_runner = ProbeRunner(self._runner)
        self._admission = Admission(spec.options, self._state)
        self._pacer = Pacer(self._journal, self.mailbox, self._runner.excuse)
        write_files = partial(workspace_writes.write, self.mailbox)
        self._roadmap_file = RoadmapFile(spec, self.mailbox, self._journal, write_files)
        self._draft_offers = DraftOffers(spec, self.mailbox, self._journal, self._roadmap_file)
        roadmap = RoadmapGates(spec, self.mailbox, self._journal, self._roadmap_file)
        patches = SwarmPatches(spec, self.mailbox, self._journal, self._roadmap_file)
        install_adviser = InstallAdviser(spec, self.mailbox, self._journal)
        self._questions = Questions(spec, self.mailbox, self._journal)
        self._swarms = Swarms(
            runner=self._runner,
            judge=ContestJudge(self._runner, self._checks, self._questions),
            checks=self._checks,
            probe_runner=probe_runner,
            admission=self._admission,
            patches=patches,
            install_adviser=install_adviser,
        )
        self._completion = Completion(
            self._runner, self._checks, self._swarms, probe_runner, roadmap
        )
        self._background_jobs = BackgroundJobs(spec, self.mailbox, self._journal)
        self._steering = Steering(self._journal)
        self._scopes = ScopesActor(spec)
        self._turns = Turns(
            mailbox=self.mailbox,
            journal=self._journal,
            scopes=self._scopes,
            admission=self._admission,
            pacer=self._pacer,
            steering=self._steering,
        )
        self._hooks = TaskHooks(spec, self.mailbox, self._journal)
        self._lifecycle = LifecycleManager(spec, self.mailbox)
        self._interrupted = asyncio.Event()
        self._timed_out = False

    async def work(self) -> None:
        spec = self.spec
        try:
            if spec.run in self._state.runs:
                # The coordinator that crashed may have left a question open.
                await self.mailbox.ask(Dismiss(self.mailbox.address), to="frontend")
            else:
                await self._open_the_run()
            lifecycle = self._lifecycle.current
            if lifecycle.is_cancelling or lifecycle.state == "cancelled":
                self._interrupted.set()
            await self._conclude(await self._until_stopped())
        except Exception as error:  # the journal itself cannot be written
            failure: Trouble = ("failed", str(explained(error, spec)))
            await self.mailbox.tell(Show(self._state.conclude(spec.task, failure)))

    async def forget(self, name: str) -> None:
        await self._scopes.drop(name)

    async def _open_the_run(self) -> None:
        spec = self.spec
        workspace = str(spec.places.workspace)
        opening: list[Event] = [
            events.RunStarted(spec.task, spec.run, workspace, spec.options.mode),
            *await self._background_jobs.news(),
            *orders.opening(spec.order, self._state, is_on_branch=bool(spec.options.branch)),
            *map(events.MessageDequeued, spec.dequeued),
            *self._admission.warnings(),
            *orders.notices(spec, self._state),
        ]
        await self._lifecycle.begin_run()
        await self._journal.record(*opening, options=spec.options)

    async def _conclude(self, trouble: Trouble) -> None:
        """The life cycle settles first, and the user is told last."""
        if trouble:
            lanes = self._state.lanes | self._state.probes
            cause = "budget" if self._timed_out else ""
            left = [name for name, lane in lanes.items() if lane.is_live]
            await self._journal.record(*(LaneUpdated(name, *trouble, cause) for name in left))
        await self._swarms.abandon()
        await self._background_jobs.end_run()
        self._state.changed.update(await self._changed_by_commands())
        result = self._state.conclude(self.spec.task, trouble)
        if self._interrupted.is_set():
            await self._lifecycle.request_cancel()
        intent: Intent = "time_out" if self._timed_out else _INTENT[result.status]
        checkpoint = await self.mailbox.ask(LastCheckpoint()) if intent == "complete" else None
        is_live = any(lane.is_live for lane in self._state.lanes.values())
        if not await self._lifecycle.settle(intent, checkpoint, is_live):
            result = self._state.conclude(self.spec.task, _INTERRUPTED)
        if result.status == "completed":
            await learn(self.spec, self.mailbox, self._journal)
        await self._hooks.closing(result)
        await self._journal.record(result)

    async def _changed_by_commands(self) -> list[str]:
        """An interrupt waits for no scan."""
        if ROOT not in self._state.lanes or self._interrupted.is_set():
            return []
        try:
            return await self.mailbox.ask(ChangedPaths())
        except LumiError:  # whatever has failed the task, its result must still be told
            return []

    async def _until_stopped(self) -> Trouble:
        spends_nothing = isinstance(self.spec.order, Apply | Stop)
        limit = None if spends_nothing else self.spec.options.timeout
        left = limit and limit - await self._journal.seconds_spent()
        work = asyncio.create_task(self._carry_out())
        interrupt = asyncio.create_task(self._interrupted.wait())
        await asyncio.wait([work, interrupt], timeout=left, return_when=asyncio.FIRST_COMPLETED)
        interrupt.cancel()
        if work.cancel():
            await asyncio.wait([work])
            if self._interrupted.is_set():
                return _INTERRUPTED
            self._timed_out = True
            return "failed", str(out_of(f"time ({limit:g} s)", MORE_TIME))
        error = work.exception()
        if isinstance(error, Exception):
            is_waiting = self._swarms.awaits_approval or isinstance(error, Waiting)
            status: TaskStatus = "waiting" if is_waiting else "failed"
            return status, str(explained(error, self.spec))
        return work.result()

    async def _carry_out(self) -> Trouble:
        """The first request goes to the model while the first checkpoint is being taken."""
        mark = MarkMessage(*await self._journal.last_prompt())
        async with self.mailbox.asking(mark) as marked:  # no lane is served before it
            await self._roadmap_file.recover()
            await self._hooks.opening()
            failure = await run_order(self.spec, self._runner, self._swarms, self._checks)
            await marked()
        return ("failed", failure) if failure else None

    @handles
    async def interrupt(self, request: coordinator.Interrupt) -> None:
        self._interrupted.set()
        if self.spec.run in self._state.runs:
            await self._lifecycle.request_cancel()

    @handles
    async def attach(self, request: coordinator.Attach) -> tuple[Lane, list[Event]]:
        return self._state[request.lane].lane, await self._journal.history(request.lane)

    @handles
    async def record(self, request: coordinator.Record) -> None:
        await self._journal.record(*request.events)

    @handles
    async def next_turn(self, request: context.NextTurn) -> context.Turn:
        return await self._turns.next(request)

    @handles
    async def project(self, request: context.ProjectConversation) -> context.ProjectedConversation:
        return await self._turns.project(request)

    @handles
    async def recall(self, request: context.Recall) -> list[context.RecalledText]:
        return await self._scopes.recall(request)

    @handles
    async def await_turn(self, request: coordinator.AwaitTurn) -> list[events.UserMessage]:
        return await self._turns.admit(request.lane, request.endpoint)

    @handles
    async def await_interruption(self, request: coordinator.AwaitInterruption) -> None:
        lane = self._state[request.lane]
        await self._journal.until(lambda: bool(lane.inbox or self._admission.shortage(lane)))

    @handles
    async def steer(self, request: coordinator.Steer) -> None:
        await self._steering.post(self._state[request.lane], request.text)

    @handles
    async def withdraw_steering(self, request: coordinator.WithdrawSteering) -> None:
        await self._steering.withdraw(self._state, request.id)

    @handles
    async def fail_lane(self, request: coordinator.FailLane) -> None:
        self._runner.stop(request.lane, request.cause, request.reason)

    @handles
    async def stop_for_user(self, request: coordinator.StopForUser) -> None:
        await self._runner.stop_for_user(self._state[request.lane])

    @handles
    async def pause(self, request: coordinator.Pause) -> bool:
        return await self._pacer.pause(request)

    @handles
    async def reject_endpoint(self, request: coordinator.RejectEndpoint) -> None:
        self._pacer.reject_endpoint(request.endpoint, request.reason)

    @handles
    async def ask(self, request: coordinator.Ask) -> Answer:
        return await self._questions.ask(request.question)

    @handles
    async def complete(self, request: coordinator.Complete) -> None:
        lane = self._state[request.lane]
        async with self._steering.completing(lane):
            await self._completion.complete(lane, request)

    @handles
    async def has_check_held(self, request: coordinator.HasCheckHeld) -> bool:
        return self._state.has_check_held(request.swarm, request.command)

    @handles
    async def checks_of_other_side(self, request: coordinator.ChecksOfOtherSide) -> list[str]:
        return self._state.checks_of_other_side(request.lane, request.paths)

    @handles
    async def get_projection(self, request: GetRoadmapProjection) -> RoadmapProjection:
        return self._state.roadmap.projection(self._state[request.lane].lane)

    @handles
    async def fill_roadmap(self, request: FillRoadmap) -> str:
        return await self._draft_offers.serve(request)

    @handles
    async def run_lanes(self, request: coordinator.RunLanes) -> str:
        swarm = request.key
        if swarm not in self._state.jobs:
            if len(self._state.lanes) + len(request.lanes) > MAX_LANES:
                raise Failed(f"A task can have {MAX_LANES:,} lanes at most.")
            job = Job(renamed(request.lanes, self._state.attempts))
            await self._journal.record(events.LanesPlanned(swarm, job))
        lanes = self._state.swarm(swarm)
        await self._swarms.run(swarm, lanes)
        waiting = [lane.lane.id for lane in lanes if lane.status == "waiting"]
        if waiting:
            raise Waiting(f"Waiting for lanes: {', '.join(waiting)}.")
        # The call stays open, so that a larger budget goes to the lanes and not to their report.
        if any(lane.cause == "budget" for lane in lanes):
            shortage = self._admission.shortage()
            if shortage:
                raise shortage
        return orders.swarm_report(swarm, self._state)
