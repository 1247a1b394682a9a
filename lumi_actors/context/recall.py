"""Finds what a lane was once shown, however it has been shortened or hidden since."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.context.conversation import LaneConversation
from lumi_actors.context.markers import identity
from lumi_actors.messages.context import RecalledText
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Condensed
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.journal import Rows

_OUTPUT = re.compile(r"/output/([0-9a-f]{16}\.log)\b")


def recalled(
    spec: RunSpec, compactions: Compactions, rows: Rows, ref: str | None
) -> list[RecalledText]:
    """A lane reaches its own history only."""
    sources = list(_history(spec, rows))
    files = dict.fromkeys(name for source in sources for name in _OUTPUT.findall(source.text))
    if ref is None:
        return sources + [found for name in files for found in _output(spec, name)]
    name = Path(ref).name
    if name in files:
        found = list(_output(spec, name))
        if not found:
            raise Refused("That output has been cleaned up. Run the command again.")
        return found
    for source in sources:
        if ref in (source.ref, source.ref.partition(":")[2]):
            stored = compactions.recover(source.ref)
            return [RecalledText(source.ref, source.about, stored.text) if stored else source]
        for image in (image for image in source.images if image.file == ref):
            return [RecalledText(ref, source.about, "The image:", (replace(image, label="again"),))]
    raise Refused("There is no such ref. Copy it from its marker, or give only a pattern.")


def _history(spec: RunSpec, rows: Rows) -> Iterator[RecalledText]:
    conversation = LaneConversation(spec.task)
    for seq, event in rows:
        if not isinstance(event, Condensed):
            conversation.add(seq, event)
    for entry in conversation.entries:
        message = entry.message
        ref = identity("msg", spec.task, entry.seq)
        calls = [call for call in message.calls if call.name != "recall_evidence"]
        text = "\n".join([message.text, *(f"{c.name} {c.arguments}" for c in calls)]).strip()
        yield RecalledText(
            ref, "your reply" if entry.is_turn else "a message to you", text, message.images
        )
        for block in entry.blocks:
            about = one_line(f"{block.call.name} {block.call.arguments}")
            yield RecalledText(block.ref, about, block.source, block.message.images)


def _output(spec: RunSpec, name: str) -> Iterator[RecalledText]:
    file = spec.output / name
    if file.is_file():
        text = readable(file.read_bytes(), spec.options.encoding)
        yield RecalledText(name, "a command's whole output", text)
