"""The tests of Jest, Vitest, Mocha and `node:test`, in JavaScript or TypeScript."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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

_SUFFIX = r"\.(?:[cm]?[jt]s|[jt]sx)"
TEST_FILE = re.compile(rf"(?:.*/)?(?:[^/]*[._-](?:test|spec)|test|test-[^/]*){_SUFFIX}")
# A file here may hold tests, or only their helpers.
IN_TEST_FOLDER = re.compile(rf"(?=(?:.*/)?(?:__tests__|tests?|spec)/).*{_SUFFIX}")

_SUITES = {"describe", "suite", "context", "xdescribe", "fdescribe"}
_TESTS = {"test", "it", "xit", "xtest", "fit"}
_NEVER_RUN = {"skip", "todo", "xit", "xtest", "xdescribe"}
_MAY_NOT_COUNT = {"skipIf", "runIf", "fails", "failing", "fixme"}
_FOCUSING = {"only", "fit", "fdescribe"}
_NEUTRAL = {"t", "each", "for", "concurrent", "sequential", "serial"}
_KNOWN_WORDS = _SUITES | _TESTS | _NEVER_RUN | _MAY_NOT_COUNT | _FOCUSING | _NEUTRAL
_SKIPPING_CALL = re.compile(r"(?:t|this|ctx|context|test)\.(?:skip|todo)|skip")
_UNFOCUSED = "another test has .only"


class _Scope(NamedTuple):
    suite: str = ""
    skips: frozenset[str] = frozenset()
    is_focused: bool = False


def declared_tests(path: str, root: Node) -> Iterator[DeclaredTest]:
    tests: list[tuple[DeclaredTest, bool]] = []
    has_focus = False
    nodes = [(root, _Scope())]
    while nodes:
        node, scope = nodes.pop()
        words = _declaring_words(node)
        arguments = node.child_by_field_name("arguments")
        if not words or arguments is None or not arguments.named_children:
            nodes += [(child, scope) for child in reversed(node.named_children)]
            continue
        first, *rest = arguments.named_children
        title = text_of(first).strip("'\"`")
        words |= _options(rest)
        is_focused = scope.is_focused or not words.isdisjoint(_FOCUSING)
        has_focus = has_focus or is_focused
        skips = scope.skips | _skips(node, words)
        if words.isdisjoint(_SUITES):
            body = "".join(map(text_of, rest))
            own_skips = _skipping_calls(arguments) | body_skips(_block(rest))
            test = DeclaredTest(path, scope.suite, title, body, skips | own_skips)
            tests.append((test, is_focused))
        inner = _Scope(f"{scope.suite}{title} > ", skips, is_focused)
        nodes += [(child, inner) for child in reversed(rest)]

    for test, is_focused in tests:
        is_left_out = has_focus and not is_focused
        yield test._replace(skips=test.skips | {_UNFOCUSED}) if is_left_out else test


def _declaring_words(call: Node) -> set[str]:
    """`test`, `skip` and `each` for `test.skip.each(table)(...)`. Empty for any other code."""
    if call.type != "call_expression":
        return set()
    words = set()
    node = call.child_by_field_name("function")
    while node and node.type in ("member_expression", "call_expression"):
        if node.type == "member_expression":
            words.add(field_text(node, "property"))
            node = node.child_by_field_name("object")
        else:
            node = node.child_by_field_name("function")
        if not words <= _KNOWN_WORDS:
            return set()
    words.add(text_of(node) if node and node.type == "identifier" else "")
    is_declaration = words <= _KNOWN_WORDS and not words.isdisjoint(_SUITES | _TESTS)
    return words if is_declaration else set()


def _block(arguments: list[Node]) -> Node | None:
    """The body of the test's function, unless that is a single expression."""
    bodies = (argument.child_by_field_name("body") for argument in arguments)
    return next((body for body in bodies if body and body.type == "statement_block"), None)


def _options(arguments: list[Node]) -> set[str]:
    """As in `test("title", { skip: true }, ...)`."""
    pairs = [pair for node in arguments if node.type == "object" for pair in node.named_children]
    keys = {field_text(pair, "key") for pair in pairs if field_text(pair, "value") != "false"}
    return keys & {"skip", "todo", "only", "fails"}


def _skips(call: Node, words: set[str]) -> frozenset[str]:
    if not words.isdisjoint(_NEVER_RUN):
        return frozenset([ALWAYS])
    if not words.isdisjoint(_MAY_NOT_COUNT):
        return frozenset([without_layout(field_text(call, "function"))])
    return frozenset()


def _skipping_calls(body: Node) -> frozenset[str]:
    calls = (node for node in descendants(body) if node.type == "call_expression")
    functions = (field_text(call, "function") for call in calls)
    return frozenset(["skip()"] if any(map(_SKIPPING_CALL.fullmatch, functions)) else [])
