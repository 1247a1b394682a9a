"""Catching an edit that swaps real code for a comment such as "rest unchanged"."""

import re

from lumi_actors.messages.errors import Refused

_COMMENT = r"^[ \t]*(?:#|//|/\*|\{/\*|<!--|--|;|%|\[|\(|\.\.\.|\u2026)"
_WORDS = (
    r"\b(?:rest|remainder|remaining|existing|previous|original|other)\b[^\n]{0,60}"
    r"(?:\b(?:unchanged|same|omitted|here|as before|as is|remains?)\b|\.\.\.|\u2026)"
    r"|\b(?:rest|remainder) of (?:the )?(?:file|code|class|function|method|module|impl\w+)\b"
    r"|\b(?:unchanged|same as before|omitted for brevity|keep existing)\b"
)
_ELISION = re.compile(rf"{_COMMENT}[^\n]{{0,60}}?(?:{_WORDS})[^\n]{{0,80}}$", re.I | re.M)
_LEAST_LOST_LINES = 3


def refuse_elision(old: str, new: str) -> None:
    old_lines, new_lines = set(old.split("\n")), set(new.split("\n"))
    lost, gained = len(old_lines - new_lines), len(new_lines - old_lines)
    if lost - gained < _LEAST_LOST_LINES:
        return
    for found in _ELISION.finditer(new):
        if found[0] not in old_lines:
            raise Refused(
                f"This would delete {lost} lines and leave the placeholder {found[0].strip()!r}."
                " Nothing fills it in. Give the text in full, or change only the lines that you"
                " mean with replace_in_file."
            )
