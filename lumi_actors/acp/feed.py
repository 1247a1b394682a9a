"""Follows a task's journal, and tells the editor. A replay and a live run take the same path."""

import asyncio
from collections.abc import Iterable, Iterator

from lumi_actors.acp.client import Client, Json
from lumi_actors.acp.updates import Updates
from lumi_actors.engine.history.follower import Follower, Mark, News
from lumi_actors.messages import events
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import one_line


class Feed:
    def __init__(self, places: Places, client: Client) -> None:
        self._client = client
        self._follower = Follower(places, client.session)
        self.state = TaskState()
        self.window = 0
        self.updates = Updates(client.cwd, self.state, client.front.is_extended)
        self._turn = asyncio.Lock()  # updates go out in order, whoever sends them
        self.seq = 0  # of the last event that was told
        self._used = 0  # tokens of the root agent's window
        self._steps: dict[str, str] = {}
        self._board: dict[str, Json] = {}  # as the editor has it

    async def replay(self, is_silent: bool = False) -> None:
        updates = list(self._told(self._follower.so_far(), is_replay=True))
        await self.send([] if is_silent else updates)

    async def catch_up(self, is_replay: bool = False) -> None:
        async with self._turn:
            for update in list(self._told(self._follower.after(self.seq), is_replay)):
                await self._client.update(update)

    async def send(self, updates: Iterable[Json]) -> None:
        async with self._turn:
            for update in updates:
                await self._client.update(update)

    async def step(self, lane: str, step: str) -> None:
        self._steps[lane] = step
        await self.send(self._lanes([lane]))

    async def cut_off(self) -> None:
        """The run has ended with no result, so no lane is running, whatever it last said."""
        for lane in (self.state.lanes | self.state.probes).values():
            if lane.is_live:
                lane.status = "interrupted"
        await self.send(self._lanes(self.state.lanes | self.state.probes))

    def _told(self, news: News, is_replay: bool) -> Iterator[Json]:
        marks = news.marks[::-1]
        moved = dict[str, None]()
        used = self.state.usage
        for seq, event in news.rows:
            while marks and marks[-1].seq < seq:
                yield _mark(marks.pop())
            self.state.add(event)
            self.seq = seq
            moved |= dict.fromkeys(self._note(event))
            yield from self.updates.of(seq, event, is_replay)
        yield from map(_mark, reversed(marks))
        yield from self._lanes(moved)
        if self.state.usage != used:
            yield self._usage()

    def _usage(self) -> Json:
        update: Json = {"sessionUpdate": "usage_update", "used": self._used, "size": self.window}
        cost = self.state.usage.cost
        if cost is not None:
            update["cost"] = {"amount": cost, "currency": "USD"}
        return update

    def _note(self, event: events.Event) -> Iterable[str]:
        """Returns the lanes whose rows of the board the event may change."""
        match event:
            case events.ModelReplied() if event.lane == ROOT:
                self._used = event.reply.usage.tokens
            case events.ToolStarted():
                self._steps[event.lane] = f"{event.tool} {event.subject}".strip()
            case events.ToolFinished() | events.LaneUpdated():
                self._steps[event.lane] = "thinking"
            case events.Question():
                self._steps[event.lane] = "waiting for you"
            case events.LanesPlanned() | events.ReceiptWritten():
                return [lane.lane.id for lane in self.state.swarm(event.swarm)]
        return [event.lane] if isinstance(event, events.LaneEvent) else []

    def _lanes(self, names: Iterable[str]) -> Iterator[Json]:
        lanes = filter(None, map(self.state.find, names))
        rows = [self._row(lane) for lane in lanes if lane.swarm]
        changed = [row for row in rows if self._board.get(row["id"]) != row]
        if changed:
            self._board |= {row["id"]: row for row in changed}
            yield {"sessionUpdate": "lumi/lanes", "lanes": changed}

    def _row(self, state: LaneState) -> Json:
        lane = state.lane
        verdict = self.state.verdicts.get(state.swarm or "")
        standings = {f.id: "tentative" if f.doubt else "accepted" for f in state.findings}
        if verdict and state.findings and not state.is_unjudged:
            standings |= {
                f.id: f.standing for f in verdict.convergence.findings if f.lane == lane.id
            }
        return {
            "id": lane.id,
            "swarm": state.swarm,
            "title": lane.title,
            "status": state.status,
            "step": one_line(self._steps.get(lane.id, ""), 200) if state.is_live else "",
            "summary": state.summary,
            "dependsOn": lane.depends_on,
            "tokens": state.usage.tokens,
            "cost": state.usage.cost,
            "merged": sorted(state.changed),
            "findings": [
                {"id": f.id, "claim": f.claim, "standing": standings[f.id]} for f in state.findings
            ],
        }


def _mark(checkpoint: Mark) -> Json:
    fields = {"id": checkpoint.id, "kind": checkpoint.kind, "label": one_line(checkpoint.label)}
    message = {"messageId": f"m{checkpoint.seq}"} if checkpoint.kind == "message" else {}
    return {"sessionUpdate": "lumi/checkpoint", **fields, **message}
