"""What LUMI remembers of a workspace, for its user to read, delete and export."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lumi_actors.engine import stored
from lumi_actors.knowledge.memory import diagnostics, undone, views
from lumi_actors.knowledge.memory.fact_files import FactFiles
from lumi_actors.knowledge.memory.store import Store
from lumi_actors.knowledge.memory.words import words_of
from lumi_actors.messages.errors import BadUsage, Failed, Refused
from lumi_actors.messages.knowledge import JSON_VIEW, MIRROR, STORE, may_replace
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import replace_file

_FOUND = 50
_EARLIER_PROBLEMS = 5


class Remembered(NamedTuple):
    """A fact or a note."""

    line: str
    fields: dict[str, object]


class Health(NamedTuple):
    status: str
    latest: diagnostics.Diagnostic
    earlier: list[diagnostics.Diagnostic]  # problems, oldest first


def remembered(places: Places, words: Sequence[str], with_ended: bool) -> list[Remembered]:
    """Those that match the words, best first. With no words, all, newest first."""
    fact_files = FactFiles(places.workspace)
    with open_store(places) as store:
        found = store.matching(words_of(" ".join(words)), _FOUND) if words else store.all()
        facts = [
            fact_files.judged(fact) for fact in found if with_ended or fact.lifecycle == "active"
        ]
        return [
            Remembered(fact.line(), views.described(fact) | {"links": store.links(fact.id)})
            for fact in facts
        ]


def delete_facts(places: Places, ids: Sequence[int] | None) -> int:
    """None deletes all. Returns how many there were."""
    with open_store(places) as store, store.changing():
        facts = store.all() if ids is None else [store.get(number) for number in ids]
        doomed = {fact.id for fact in facts}
        store.delete(doomed)
        views.publish(places, store, FactFiles(places.workspace))
    return len(doomed)


def forget_task(places: Places, task: str) -> None:
    """Notes were saved on purpose, so they stay."""
    if os.path.exists(places.knowledge / STORE):
        with contextlib.suppress(Failed), open_store(places) as store, store.changing():
            facts = (fact for fact in store.all() if fact.type != "note")
            store.delete(f.id for f in facts if {each.ref for each in f.provenance} == {task})
            views.publish(places, store, FactFiles(places.workspace))


def reconsider_facts(places: Places, task: str) -> None:
    """After a restore or an undo. The memory is advisory, so its faults are only logged."""
    if os.path.exists(places.knowledge / STORE):
        with contextlib.suppress(Failed), open_store(places) as store, store.changing():
            undone.reconsider(places, store, task)
            views.publish(places, store, FactFiles(places.workspace))


@contextlib.contextmanager
def open_store(places: Places) -> Iterator[Store]:
    with stored.prepare(places):
        try:
            with diagnostics.watching(places, "command"):
                store = Store(places.knowledge)
                with contextlib.closing(store):
                    yield store
        except diagnostics.Degraded as error:
            raise Failed(str(error)) from error
        except Refused as error:
            raise BadUsage(str(error)) from None


def check_health(places: Places) -> Health:
    """It tries the store, since the log may be just as unwritable."""
    try:
        with open_store(places) as store, store.changing():
            said = f"The store works, and holds {len(store.all()):,} facts and notes."
        entry = diagnostics.Diagnostic("info", "checked", said, diagnostics.now(), "command")
        diagnostics.log(places, entry)
    except Failed as failure:
        assert isinstance(failure.__cause__, diagnostics.Degraded)
        entry = failure.__cause__.entry
    problems = [each for each in diagnostics.entries(places) if each.severity != "info"]
    earlier = [each for each in problems if each != entry]
    return Health(diagnostics.health([entry]), entry, earlier[-_EARLIER_PROBLEMS:])


def set_store_aside(places: Places) -> Path | None:
    """Returns where it now is, or None if there was none."""
    if not os.path.lexists(places.knowledge):
        return None
    aside = places.knowledge.with_name(f"knowledge-{time.time_ns()}")
    places.knowledge.rename(aside)
    return aside


def is_mirrored(places: Places) -> bool:
    return views.is_mirrored(places)


def stop_mirror(places: Places) -> None:
    views.set_mirrored(places, False)


def start_mirror(places: Places, force: bool) -> None:
    """Copies the facts into the workspace, now and after each task."""
    root = places.workspace
    fact_files = FactFiles(places.workspace)
    obstacle = disk.obstacle(root, f"{MIRROR}/{JSON_VIEW}")
    if obstacle:
        raise BadUsage(f"{obstacle} is a file or a link, and not a folder")
    present = disk.load(root / MIRROR / JSON_VIEW)
    if present and not (force or may_replace(present[1])):
        raise BadUsage(f"another program wrote {MIRROR}/{JSON_VIEW}; move it, or give --force")
    with open_store(places) as store:
        views.set_mirrored(places, True)
        made = views.publish(places, store, fact_files)
    for name, data in made.items():
        replace_file(root / MIRROR / name, data)
