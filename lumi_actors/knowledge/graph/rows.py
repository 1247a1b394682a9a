"""An answer is rows: text for a model or a person, and the same as facts for a program."""

from collections.abc import Iterable
from typing import NamedTuple

from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.reading import MAX_BYTES
from lumi_actors.messages.text import some


class AnswerRow(NamedTuple):
    text: str
    facts: dict[str, object]


def row(kind: str, text: str, /, **facts: object) -> AnswerRow:
    return AnswerRow(text, {"type": kind, **facts})


def note(text: str) -> AnswerRow:
    return row("note", text, text=text)


def at_most(limit: int, rows: Iterable[AnswerRow], if_none: str) -> list[AnswerRow]:
    found = list(rows) or [note(if_none)]
    more = len(found) - limit
    if more <= 0:
        return found
    return [*found[:limit], note(f"[{more:,} more. Narrow the path, or raise the limit.]")]


def gaps(graph: Graph) -> list[AnswerRow]:
    """What the graph leaves out, lest silence be taken for an answer."""
    unread = sorted(path for path in graph.paths if graph.source(path).is_unread)
    said = {
        f"Unreadable or over {MAX_BYTES:,} bytes, so their imports are missing": unread,
        "Not understood, so imports may be missing": sorted(graph.resolver.layout.faulty),
    }
    return [note(f"[{what}: {some(paths, 5)}]") for what, paths in said.items() if paths]
