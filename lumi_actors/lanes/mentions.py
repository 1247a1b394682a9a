"""What the mentions in a message stand for, read as the lane's own tools would read it."""

import html

from lumi_actors.lanes.lane_context import Desk
from lumi_actors.lanes.tools.reading import ListFiles, ReadFile
from lumi_actors.lanes.tools.tool import Outcome
from lumi_actors.lanes.tools.web import fetched
from lumi_actors.messages import editor, host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Notice
from lumi_actors.messages.landing import RunCheck, SnapshotTarget
from lumi_actors.messages.markup import Mention, mentions_in
from lumi_actors.messages.text import clip, one_line

MAX_MENTIONS = 100
MAX_CHARACTERS = 200_000
_NO_ROOM = "There is no room for it in one message."
_LEAST_ROOM = 1000


async def mentioned(desk: Desk, key: str, text: str, by_model: bool) -> Outcome:
    """A model's prompt can name only files: anything else would get round an approval."""
    found = [each for each in mentions_in(text) if each.kind == "path" or not by_model]
    if len(found) > MAX_MENTIONS:
        await desk.record(Notice(f"Only the first {MAX_MENTIONS} mentions count.", desk.lane.id))
    parts = list[tuple[Mention, Outcome]]()
    room = min(MAX_CHARACTERS, desk.window)
    for mention in found[:MAX_MENTIONS]:
        try:
            if room < _LEAST_ROOM:
                raise Refused(_NO_ROOM)
            outcome = await _content(desk, key, mention, room)
        except Refused as reason:
            said = f"{one_line(str(mention), 200)} is not attached. {reason}"
            await desk.record(Notice(said, desk.lane.id))
            outcome = Outcome(f"[Not attached. {reason}]")
        if len(outcome.text) > room:
            outcome = Outcome(clip(outcome.text, max(room, _LEAST_ROOM)))
        parts.append((mention, outcome))
        room -= len(outcome.text)
    return _joined([(str(mention), outcome) for mention, outcome in parts])


async def _content(desk: Desk, key: str, mention: Mention, room: int) -> Outcome:
    workspace = desk.session.places.workspace
    if mention.root and mention.root.lower() != workspace.name.lower():
        raise Refused(f"This task works in {workspace.name}, and not in {mention.root}.")
    if mention.kind == "path":
        path = mention.target.removeprefix(f"{workspace}/").strip("/") or "."
        return await _file_or_folder(desk, key, path, room)
    if mention.kind == "url":
        return Outcome(await fetched(desk, key, mention.target))
    if mention.kind == "commit":
        return Outcome(clip(await desk.ask(host.ShowCommit(mention.target)), desk.page))
    readers = {"problems": _problems, "terminal": _terminal, "git-changes": uncommitted}
    return Outcome(clip(await readers[mention.target](desk), desk.page))


async def _file_or_folder(desk: Desk, key: str, path: str, room: int) -> Outcome:
    try:
        outcome = await ReadFile(path).run(desk, key)
    except Refused:  # if it is no folder either, the listing says why
        return await _folder(desk, key, path, room)
    if not outcome.ok:
        raise Refused(outcome.text.removeprefix("Error: "))
    return outcome


async def _folder(desk: Desk, key: str, path: str, room: int) -> Outcome:
    """Its entries, and as many of its own text files as there is room for."""
    listing = await ListFiles(path).run(desk, key)
    parts = [(f"the entries of {path}/", listing)]
    room = min(room, desk.page) - len(listing.text)
    for name in (name for name in listing.text.split("\n") if not name.endswith("/")):
        try:
            outcome = await ReadFile(name, raw=True).run(desk, key)  # converts no document
        except Refused:
            continue
        if outcome.ok and not outcome.images and (size := len(name + outcome.text) + 50) < room:
            parts.append((name, outcome))
            room -= size
    return _joined(parts)


async def uncommitted(desk: Desk) -> str:
    return await desk.ask(host.ShowChanges())


async def _problems(desk: Desk) -> str:
    """With no editor to ask, the check says what is wrong."""
    if desk.session.front.is_extended:
        found = await desk.ask(editor.Diagnose(None, settle=False))
        return "\n".join(map(str, found)) or "The editor reports no problems."
    check = desk.options.verify or desk.custom.check
    if not check or desk.options.mode == "plan":
        raise Refused("Outside VS Code it is the output of --verify, in act mode.")
    if desk.lane.is_root:
        return f"$ {check}\n{await desk.ask(host.CheckWorkspace(check))}"
    run = await desk.ask(RunCheck(check, await desk.ask(SnapshotTarget()), desk.options.setup))
    return f"$ {check}\n{run.output}"


async def _terminal(desk: Desk) -> str:
    has_one = desk.session.front.is_extended
    text = await desk.ask(editor.ReadUsersTerminal()) if has_one else ""
    text = text.strip() or desk.history.last_output
    if not text:
        raise Refused("No command has run yet where LUMI can see it. Paste the output instead.")
    return text


def _joined(parts: list[tuple[str, Outcome]]) -> Outcome:
    texts = (f'<attached from="{html.escape(name)}">\n{o.text}\n</attached>' for name, o in parts)
    return Outcome(
        "\n\n".join(texts),
        seen={path: version for _, each in parts for path, version in each.seen.items()},
        images=tuple(image for _, each in parts for image in each.images),
        excerpts={path: part for _, each in parts for path, part in each.excerpts.items()},
    )
