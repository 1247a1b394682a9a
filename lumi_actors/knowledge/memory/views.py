"""The facts as files to read: JSON in schema 2, and Markdown."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import json

from lumi_actors.knowledge.memory.diagnostics import entries, health
from lumi_actors.knowledge.memory.fact import Fact
from lumi_actors.knowledge.memory.fact_files import FactFiles
from lumi_actors.knowledge.memory.store import Store
from lumi_actors.messages.knowledge import DIAGNOSTICS, JSON_VIEW, MARKDOWN_VIEW
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.disk import is_among
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.survey import project_survey

SCHEMA_VERSION = 2
_SECTIONS = {"active": "Active", "stale": "Stale: their files have changed", "disputed": "Disputed"}


def publish(places: Places, store: Store, fact_files: FactFiles) -> dict[str, bytes]:
    """Writes the views to the data folder, and returns them with the log, by name."""
    # Notes, and what rests on ignored files, stay out of what may be committed.
    private = project_survey(places.workspace).ignored if is_mirrored(places) else set()
    shown = (fact for fact in store.all() if fact.type != "note" and fact_files.may_show(fact))
    shown = (fact for fact in shown if not any(is_among(path, private) for path in fact.files))
    facts = list(map(fact_files.judged, shown))
    logged = entries(places)
    whole = {
        "schemaVersion": SCHEMA_VERSION,
        "generator": "lumi-actors",
        "health": health(logged),
        "facts": list(map(described, facts)),
    }
    made = {
        JSON_VIEW: json.format(json.encode(whole)) + b"\n",
        MARKDOWN_VIEW: "\n".join(_markdown(facts)).encode(),
    }
    for name, data in made.items():
        replace_file(places.knowledge / name, data)
    return made | {DIAGNOSTICS: json.Encoder().encode_lines(logged)}


def is_mirrored(places: Places) -> bool:
    """Only the user's command says so, and no file that a repository could bring."""
    return _consent(places).exists()


def set_mirrored(places: Places, is_wanted: bool) -> None:
    if is_wanted:
        replace_file(_consent(places), b"")
    else:
        _consent(places).unlink(missing_ok=True)


def described(fact: Fact) -> dict[str, object]:
    return {
        "id": str(fact.id),
        "type": fact.type,
        "value": {"risk" if fact.type == "risk_area" else "fact": fact.text},
        "confidence": fact.confidence,
        "provenance": fact.provenance,
        "lifecycle": fact.lifecycle,
        "lastUpdated": fact.updated,
        "files": list(fact.files),
    }


def _consent(places: Places) -> Path:
    return places.knowledge / "mirrored"


def _markdown(facts: Sequence[Fact]) -> Iterator[str]:
    yield "# Workspace knowledge\n\nLUMI rewrites this page after each task, so do not edit it.\n"
    for lifecycle, title in _SECTIONS.items():
        lines = [f"- {_as_text(f.line())}" for f in facts if f.lifecycle == lifecycle]
        if lines:
            yield "\n".join([f"## {title}\n", *lines, ""])


def _as_text(line: str) -> str:
    """A model's words must not become a link, an image or HTML."""
    return re.sub(r"[\\`*_<>\[\]&#]", r"\\\g<0>", line)
