"""Builds a reply from the chunks of a Chat Completions stream. No I/O happens here.

Servers disagree on how to tell calls apart. A fragment's index finds its call; failing that its
id does; with neither, it belongs to the latest call. A fragment with a name starts a new call if
it has another id or, where ids do not tell, if the call before has whole arguments or another name.
"""

import json
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from lumi_actors.messages.conversation import Call, Message, Reply, Usage
from lumi_actors.messages.text import plain
from lumi_actors.providers.arguments import is_whole, repaired
from lumi_actors.providers.errors import ProviderError, broken, reported

MAX_CALLS = 128
_ENDED = {"stop", "end_turn", "eos", "eos_token", "stop_sequence"}
_CALLING = {"tool_calls", "tool_use", "function_call"}
_TOO_LONG = {"length", "max_tokens", "model_length"}
_PROGRESS = (
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "tool_calls",
)
CUT_OFF = (
    "Your reply hit its length limit inside this call, so the call did not run."
    " Send less at a time: write a short file, then add to it with replace_in_file."
)


@dataclass
class _Draft:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    echo: dict[str, Any] = field(default_factory=dict)


class Assembly:
    def __init__(self) -> None:
        self.finish: str | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._details: list[list[dict[str, Any]]] = []  # the fragments of each block
        self._drafts: list[_Draft] = []
        self._by_index: dict[object, _Draft] = {}
        self._usage: Usage | None = None

    @property
    def activity(self) -> str:
        """A few words on what the model is producing."""
        if self._drafts:
            return f"preparing {self._drafts[-1].name}"
        return "".join(self._text[-40:]).strip().rpartition("\n")[2][-80:] or "thinking"

    def add(self, chunk: dict[str, Any]) -> bool:
        """Returns whether the chunk took the reply any further."""
        choice = (chunk.get("choices") or [{}])[0]
        if error := chunk.get("error") or choice.get("error"):
            raise reported(error, None, {})
        if usage := chunk.get("usage"):
            cost = usage.get("cost")
            self._usage = Usage(
                int(usage.get("prompt_tokens") or 0),
                int(usage.get("completion_tokens") or 0),
                float(cost) if isinstance(cost, int | float) else None,
            )
        delta = choice.get("delta") or {}
        if text := delta.get("content") or delta.get("refusal"):
            parts = text if isinstance(text, list) else [{"text": text}]
            self._text += (part.get("text", "") for part in parts)
        if isinstance(delta.get("reasoning_content"), str):
            self._reasoning.append(delta["reasoning_content"])
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for fragment in delta.get("tool_calls") or ():
            self._add_fragment(fragment)
        if function := delta.get("function_call"):  # the protocol's older form
            self._add_fragment({"function": function})
        self.finish = (choice.get("finish_reason") or "").lower() or self.finish
        return bool(function or any(map(delta.get, _PROGRESS)))

    def reply(self, used_ids: Collection[str], request_bytes: int) -> Reply:
        if self.finish == "content_filter":
            raise ProviderError("its content filter stopped the reply", transient=False)
        if self.finish not in _ENDED | _TOO_LONG | (_CALLING if self._drafts else set()):
            raise broken(f"the stream ended before the reply did ({self.finish or 'no reason'})")
        cut_short, text = self.finish in _TOO_LONG, _joined(self._text)
        calls: dict[str, Call] = {}
        for draft in self._drafts:
            arguments, fault = repaired(_joined(draft.pieces))
            if cut_short and (fault or draft is self._drafts[-1]):
                arguments, fault = "{}", CUT_OFF
            is_usable = draft.id and draft.id not in used_ids and draft.id not in calls
            name = draft.id if is_usable else f"call_{os.urandom(8).hex()}"
            calls[name] = Call(name, _valid_name(draft.name), arguments, fault, draft.echo)
        echo: dict[str, Any] = {}
        if self._reasoning:
            echo["reasoning_content"] = _joined(self._reasoning)
        if self._details:
            echo["reasoning_details"] = list(map(_block, self._details))
        written = len(text) + sum(len(call.arguments) for call in calls.values())
        usage = self._usage or Usage(request_bytes // 4, written // 4)  # an estimate
        return Reply(Message("assistant", text, tuple(calls.values()), echo=echo), usage, cut_short)

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """A signature covers a block's whole text, so its fragments must go back as one."""
        last = self._details[-1][-1] if self._details else {}
        continues = (
            detail.get("type") in ("reasoning.text", "reasoning.summary")
            and all(detail.get(key) == last.get(key) for key in ("type", "index"))
            and not last.get("signature")
        )
        if continues:
            self._details[-1].append(detail)
        else:
            self._details.append([detail])

    def _add_fragment(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or {}
        call_id, name = str(fragment.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        draft = self._draft_for(fragment.get("index"), call_id, name)
        if draft is None or (name and _starts_anew(draft, call_id, name, bool(arguments))):
            if len(self._drafts) == MAX_CALLS:
                raise broken(f"the reply holds more than {MAX_CALLS} tool calls")
            draft = _Draft()
            self._drafts.append(draft)
        self._by_index[fragment.get("index")] = draft
        draft.id = draft.id or plain(call_id)
        draft.name += name if name != draft.name else ""  # it may come in pieces, or be repeated
        draft.pieces.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if extra := fragment.get("extra_content"):  # Gemini's thought signature
            draft.echo["extra_content"] = extra

    def _draft_for(self, index: object, call_id: str, name: str) -> _Draft | None:
        draft = self._by_index.get(index)
        if call_id and (draft.id != call_id if draft else index is None or not name):
            draft = next((d for d in reversed(self._drafts) if d.id == call_id), draft)
        if draft is None and self._drafts and (index is None or not (call_id or name)):
            return self._drafts[-1]
        return draft


def _starts_anew(draft: _Draft, call_id: str, name: str, has_arguments: bool) -> bool:
    if not draft.name or (draft.id and call_id and call_id != draft.id):
        return bool(draft.name)
    last_piece = next(filter(None, map(str.strip, reversed(draft.pieces))), "")
    if draft.name != name:
        return bool(last_piece) or not draft.id
    # Some servers repeat the name on every fragment, and on an empty last one.
    is_finished = last_piece.endswith("}") and is_whole("".join(draft.pieces))
    return is_finished and (has_arguments or not draft.id)


def _valid_name(name: str) -> str:
    """Providers reject a history that holds any other kind of name."""
    bare = name.strip().removeprefix("functions.")
    return re.sub(r"[^\w-]", "_", bare, flags=re.ASCII)[:64] or "unnamed"


def _block(fragments: list[dict[str, Any]]) -> dict[str, Any]:
    block = dict(fragments[0])
    for fragment in fragments[1:]:
        block |= {key: value for key, value in fragment.items() if value}
    for key in ("text", "summary"):
        if isinstance(block.get(key), str):
            block[key] = _joined([fragment.get(key) or "" for fragment in fragments])
    return block


def _joined(pieces: list[str]) -> str:
    """A server may split a surrogate pair between two chunks."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
