"""The tests of pytest and unittest."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from lumi_actors.checks.declarations.declared import (
    ALWAYS,
    DeclaredTest,
    body_skips,
    descendants,
    field_text,
    without_layout,
)
from lumi_actors.substrate.syntax import text_of

TEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test|tests?)\.py")

_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
_MARK = re.compile(
    r"(?:(?:\w+\.)?mark\.|unittest\.)?(skip|skipif|skipIf|skipUnless|xfail|expectedFailure)"
)
_SKIPPING_CALL = re.compile(
    r"(?:pytest\.)?(?:skip|xfail|importorskip)|pytest\.exit|self\.skipTest|(?:\w+\.)?SkipTest"
)
_SET_UP = re.compile(r"setUp(?:Class|Module)?|setup(?:_\w+)?")

Skips = frozenset[str]


def declared_tests(path: str, root: Node) -> Iterator[DeclaredTest]:
    aliases = _mark_aliases(root)
    scopes: list[tuple[Node, str, Skips]] = [(root, "", frozenset())]
    while scopes:
        scope, suite, outer_skips = scopes.pop()
        scope_skips = outer_skips | _scope_skips(scope, aliases)
        for definition in _definitions(scope):
            name = field_text(definition, "name")
            body = definition.child_by_field_name("body")
            if body is None:
                continue
            skips = scope_skips | _decorator_skips(definition, aliases)
            if definition.type == "class_definition":
                if name.startswith("Test") or definition.child_by_field_name("superclasses"):
                    scopes.append((body, f"{suite}{name}.", skips))
            elif name.startswith("test"):
                skips |= skipping_calls(body) | body_skips(body)
                yield DeclaredTest(path, suite, name, text_of(body), skips)


def skipping_calls(code: Node, barren: tuple[str, ...] = ()) -> Skips:
    """The calls that end a test early, each with the condition that it is under."""
    calls = set()
    for node in descendants(code, barren):
        function = field_text(node, "function") if node.type == "call" else ""
        if _SKIPPING_CALL.fullmatch(function):
            calls.add(function.rpartition(".")[2] + _enclosing_condition(node))
    return frozenset(calls)


def _enclosing_condition(node: Node) -> str:
    parent = node.parent
    while parent and parent.type not in ("if_statement", "function_definition"):
        parent = parent.parent
    return f"({without_layout(field_text(parent, 'condition'))})" if parent else "()"


def _definitions(scope: Node) -> Iterator[Node]:
    """Those under an `if` too. Of two with one name, Python keeps the last."""
    found = {}
    nodes = list(reversed(scope.named_children))
    while nodes:
        node = nodes.pop()
        if node.type in ("function_definition", "class_definition"):
            found[field_text(node, "name")] = node
        else:
            nodes += reversed(node.named_children)
    yield from found.values()


def _assignments(scope: Node) -> Iterator[tuple[str, Node]]:
    for node in descendants(scope, _DEFINITIONS):
        value = node.child_by_field_name("right")
        if node.type in ("assignment", "augmented_assignment") and value:
            yield field_text(node, "left"), value


def _mark_aliases(root: Node) -> dict[str, Skips]:
    """As in `needs_git = pytest.mark.skipif(...)`."""
    return {name: _marks(value, {}) for name, value in _assignments(root)}


def _scope_skips(scope: Node, aliases: Mapping[str, Skips]) -> Skips:
    """What skips every test of a module or a class."""
    skips = set(skipping_calls(scope, _DEFINITIONS))
    for name, value in _assignments(scope):
        if name == "pytestmark":
            marks = value.named_children if value.type in ("list", "tuple") else [value]
            skips.update(skip for mark in marks for skip in _marks(mark, aliases))
        elif name == "__test__" and text_of(value) == "False":
            skips.add(ALWAYS)
    for definition in _definitions(scope):
        is_autouse = any("autouse" in text_of(node) for node in _decorators(definition))
        if is_autouse or _SET_UP.fullmatch(field_text(definition, "name")):
            skips |= skipping_calls(definition)
    return frozenset(skips)


def _decorators(definition: Node) -> list[Node]:
    parent = definition.parent
    if parent is None or parent.type != "decorated_definition":
        return []
    decorators = [node for node in parent.named_children if node.type == "decorator"]
    return [expression for node in decorators for expression in node.named_children[:1]]


def _decorator_skips(definition: Node, aliases: Mapping[str, Skips]) -> Skips:
    return frozenset(skip for node in _decorators(definition) for skip in _marks(node, aliases))


def _marks(expression: Node, aliases: Mapping[str, Skips]) -> Skips:
    """A mark is known by its kind and its condition, so that its reason may be reworded."""
    is_call = expression.type == "call"
    name = field_text(expression, "function") if is_call else text_of(expression)
    mark = _MARK.fullmatch(name)
    if not mark:
        return aliases.get(name, frozenset())
    if mark[1] == "skip":
        return frozenset([ALWAYS])
    arguments = expression.child_by_field_name("arguments")
    first = text_of(arguments.named_children[0]) if arguments and arguments.named_children else ""
    condition = "" if first.startswith("reason") else first
    return frozenset([f"{mark[1]}({without_layout(condition)})"])
