"""Parsing the versions of one file with tree-sitter."""

import importlib
from functools import cache
from itertools import accumulate

from tree_sitter import Language, Node, Parser, Tree

from lumi_actors.merge.diffing import hunks
from lumi_actors.merge.lines import split_lines

_ASCII_ONLY = bytes(range(128)) + b"x" * 128
_MOST_EDITS = 50  # with more, little of the first tree is left to reuse


class VersionParser:
    """Parses the first version whole, and of later ones only the lines that differ from it."""

    def __init__(self, module: str, function: str, can_reuse: bool) -> None:
        self._parser = Parser(_grammar(module, function))
        self._can_reuse = can_reuse
        self._first_tree: Tree | None = None
        self._first_lines: list[bytes] = []

    def parse(self, source: bytes) -> Node:
        """The source must be empty or end with a newline."""
        text = _as_utf8(source)
        edited = self._edited_tree(text)
        if edited is not None:
            root = self._parser.parse(text, edited).root_node
            if not root.has_error:  # how a parser recovers depends on what it has seen before
                return root
        tree = self._parser.parse(text)
        if self._can_reuse and self._first_tree is None and not tree.root_node.has_error:
            self._first_tree = tree
            self._first_lines = split_lines(text)
        return tree.root_node

    def _edited_tree(self, text: bytes) -> Tree | None:
        if self._first_tree is None:
            return None
        lines = split_lines(text)
        edits = hunks(self._first_lines, lines)
        if len(edits) > _MOST_EDITS:
            return None
        offsets = [0, *accumulate(map(len, self._first_lines))]
        tree = self._first_tree.copy()
        for edit in reversed(edits):
            added = lines[edit.new_start : edit.new_end]
            tree.edit(
                start_byte=offsets[edit.old_start],
                old_end_byte=offsets[edit.old_end],
                new_end_byte=offsets[edit.old_start] + sum(map(len, added)),
                start_point=(edit.old_start, 0),
                old_end_point=(edit.old_end, 0),
                new_end_point=(edit.old_start + len(added), 0),
            )
        return tree


def _as_utf8(source: bytes) -> bytes:
    """A text in a legacy encoding gets stand-ins, so that each byte keeps its place."""
    try:
        source.decode()
    except UnicodeDecodeError:
        return source.translate(_ASCII_ONLY)
    return source


@cache
def _grammar(module: str, function: str) -> Language:
    return Language(getattr(importlib.import_module(module), function)())
