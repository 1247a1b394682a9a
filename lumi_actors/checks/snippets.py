"""Shell code that a file holds: a whole script, a line of a recipe or a `package.json` script."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from lumi_actors.checks.changes import decoded
from lumi_actors.checks.makefile import RecipeLine
from lumi_actors.checks.running import ScriptEdit, edited

_SCRIPTS = re.compile(rb'"scripts"\s*:\s*\{')
_JSON_STRING = rb'"(?:[^"\\]|\\.)*+"'
_JSON_MEMBER = re.compile(rb"\s*+(%b)\s*+:\s*+(%b)\s*+,?" % (_JSON_STRING, _JSON_STRING))
_RECIPE_MARKS = re.compile(r"[\s@+-]*")
_MAKE_SYNTAX = re.compile(r"\$\$|\$\(([\w.-]+)\)")


class Snippet(NamedTuple):
    path: str
    start: int  # in the file's bytes
    end: int
    text: str
    kind: Literal["script", "recipe", "json"]

    @property
    def code(self) -> str:
        """As a shell could read it, with everything at the same place as in `text`."""
        if self.kind != "recipe":
            return self.text
        command = self.text[len(self.marks) :]
        return " " * len(self.marks.encode()) + _MAKE_SYNTAX.sub(_in_shell_syntax, command)

    @property
    def marks(self) -> str:
        """What stands before the command in a recipe, such as `@` and `-`."""
        marks = _RECIPE_MARKS.match(self.text)
        return marks[0] if marks else ""

    def file_edit(self, edits: Iterable[ScriptEdit]) -> ScriptEdit:
        """The edit of the file that makes these edits of the code."""
        if self.kind == "recipe":
            edits = [edit._replace(text=edit.text.replace("$", "$$")) for edit in edits]
        text = edited(self.text, edits)
        if self.kind == "json":
            text = json.dumps(text, ensure_ascii=False)
        return ScriptEdit(self.start, self.end, text)


def of_script(path: str, content: bytes) -> Snippet:
    return Snippet(path, 0, len(content), content.decode(), "script")


def of_recipe(line: RecipeLine) -> Snippet:
    end = line.start + len(line.text.encode())
    return Snippet(line.path, line.start, end, line.text, "recipe")


def of_manifest(path: str, content: bytes) -> dict[str, Snippet]:
    """The scripts by name."""
    try:
        scripts = json.loads(decoded(content))["scripts"]
    except (ValueError, LookupError, TypeError):
        return {}
    # A tool's settings may have a key of that name too.
    for opening in _SCRIPTS.finditer(content):
        found = dict(_members(path, content, opening.end()))
        if {name: snippet.text for name, snippet in found.items()} == scripts:
            return found
    return {}


def _members(path: str, content: bytes, start: int) -> Iterator[tuple[str, Snippet]]:
    member = _JSON_MEMBER.match(content, start)
    while member:
        snippet = Snippet(path, member.start(2), member.end(2), json.loads(member[2]), "json")
        yield json.loads(member[1]), snippet
        member = _JSON_MEMBER.match(content, member.end())


def _in_shell_syntax(match: re.Match[str]) -> str:
    return f"${{{match[1]}}}" if match[1] else "_$"
