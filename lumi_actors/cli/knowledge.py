"""`knowledge`: what LUMI remembers of a workspace, and the user's say in it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.knowledge.memory import diagnostics, views
from lumi_actors.knowledge.memory.grounds import Grounds
from lumi_actors.knowledge.memory.store import Store
from lumi_actors.knowledge.memory.words import words_of
from lumi_actors.messages.errors import BadUsage, Failed, Refused
from lumi_actors.messages.knowledge import JSON_VIEW, MIRROR, STORE, may_replace
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import replace_file

_ACTIONS = ("list", "search", "delete", "health", "export", "reset")
_FOUND = 50


@click.command()
@click.argument("action", type=click.Choice(_ACTIONS, case_sensitive=False), default="list")
@click.argument("words", nargs=-1)
@click.option("--all", "every", is_flag=True, help="List or delete all, the ended ones too.")
@click.option("--stop", is_flag=True, help="With export: stop keeping the copy up to date.")
@click.option("--force", is_flag=True, help="With export: overwrite another program's files.")
@folder_option
@json_option
def knowledge(
    action: str,
    words: tuple[str, ...],
    every: bool,
    stop: bool,
    force: bool,
    folder: Path,
    as_json: bool,
) -> int:
    """List the workspace's facts and notes, search WORDS, or delete them by id.

    health checks the store, and reset sets a damaged one aside. export copies the facts to
    .wiki/intelligence/, now and after each task.
    """
    if bool(words) != (action == "search" or (action == "delete" and not every)):
        raise BadUsage("use: knowledge search WORDS, delete ID..., delete --all, or no argument")
    if (stop or force) and action != "export":
        raise BadUsage("--stop and --force go with `knowledge export`")
    places = stored.places_of(folder)
    if action == "health":
        return _health(places, as_json)
    if action == "reset":
        _reset(places)
    elif action == "export":
        _export(places, stop, force)
    elif action == "delete":
        _delete(places, words)
    else:
        _list(places, words, every, as_json)
    return 0


def forget_task(places: Places, task: str) -> None:
    """Notes were saved on purpose, so they stay."""
    if os.path.exists(places.knowledge / STORE):
        with contextlib.suppress(Failed), _opened(places) as store, store.changing():
            facts = (fact for fact in store.all() if fact.type != "note")
            store.delete(f.id for f in facts if {each.ref for each in f.provenance} == {task})
            views.publish(places, store, Grounds(places.workspace))


@contextlib.contextmanager
def _opened(places: Places) -> Iterator[Store]:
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


def _list(places: Places, words: tuple[str, ...], every: bool, as_json: bool) -> None:
    grounds = Grounds(places.workspace)
    with _opened(places) as store:
        found = store.matching(words_of(" ".join(words)), _FOUND) if words else store.all()
        facts = [grounds.judged(fact) for fact in found if every or fact.lifecycle == "active"]
        for fact in facts:
            if as_json:
                write_json(views.described(fact) | {"links": store.links(fact.id)})
            else:
                write_line(fact.line())
    if not (facts or as_json):
        write_line("Nothing matches." if words else "Nothing is remembered yet.")


def _delete(places: Places, words: tuple[str, ...]) -> None:
    numbers = [word.removeprefix("#") for word in words]
    wrong = [n for n in numbers if not (n.isdecimal() and len(n) < 19)]
    if wrong:
        raise BadUsage(f"{one_line(wrong[0])!r} is not an id; `knowledge` lists them")
    grounds = Grounds(places.workspace)
    with _opened(places) as store, store.changing():
        doomed = {f.id for f in map(store.get, map(int, numbers))} or {f.id for f in store.all()}
        store.delete(doomed)
        views.publish(places, store, grounds)
    write_line(f"Deleted {len(doomed)}.")
    if views.is_mirrored(places):
        write_line(f"{MIRROR}/ follows after the next task, or `knowledge export`.")


def _health(places: Places, as_json: bool) -> int:
    """It tries the store, since the log may be just as unwritable."""
    try:
        with _opened(places) as store, store.changing():
            said = f"The store works, and holds {len(store.all()):,} facts and notes."
        entry = diagnostics.Diagnostic("info", "checked", said, diagnostics.now(), "command")
        diagnostics.log(places, entry)
    except Failed as failure:
        assert isinstance(failure.__cause__, diagnostics.Degraded)
        entry = failure.__cause__.entry
    status = diagnostics.health([entry])
    earlier = [e for e in diagnostics.entries(places) if e.severity != "info" and e != entry][-5:]
    if as_json:
        write_json({"health": status, "diagnostics": [*earlier, entry]})
    else:
        write_line("\n".join([f"{status}: {entry.message}", *entry.recovery_hints]))
        for each in earlier:
            write_line(f"earlier, at {each.timestamp}: {each.message}")
    return int(status != "healthy")


def _reset(places: Places) -> None:
    if not os.path.lexists(places.knowledge):
        write_line("Nothing is remembered yet.")
        return
    aside = places.knowledge.with_name(f"knowledge-{time.time_ns()}")
    places.knowledge.rename(aside)
    write_line(f"The old store is in {aside}. A mirror needs `knowledge export` again.")


def _export(places: Places, stop: bool, force: bool) -> None:
    if stop:
        views.set_mirrored(places, False)
        write_line(f"{MIRROR}/ is no longer kept up to date.")
        return
    root = places.workspace
    grounds = Grounds(places.workspace)
    obstacle = disk.obstacle(root, f"{MIRROR}/{JSON_VIEW}")
    if obstacle:
        raise BadUsage(f"{obstacle} is a file or a link, and not a folder")
    present = disk.load(root / MIRROR / JSON_VIEW)
    if present and not (force or may_replace(present[1])):
        raise BadUsage(f"another program wrote {MIRROR}/{JSON_VIEW}; move it, or give --force")
    with _opened(places) as store:
        views.set_mirrored(places, True)
        made = views.publish(places, store, grounds)
    for name, data in made.items():
        replace_file(root / MIRROR / name, data)
    write_line(f"Wrote {MIRROR}/, and will after each task, until `knowledge export --stop`.")
