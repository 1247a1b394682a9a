"""Asking the person in the editor, with whole files to compare and perhaps amend."""

import contextlib
from collections.abc import Iterator

from lumi_actors.acp.client import Client, Json
from lumi_actors.acp.updates import DIFF_CHARACTERS, Updates, kind_of, text_content
from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Answer, Question, Sides
from lumi_actors.messages.host import MAX_SIDES
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.markdown import fenced
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip, one_line, plain
from lumi_actors.substrate.git.objects import Objects

MAX_SHOWN_BYTES = 2_000_000  # of one file


async def ask(spec: RunSpec, client: Client, updates: Updates, question: Question) -> Answer | None:
    """None if the editor withdraws the question."""
    is_edit = question.kind == "edit"
    covers = one_line(question.covered.replace("`", ""))
    options = {"yes": "Approve"} | ({"always": f"Always allow {covers}"} if covers else {})
    marks: Json = {"always": question.always, "kind": question.kind}
    if question.lane != ROOT:
        marks["lane"] = question.lane
    with contextlib.closing(Objects(spec.places.shadow)) as objects:
        content = _edit(spec, client, objects, question) if is_edit else [_command(question)]
        call = {
            "toolCallId": updates.call_of(question),
            "title": updates.title(question),
            "kind": kind_of(question),
            "content": list(content),
            "_meta": {"lumi": marks},
        }
        choice, added = await client.permission(call, options | {"no": "Reject"})
        if choice == "no":
            return Answer(
                question.lane, question.key, "no", plain(str(added.get("feedback") or ""))
            )
        texts = {client.inward(path): text for path, text in (added.get("amended") or {}).items()}
        amended = dict(_amendments(spec, objects, question, texts))
    if choice is None:
        return None
    return Answer(
        question.lane, question.key, "always" if choice == "always" else "yes", "", amended
    )


def compared(objects: Objects, sides: Sides, encoding: str) -> tuple[str | None, str | None]:
    """The two texts. `Refused` if they cannot be shown as text."""

    def text(blob: str) -> str:
        data = objects.read(blob)
        if len(data) > MAX_SHOWN_BYTES:
            raise Refused(f"{sides.path} is too large to show.")
        return TextFile(sides.path, data, encoding).text

    return sides.before and text(sides.before), sides.after and text(sides.after)


def _command(question: Question) -> Json:
    return text_content(fenced(question.subject, "sh" if question.kind == "command" else ""))


def _edit(spec: RunSpec, client: Client, objects: Objects, question: Question) -> Iterator[Json]:
    """What two texts cannot show, such as a deletion or a new mode, the unified diff does."""
    is_all_shown = len(question.files) < MAX_SIDES and "\nnew mode " not in question.subject
    for sides in question.files:
        try:
            old, new = compared(objects, sides, spec.options.encoding)
        except Refused:
            is_all_shown = False
        else:
            is_all_shown &= new is not None and new != old
            path = client.outward(sides.path)
            yield {"type": "diff", "path": path, "oldText": old, "newText": new or ""}
    if not (is_all_shown and question.files):
        yield text_content(fenced(clip(question.subject, DIFF_CHARACTERS), "diff"))
    if question.review:
        yield text_content(fenced("\n".join(question.review.lines() + question.review.warnings())))


def _amendments(
    spec: RunSpec, objects: Objects, question: Question, texts: Json
) -> Iterator[tuple[str, bytes]]:
    """In each file's own encoding and line endings."""
    for sides in question.files:
        text = texts.get(sides.path)
        if isinstance(text, str) and sides.after:
            proposed = objects.read(sides.after)
            data = TextFile(sides.path, proposed, spec.options.encoding).rewritten(plain(text))
            if data != proposed:
                yield sides.path, data
