"""The commands that the chat carries out itself, and the help that lists all commands."""

import difflib
import re

from lumi_actors.engine.orders import is_command
from lumi_actors.engine.suggestions import Suggestion, has_slash_command, slash_commands
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line

LOCAL_COMMANDS = (
    Suggestion("/diff", "Show all that this task, or one lane, has changed", "[LANE]"),
    Suggestion("/undo", "Take back your last message, and what it changed"),
    Suggestion("/model", "Show the model and the others on offer, or switch", "[ID [PROVIDER]]"),
    Suggestion("/cost", "Show the tokens and money that this task has used"),
    Suggestion("/lanes", "Show the table of lanes"),
    Suggestion("/steer", "Send a message to a running lane", "LANE MESSAGE"),
    Suggestion("/stop", "Stop a lane for good, keeping its work", "LANE"),
    Suggestion("/jobs", "List the background jobs, or stop one", "[stop N]"),
    Suggestion("/plan", "Switch to plan mode, which only reads", "[MESSAGE]"),
    Suggestion("/act", "Switch to act mode", "[MESSAGE]"),
    Suggestion("/design", "Switch Master of Design on or off"),
    Suggestion("/new", "Start a new task", "[MESSAGE]"),
    Suggestion("/help", "List commands and keys"),
    Suggestion("/exit", "Leave; so do /quit and Ctrl-D"),
)
_LOCAL_NAMES = {"/quit", *(each.text for each in LOCAL_COMMANDS)}
_LONE_COMMAND = re.compile(r"/(\w[\w.:@-]*)?")
_USAGE_WIDTH = 22
_OTHER_HELP = """
!COMMAND runs in your shell. The model is not told.
Mention @file, @folder/, @URL, @COMMIT, @git-changes, @problems or @terminal.
Enter sends, or steers an agent at work. Alt-Enter or Ctrl-J adds a line.
Esc interrupts. Ctrl-C clears the line, or interrupts. Shift-Tab switches mode."""


def split_command(line: str) -> tuple[str, str]:
    """The first word in lower case, and the rest."""
    word, *rest = line.split(maxsplit=1) or [""]
    return word.lower(), "".join(rest)


def is_local(line: str) -> bool:
    return line.startswith("!") or split_command(line)[0] in _LOCAL_NAMES


def is_exit(line: str) -> bool:
    return split_command(line)[0] in ("/exit", "/quit")


def refuse_unknown_command(line: str, places: Places) -> None:
    """A mistyped command would otherwise be a paid prompt. With more words, it may be a path."""
    if not _LONE_COMMAND.fullmatch(line) or is_command(line) or has_slash_command(line, places):
        return
    known = [each.text for each in slash_commands(places)]
    nearest = difflib.get_close_matches(line.lower(), [*sorted(_LOCAL_NAMES), *known], n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else "/help lists them"
    raise BadUsage(f"there is no command {one_line(line)}; {advice}")


def help_text(places: Places, width: int) -> str:
    others = [each for each in slash_commands(places) if each.text not in _LOCAL_NAMES]
    lines = []
    for each in (*LOCAL_COMMANDS, *others):
        usage = f"{each.text} {each.hint}" if each.hint.isupper() or "[" in each.hint else each.text
        detail = one_line(each.detail, max(40, width - _USAGE_WIDTH - 1))
        lines.append(f"{usage:{_USAGE_WIDTH}} {detail}")
    return "\n".join([*lines, _OTHER_HELP])
