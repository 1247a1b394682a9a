"""A test as its source declares it."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from lumi_actors.substrate.syntax import text_of

ALWAYS = "always"  # the skip of a test that never runs

_LAYOUT = re.compile(r"""[\s'",]""")


class DeclaredTest(NamedTuple):
    path: str
    suite: str  # the classes, modules or `describe` blocks around it
    title: str
    body: str
    skips: frozenset[str]  # each thing that may keep it from running, or from counting


def descendants(root: Node, barren: Container[str] = ()) -> Iterator[Node]:
    """`root` and all below it. Nodes of a `barren` kind are left out, with what they hold."""
    nodes = [root]
    while nodes:
        node = nodes.pop()
        if node.type not in barren:
            yield node
            nodes += reversed(node.named_children)


def field_text(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def without_layout(code: str) -> str:
    """The same for two pieces of code that only a formatter would tell apart."""
    return _LAYOUT.sub("", code)
