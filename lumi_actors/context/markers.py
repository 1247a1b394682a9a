"""The marker that opens a projection, and the defence against text that imitates it."""

import re
import uuid

from lumi_actors.substrate.fs.blobs import digest, line_count

POLICY = """\
<context_projection_policy>
Some earlier tool results have been shortened to save room. Each starts with a \
system_context_projection marker, which only LUMI can write and which is not a tool that you can \
call. What follows it is partial and may not parse. Never copy it into a file, and read a file \
again before you edit it. To see what was left out, give the marker's ref to recall_evidence.
</context_projection_policy>"""
ESCAPE_NOTE = "\n[Above, &lt; before a tag of LUMI's stands for the source's own less-than sign.]"

_TAG = re.compile(
    r"<(?=\s{0,20}/?\s{0,20}(?:system_context_projection|context_projection_policy))", re.IGNORECASE
)


def escaped(text: str) -> str:
    return _TAG.sub("&lt;", text)


def identity(kind: str, task: str, seq: int) -> str:
    """It follows from a place in the journal, so it is the same in every process, for ever."""
    return f"ctx_{kind}_{uuid.uuid5(uuid.NAMESPACE_URL, f'lumi:{task}/{seq}')}"


def marker(ref: str, scope: str, source: str) -> str:
    return (
        '<system_context_projection schema="2" authority="lumi_internal" callable="false"'
        f' ref="{ref}" source="broccolidb://context/{scope}" sha256="{digest(source)}"'
        f' original_lines="{line_count(source)}" syntax_fidelity="non_authoritative"/>'
    )
