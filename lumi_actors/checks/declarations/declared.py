"""A test as its source declares it."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from lumi_actors.substrate.syntax import text_of

ALWAYS = "always"  # the skip of a test that never runs

_IDLE_STATEMENT = re.compile(r"pass|\.\.\.|;|Ok\(\(\)\)")
_RETURN = re.compile(r"return\b")
_EMPTY_RETURN = re.compile(r"return(?:None|True|true|null|undefined|Ok\(\(\)\))?;?")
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


def body_skips(body: Node | None) -> frozenset[str]:
    """A skip for a body that is empty, or that returns before it has done anything."""
    if body is None:
        return frozenset()
    statements = [text_of(node) for node in _statements(body) if not _is_idle(node)]
    first = statements[0] if statements else "return"
    # `return expect(...)` is a test's work, unless it cuts off the rest.
    cuts_off_the_rest = len(statements) > 1 and _RETURN.match(first)
    is_hollow = cuts_off_the_rest or _EMPTY_RETURN.fullmatch(without_layout(first))
    return frozenset(["does nothing"] if is_hollow else [])


def _statements(body: Node) -> Iterator[Node]:
    for node in body.named_children:
        if node.type == "statement_list":  # Go's
            yield from node.named_children
        elif node.type != "function_declaration":  # which JavaScript hoists above a `return`
            yield node


def _is_idle(statement: Node) -> bool:
    is_docstring = [child.type for child in statement.children] == ["string"]
    is_remark = is_docstring or statement.type.endswith("comment")
    return is_remark or bool(_IDLE_STATEMENT.fullmatch(text_of(statement)))


def field_text(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def without_layout(code: str) -> str:
    """The same for two pieces of code that only a formatter would tell apart."""
    return _LAYOUT.sub("", code)
