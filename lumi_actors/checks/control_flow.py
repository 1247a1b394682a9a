"""Goes through shell code in the order that it runs, and tells whose failure would end it."""

import re
from collections.abc import Iterator, Sequence
from posixpath import join, normpath
from typing import NamedTuple

from tree_sitter import Node

from lumi_actors.checks.commands import Word, words_of
from lumi_actors.substrate.syntax import text_of

_BLOCKS = ("program", "compound_statement", "do_group", "else_clause")
_BRANCHES = ("elif_clause", "else_clause")
_LOOPS = ("for_statement", "c_style_for_statement")
# What stands after the `||` in `ruff check . || exit 1`.
_GIVES_UP = re.compile(r"(?:\{\s+(?:echo [^;\n]*[;\n]\s*)*)?exit(?: [1-9]\d*| \$\?)?(?:[;\s]+\})?")
_OWN_FOLDER = re.compile(r"\$\(dirname [^()]*\)(.*)")
_ERREXIT = re.compile(r"([-+])[a-zA-Z]*e[a-zA-Z]*|([-+])[a-zA-Z]*o errexit")


class ShellCall(NamedTuple):
    words: Sequence[Word]  # with any wrapper
    folder: str
    is_fatal: bool  # if it fails, the code goes no further and fails too
    has_errexit: bool


class _FailureRoutes(NamedTuple):
    """The ways in which a failure here can become that of the whole code."""

    by_status: bool
    by_errexit: bool  # if `set -e` is in force
    by_exit: bool


_IGNORED = _FailureRoutes(by_status=False, by_errexit=False, by_exit=False)


def sets_errexit(options: Sequence[str], otherwise: bool = False) -> bool:
    """Whether `set -e` is in force after these options of `set`, or of a shell."""
    is_set = otherwise
    for option, following in zip(options, [*options[1:], ""], strict=False):
        match = _ERREXIT.fullmatch(option) or _ERREXIT.fullmatch(f"{option} {following}")
        if match:
            is_set = option.startswith("-")
    return is_set


class ControlFlow:
    def __init__(self, folder: str, home: str, has_errexit: bool) -> None:
        """The code starts in `folder`, and its file is in `home`."""
        self._folder = folder
        self._home = home
        self._has_errexit = has_errexit
        self._functions: dict[str, Node] = {}

    def calls(self, root: Node) -> Iterator[ShellCall]:
        return self._visit(root, _FailureRoutes(by_status=True, by_errexit=True, by_exit=True))

    def _visit(self, node: Node, place: _FailureRoutes) -> Iterator[ShellCall]:
        body = node.child_by_field_name("body")
        if node.type == "command":
            yield from self._command(node, place)
        elif node.type in _BLOCKS:
            yield from self._block(node.named_children, place)
        elif node.type == "list":
            yield from self._list(node, place, place)
        elif node.type == "subshell":
            yield from self._subshell(node, place)
        elif node.type in ("if_statement", "elif_clause"):
            yield from self._if(node, place)
        elif node.type in _LOOPS and body:
            yield from self._visit(body, place._replace(by_status=False))
        elif node.type == "redirected_statement" and body:
            yield from self._redirected(node, body, place)
        elif node.type == "function_definition" and body:
            self._functions[text_of(node.child_by_field_name("name"))] = body
        else:
            yield from self._block(node.named_children, _IGNORED)

    def _block(self, nodes: Sequence[Node], place: _FailureRoutes) -> Iterator[ShellCall]:
        statements = [node for node in nodes if node.type != "comment"]
        for statement in statements:
            if statement.next_sibling and statement.next_sibling.type == "&":
                yield from self._visit(statement, _IGNORED)
            elif statement == statements[-1]:
                yield from self._visit(statement, place)
            else:
                yield from self._visit(statement, place._replace(by_status=False))

    def _list(
        self, node: Node, place: _FailureRoutes, last_place: _FailureRoutes
    ) -> Iterator[ShellCall]:
        first, *_, last = node.named_children
        # `set -e` does not act on what stands before an operator.
        first_place = place._replace(by_errexit=False)
        if any(child.type == "||" for child in node.children):
            gives_up = bool(_GIVES_UP.fullmatch(text_of(last)))
            first_place = first_place._replace(by_status=gives_up and place.by_exit)
        yield from self._visit(first, first_place)
        yield from self._visit(last, last_place)

    def _subshell(self, node: Node, place: _FailureRoutes) -> Iterator[ShellCall]:
        outside = self._folder, self._has_errexit
        is_fatal = self._is_fatal(place)
        inner = _FailureRoutes(is_fatal, is_fatal and place.by_errexit, is_fatal)
        yield from self._block(node.named_children, inner)
        self._folder, self._has_errexit = outside

    def _if(self, node: Node, place: _FailureRoutes) -> Iterator[ShellCall]:
        then = next(child.start_byte for child in node.children if child.type == "then")
        condition = [child for child in node.named_children if child.start_byte < then]
        rest = node.named_children[len(condition) :]
        yield from self._block(condition, _IGNORED)
        yield from self._block([child for child in rest if child.type not in _BRANCHES], place)
        for branch in rest:
            if branch.type in _BRANCHES:
                yield from self._visit(branch, place)

    def _redirected(self, node: Node, body: Node, place: _FailureRoutes) -> Iterator[ShellCall]:
        """A failure whose output goes elsewhere could not be explained, so it is left alone."""
        is_seen = all(text_of(child) == "2>&1" for child in node.named_children if child != body)
        redirected = place if is_seen else _IGNORED
        # The grammar takes a redirect at the end of a chain to apply to all of it.
        if body.type == "list":
            yield from self._list(body, place, redirected)
        else:
            yield from self._visit(body, redirected)

    def _command(self, node: Node, place: _FailureRoutes) -> Iterator[ShellCall]:
        words = words_of(node)
        if not words:
            return
        name, *arguments = (word.text for word in words)
        if name in self._functions:
            body = self._functions.pop(name)  # for now, since it may call itself
            yield from self._visit(body, place)
            self._functions[name] = body
        elif name == "set":
            self._has_errexit = sets_errexit(arguments, self._has_errexit)
        elif name == "cd":
            self._change_folder(arguments[-1] if arguments else "")
        else:
            has_errexit = place.by_errexit and self._has_errexit
            yield ShellCall(words, self._folder, self._is_fatal(place), has_errexit)

    def _change_folder(self, operand: str) -> None:
        own_folder = _OWN_FOLDER.fullmatch(operand)
        if own_folder:
            self._folder = normpath(self._home + own_folder[1])
        elif "$" not in operand:
            self._folder = normpath(join(self._folder, operand))

    def _is_fatal(self, place: _FailureRoutes) -> bool:
        return place.by_status or (place.by_errexit and self._has_errexit)
