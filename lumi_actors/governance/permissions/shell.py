"""Splits a shell command into the parts that each need permission. No I/O happens here.

A part is a simple command, a redirect, or a construct that can run or set something, such as a
loop, an assignment or arithmetic. A command inside a substitution is a part of its own. Where the
parser and Bash might disagree, the command counts as unparsed, and a person is asked.
"""

import contextlib
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile, pairwise
from os.path import basename, join

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_PARTS = 500

_BASH = Language(tree_sitter_bash.language())
_HARMLESS = {
    *("program", "list", "pipeline", "subshell", "redirected_statement", "negated_command"),
    *("command_name", "word", "number", "string", "string_content", "raw_string", "ansi_c_string"),
    *("concatenation", "brace_expression", "command_substitution", "process_substitution"),
    *("simple_expansion", "variable_name", "special_variable_name", "file_descriptor", "comment"),
    *("heredoc_start", "heredoc_body", "heredoc_content", "heredoc_end"),
}
_LITERAL = {"raw_string", "ansi_c_string", "comment"}
_ALSO_HARMLESS = re.compile(r"\$\{\w+\}|\d?[<>]&[\d-]|(\d|&)?>>? ?/dev/null|< ?/dev/null")
_HIDDEN_CODE = re.compile(rb"(?<!\\)(?:\\\\)*(`|\$[(\[])")
_ODD_SPACE = re.compile(r"[^\S \t\n]|(?<![^\\] )\\\n")  # Bash joins words across a `\` and a break
_TAKE_A_PATTERN = {"grep", "rg", "awk", "sed", "jq", "yq", "select-string", "sls"}
_READERS = {"cat", "less", "more", "head", "tail", "tac", "nl", *_TAKE_A_PATTERN}
# These print a file in another shape, in which its lines would not be recognised.
_READERS |= {"cut", "column", "paste", "fold", "rev", "base64", "xxd", "od", "hexdump", "sqlite3"}
_READERS |= {"get-content", "gc", "type"}  # PowerShell's
# Allowing these with any arguments would allow nearly anything.
_OPEN_ENDED = re.compile(
    r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|sudo|doas|env|xargs|eval|exec|source|\.|command"
    r"|nohup|nice|time|timeout|find|rm|dd|ssh|curl|wget|npx|uvx"
)
_HAS_SUBCOMMANDS = {"git", "npm", "pnpm", "yarn", "cargo", "go", "pip", "uv", "docker", "kubectl"}


@dataclass(frozen=True)
class ParsedCommand:
    parts: tuple[str, ...]
    certain: bool  # that the parts are all that the command does

    def unmatched(self, patterns: Sequence[str]) -> list[str]:
        return [part for part in self.parts if not any(matches(p, part) for p in patterns)]

    def files_read(self) -> Iterator[str]:
        """The words that name what a reading command or a redirect would open."""
        folder = ""
        for part in self.parts:
            redirect = re.match(r"\d?&?[<>]+\|?", part)
            try:
                words = shlex.split(f"cat {part[redirect.end() :]}" if redirect else part)
            except ValueError:
                continue
            program, *arguments = list(dropwhile(lambda word: "=" in word, words)) or [""]
            program = basename(program).lower()
            names = [a for a in arguments if not a.startswith("-")]
            if program == "cd":
                folder = join(folder, *names[:1])
            elif program in _READERS:
                files = names[1:] if program in _TAKE_A_PATTERN else names
                for name in files:
                    yield from {name, join(folder, name)}  # the `cd` may have been in a subshell

    def files_in_history(self) -> Iterator[str]:
        """The paths in words such as `HEAD~2:.env`, which Git would print."""
        for part in self.parts:
            with contextlib.suppress(ValueError):
                words = shlex.split(part)
                if "git" in words and not {"show", "cat-file"}.isdisjoint(words):
                    paths = (word.rpartition(":") for word in words if not word.startswith("-"))
                    yield from (path for _, colon, path in paths if colon and path)


def tree(command: str) -> Node:
    return Parser(_BASH).parse(command.encode()).root_node


def parse(command: str) -> ParsedCommand:
    root = tree(command)
    parts: list[str] = []
    certain = not root.has_error and not _ODD_SPACE.search(command)
    nodes = [root]
    while nodes and len(parts) <= MAX_PARTS:
        node = nodes.pop()
        nodes += reversed(node.named_children)
        certain = certain and not _is_suspect(node)
        if node.type not in _HARMLESS and not _is_prefix(node):
            text = text_of(node)
            if not _ALSO_HARMLESS.fullmatch(text):
                parts.append(text)
    return ParsedCommand(tuple(parts), certain and not nodes)


def matches(pattern: str, part: str) -> bool:
    """Only `*` and `?` are special, and `make *` also allows a bare `make`."""
    glob = pattern.strip().replace("[", "[[]")
    return fnmatchcase(part, glob) or fnmatchcase(part, glob.removesuffix(" *"))


def pattern_for(part: str) -> str:
    """What "always" would allow: the program with its subcommand or else just this command."""
    words = part.split()
    if words[1:2] == ["-m"] or words[:2] == ["uv", "run"]:
        head = words[:3]
    else:
        head = words[: 2 if words[0] in _HAS_SUBCOMMANDS else 1]
    is_plain = all(re.fullmatch(r"[\w./+][\w./+-]*|-m", word) for word in head)
    if is_plain and not _OPEN_ENDED.fullmatch(basename(head[-1])):
        return " ".join([*head, "*"])
    return part.replace("*", "?")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace").strip()


def _is_prefix(node: Node) -> bool:
    """An assignment before a command is part of that command's text."""
    return node.type == "variable_assignment" and bool(
        node.parent and node.parent.type == "command"
    )


def _is_suspect(node: Node) -> bool:
    """Code that the parser took for text, or two lines that it took for one command."""
    text = node.text or b""
    if node.type == "command":
        edges = [(a.end_byte, b.start_byte) for a, b in pairwise(node.children)]
        gaps = [text[end - node.start_byte : start - node.start_byte] for end, start in edges]
        return any(b"\n" in gap.replace(b" \\\n", b"") for gap in gaps)
    if node.type == "word" and b"\n" in text:
        return True
    if node.type == "command_substitution" and text.startswith((b"`", b"$`")):
        return b"\\" in text or b"`" in text[1:-1]  # backticks have quoting rules of their own
    if node.type == "ansi_c_string":
        return b"\\\\" in text or b"\\'" in text
    if node.type == "heredoc_body":
        return b"`" in text
    return not node.children and node.type not in _LITERAL and bool(_HIDDEN_CODE.search(text))
