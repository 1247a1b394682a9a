"""Telling the editor which questions need no answer any more. No I/O happens here."""

from collections.abc import Iterator

from lumi_actors.acp.client import Json
from lumi_actors.messages import events
from lumi_actors.messages.jobs import ROOT


class Withdrawals:
    def __init__(self) -> None:
        self._asked: dict[str, str] = {}  # the key of each lane's open question

    def of(self, event: events.Event) -> Iterator[Json]:
        match event:
            case events.Question() if event.lane != ROOT:
                self._asked[event.lane] = event.key
            case events.Answer():
                self._asked.pop(event.lane, None)
            case events.QuestionWithdrawn():
                self._asked.pop(event.lane, None)
                yield withdrawn(event.key, event.reason)
            case events.LaneUpdated() if event.lane in self._asked and event.status != "running":
                key = self._asked.pop(event.lane)
                if event.status != "waiting":  # as it does once the editor has put the question off
                    yield withdrawn(key, "The lane is no longer running.")


def withdrawn(key: str, reason: str) -> Json:
    return {"sessionUpdate": "lumi/withdrawn", "toolCallId": key, "reason": reason}
