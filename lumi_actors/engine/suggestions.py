"""Completing a slash command or a mention, for `chat` and for editors."""

import heapq
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from lumi_actors.config import customization, settings
from lumi_actors.engine.orders import COMMANDS
from lumi_actors.messages.markup import (
    NAMED_MENTIONS,
    SLASH_COMMANDS,
    command_in,
    command_name_of,
    mentions_in,
    workflow_in,
)
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.fs.disk import parents
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import project_files, user_git

MAX_SUGGESTIONS = 30
FRESH_SECONDS = 10
# The word under the cursor, if it can be completed.
UNFINISHED = re.compile(r'(?<!\S)(/[\w.:@-]*|@"[^"\n]*|@\S*)\Z')


class Suggestion(NamedTuple):
    text: str  # in place of the word
    detail: str = ""
    hint: str = ""  # of what a command takes


def slash_commands(places: Places) -> list[Suggestion]:
    custom = customization.load(places, settings.load(places).options, {})
    known = dict.fromkeys(map(command_name_of, custom.workflows), ("", "Workflow"))
    known |= {name: ("", one_line(skill.description)) for name, skill in custom.skills.items()}
    known |= {f"mcp:{name}:": ("", "A prompt of this MCP server") for name in custom.servers}
    own = SLASH_COMMANDS | COMMANDS
    known = own | {name: entry for name, entry in known.items() if name not in own}
    return [Suggestion(f"/{name}", said, hint) for name, (hint, said) in known.items()]


def has_slash_command(text: str, places: Places) -> bool:
    """Whether the message's first `/word` names something, and so is no plain word."""
    command = command_in(text)
    if not command:
        return False
    known = [each.text.removeprefix("/") for each in slash_commands(places)]
    servers = tuple(name for name in known if name.startswith("mcp:"))
    if command.name in known or command.name.startswith(servers):
        return True
    custom = customization.load(places, settings.load(places).options, {})
    return workflow_in(command, custom.workflows) is not None


class Suggester:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._paths = list[str]()
        self._listed_at = 0.0

    def suggest(self, word: str) -> list[Suggestion]:
        if word.startswith("/"):
            return [each for each in slash_commands(self._places) if each.text.startswith(word)]
        return list(self._mentions(word.removeprefix("@")))[:MAX_SUGGESTIONS]

    def _mentions(self, typed: str) -> Iterator[Suggestion]:
        for name, said in NAMED_MENTIONS.items():
            if name.startswith(typed):
                yield Suggestion(f"@{name}", said)
        if re.fullmatch("[0-9a-f]{2,40}", typed):
            log = user_git(self._places.workspace, "log", "-200", "--format=%H %s")
            for line in (line for line in readable(log).split("\n") if line.startswith(typed)):
                yield Suggestion(f"@{line[:12]}", one_line(line.partition(" ")[2]))
        if not typed.startswith(("http:", "https:")):
            for path in self._matching(typed.lstrip('"/').lower()):
                yield Suggestion(_mention_of(path, has_slash=typed.lstrip('"').startswith("/")))

    def _matching(self, typed: str) -> Iterator[str]:
        """A path that starts so comes first, then a name that does, and shallow before deep."""

        def rank(path: str) -> tuple[bool, bool, int, str]:
            folded = path.lower().rstrip("/")
            is_name = folded.rpartition("/")[2].startswith(typed)
            return not folded.startswith(typed), not is_name, folded.count("/"), folded

        if time.monotonic() - self._listed_at > FRESH_SECONDS:
            files = set(filter(str.isprintable, project_files(self._places.workspace)))
            self._paths = [*files, *{f"{folder}/" for path in files for folder in parents(path)}]
            self._listed_at = time.monotonic()
        found = (path for path in self._paths if typed in path.lower())
        rules = IgnoreRules(self._places.workspace)
        for path in heapq.nsmallest(10 * MAX_SUGGESTIONS, found, rank):
            if not rules.hide(path.rstrip("/"), path.endswith("/")):
                yield path


def _mention_of(path: str, has_slash: bool) -> str:
    """The plainest spelling that is read back as this path: a file may be called `problems`."""
    target = f"/{path}" if has_slash else path
    for spelling in (f"@{target}", f'@"{target}"'):
        if [each.target for each in mentions_in(spelling) if each.is_path] == [target]:
            return spelling
    return f"@/{path}"
