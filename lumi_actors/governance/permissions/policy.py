"""The user's standing limits on commands, which no approval overrides. No I/O happens here."""

import re
import shlex
from collections.abc import Iterator
from itertools import dropwhile
from os.path import basename

from tree_sitter import Node

from lumi_actors.governance.permissions import shell
from lumi_actors.messages.customization import CommandPolicy
from lumi_actors.messages.text import one_line

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
# These run their arguments, so a denied command must not hide behind them.
_WRAPPERS = {"env", "command", "exec", "sudo", "doas", "nohup", "nice", "time", "timeout", "xargs"}


def objection(policy: CommandPolicy | None, command: str) -> str | None:
    if policy is None:
        return None
    if "`" in _QUOTED.sub(lambda found: found[0] if found[0].startswith('"') else "", command):
        return "it has a backtick outside single quotes"
    if "\n" in _QUOTED.sub("", command.strip()):
        return "it has a line break outside quotes"
    parsed = shell.parse(command)
    if not parsed.certain:
        return "it cannot be parsed with certainty"
    nodes = list(_nodes(shell.tree(command)))
    redirects = {shell.text_of(node) for node in nodes if node.type in _REDIRECTS}
    if redirects and not policy.allow_redirects:
        return f"it has a redirect, {one_line(min(redirects))}"
    for part in (part for part in parsed.parts if part not in redirects):
        forms = list(_spellings(part))
        for pattern in policy.deny:
            if any(shell.matches(pattern, form) for form in forms):
                return f"`{one_line(part)}` matches the denied pattern `{pattern}`"
        if policy.allow and not any(shell.matches(pattern, part) for pattern in policy.allow):
            return f"`{one_line(part)}` matches none of: {', '.join(policy.allow)}"
    return None


def _nodes(root: Node) -> Iterator[Node]:
    nodes = [root]
    while nodes:
        node = nodes.pop()
        yield node
        nodes += node.named_children


def _spellings(part: str) -> Iterator[str]:
    """`X=1 sudo /bin/"rm"  -r a` is also `rm -r a`."""
    yield part
    try:
        words = list(dropwhile(lambda word: "=" in word, shlex.split(part)))
    except ValueError:
        return
    for start in range(min(len(words), 10) if words and basename(words[0]) in _WRAPPERS else 1):
        rest = words[start:]
        if rest:
            yield " ".join([basename(rest[0]), *rest[1:]])
