"""Setting text as code in Markdown, so that it cannot become markup."""

import re

from lumi_actors.messages.text import one_line


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(text: str, language: str = "") -> str:
    return f"{_ticks(text, 3)}{language}\n{text.rstrip()}\n{_ticks(text, 3)}"


def inline_code(text: str) -> str:
    line = one_line(text, 500)
    space = " " if "`" in line or not line else ""
    return f"{_ticks(line, 1)}{space}{line}{space}{_ticks(line, 1)}"
