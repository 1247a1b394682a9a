"""What a hook is given, and what its output means. No I/O happens here."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from lumi_actors.messages.customization import HookName
from lumi_actors.messages.hooks import HookVerdict
from lumi_actors.messages.text import one_line, plain

MAX_CONTEXT = 50_000
MAX_FALSE_STARTS = 1000
_OBJECT = re.compile(r'\{\s*["}]')
_TOO_LATE = ("TaskCancel", "TaskComplete")


class HookOutput(Struct, frozen=True, rename="camel"):
    cancel: bool | None = None
    context_modification: str | None = None
    error_message: str | None = None


def given(name: HookName, fields: dict[str, Any], common: dict[str, Any]) -> bytes:
    """Empty, zero and false fields are left out, as hooks that exist already expect."""
    kept = {key: value for key, value in fields.items() if value or key == "prompt"}
    return msgspec.json.encode(common | {"hookName": name, name[0].lower() + name[1:]: kept})


def output(printed: str) -> HookOutput:
    """The last JSON object counts. `ValueError` says why it is void."""
    last: dict[str, Any] = {}
    at = 0
    false_starts = 0
    while false_starts < MAX_FALSE_STARTS:
        found = _OBJECT.search(printed, at)
        if not found:
            break
        try:
            last, at = json.JSONDecoder(strict=False).raw_decode(printed, found.start())
        except (ValueError, RecursionError):
            at = found.start() + 1
            false_starts += 1
    if "shouldContinue" in last:
        raise ValueError('shouldContinue is no longer read; print {"cancel": true} to stop')
    try:
        return msgspec.convert(last, HookOutput)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None


def merged(name: HookName, outputs: Sequence[HookOutput], failures: Sequence[str]) -> HookVerdict:
    """The user's own hook comes first, and any cancel wins."""
    contexts = [(each.context_modification or "")[:MAX_CONTEXT].strip() for each in outputs]
    reasons = [each.error_message or "" for each in outputs if each.cancel]
    said = one_line(plain(" ".join(reasons)), 2000)
    cancelled = f"Cancelled by the {name} hook{f': {said}' if said else '.'}"
    return HookVerdict(
        cancelled if reasons and name not in _TOO_LATE else None,
        plain("\n\n".join(filter(None, contexts))),
        " ".join(failures) or None,
    )
