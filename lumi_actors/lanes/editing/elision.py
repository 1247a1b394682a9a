"""Catching an edit that swaps real code for a comment such as "rest unchanged".

Honest comments use the same words, so the test depends on what is lost: a plain placeholder is
refused wherever it replaces a few lines, and anything like one where it replaces most of the text.
"""

import re

from lumi_actors.messages.errors import Refused

_FEW_LINES = 3
_MANY_LINES = 10
_LONGEST_PLACEHOLDER = 160
_DOTS = r"(\.\.\.|\u2026)"
_CODE = r"(file|code|content|class(es)?|functions?|methods?|module|implementation|imports|tests)"
_PLAIN = re.compile(
    rf"\b(rest|remainder) of (the |your |this )?{_CODE}\b"
    rf"|\b(rest|remaining|existing|previous|original|other) ({_CODE} )?"
    r"((is|are|remains?|stays?) )?(unchanged|omitted|the same|as before)\b"
    rf"|({_DOTS} |[#/*] ?{_DOTS})\(?(the )?"  # but not JavaScript's `...rest`
    r"(rest|remaining|existing|previous|original|other|more|unchanged)\b"
    r"|\bomitted for brevity\b"
    r"|^\[lines \d+-\d+ (of the file )?left out\]"  # copied from a shortened conversation
    r"|characters left out; they were received",
    re.IGNORECASE,
)
_LIKE_ONE = re.compile(
    rf"^\s*(#|//|/\*|\{{/\*|<!--|--|;|%|\*)\W*({_DOTS}|(unchanged|truncated|snip|omitted)\W*$)"
    rf"|\b(remaining|existing|previous|original|other|everything else)\b.{{0,40}}"
    rf"(\b(unchanged|same|stays?|remains?|as is)\b|{_DOTS})"
    rf"|\b(existing|previous|original|other) {_CODE} (go(es)? )?here\b|\bsame as (before|above)\b",
    re.IGNORECASE,
)


def refuse_elision(old: str, new: str) -> None:
    old_lines = set(old.split("\n"))
    new_lines = set(new.split("\n"))
    lost = len(old_lines - new_lines)
    added = new_lines - old_lines
    shrinkage = lost - len(added)
    if shrinkage < _FEW_LINES:
        return
    is_most = shrinkage >= max(_MANY_LINES, len(old_lines) // 2)
    for line in sorted(line for line in added if len(line) <= _LONGEST_PLACEHOLDER):
        if _PLAIN.search(line) or (is_most and _LIKE_ONE.search(line)):
            raise Refused(
                f"This would delete {lost} lines and leave the placeholder {line.strip()!r}."
                " Nothing fills it in. Give the text in full, or change only the lines that you"
                " mean with replace_in_file."
            )
