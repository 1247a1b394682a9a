"""Requests to the knowledge actor about facts, notes and Git history. Replies are for a model."""

import asyncio
from collections.abc import Awaitable

from lumi_actors.messages.errors import LumiError, Refused
from lumi_actors.messages.request import Request, T

ANSWER_SECONDS = 300  # enough for the first index of the largest project
MIRROR = ".wiki/intelligence"
JSON_VIEW = "workspace-intelligence.json"
MARKDOWN_VIEW = "workspace-intelligence.md"
DIAGNOSTICS = "diagnostics.jsonl"
STORE = "knowledge.db"


def may_replace(json_view: bytes) -> bool:
    """Whether the mirror is empty or LUMI's own. Another program keeps its only copy there."""
    return not json_view or b'"lumi-actors"' in json_view[:200]


async def advised(answer: Awaitable[T]) -> T:
    """The actor is advisory: however it fails, and if it hangs, that is only a refusal."""
    try:
        return await asyncio.wait_for(answer, ANSWER_SECONDS)
    except TimeoutError:
        raise Refused(f"LUMI's knowledge process gave no answer in {ANSWER_SECONDS} s.") from None
    except (LumiError, OSError) as error:
        raise Refused(str(error)) from None


class ToKnowledge(Request[T], frozen=True):
    to = "knowledge"
    wakes = True


class Learn(ToKnowledge[dict[str, bytes]], frozen=True):
    """From the run that has just completed. The reply has the files to mirror, by name."""


class Brief(ToKnowledge[str], frozen=True):
    prompt: str


class SaveNote(ToKnowledge[str], frozen=True):
    lane: str
    text: str
    files: dict[str, str | None]  # the version of each that the lane has
    replaces: tuple[int, ...]


class SearchMemory(ToKnowledge[str], frozen=True):
    text: str
    start: int | None
    depth: int
    limit: int


class LinkNotes(ToKnowledge[str], frozen=True):
    source: int
    target: int
    relation: str


class ReviewNote(ToKnowledge[str], frozen=True):
    lane: str
    id: int
    holds: bool


class FileHistory(ToKnowledge[str], frozen=True):
    path: str | None
    lines: tuple[int, int] | None  # to blame
    at: str | None  # the commit whose content is wanted
