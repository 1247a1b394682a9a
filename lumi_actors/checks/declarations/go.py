"""The tests of Go."""

import re
from collections.abc import Iterator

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

TEST_FILE = re.compile(r"(?:.*/)?[^/_.][^/]*_test\.go")

_TEST_NAME = re.compile(r"(?:Test|Fuzz|Example)(?![a-z])")
_SKIPPING_CALL = re.compile(r"(?:t|tb|f|\w+\.T\(\))\.Skip(?:f|Now)?")


def declared_tests(path: str, root: Node) -> Iterator[DeclaredTest]:
    functions = [
        node
        for node in root.named_children
        if node.type in ("function_declaration", "method_declaration")
    ]
    file_skips = _build_constraints(root) | _main_skips(functions)
    for function in functions:
        name = field_text(function, "name")
        if _TEST_NAME.match(name) and name != "TestMain":
            skips = file_skips | _skipping_calls(function)
            skips |= body_skips(function.child_by_field_name("body"))
            yield DeclaredTest(path, "", name, field_text(function, "body"), frozenset(skips))


def _build_constraints(root: Node) -> set[str]:
    comments = (text_of(node) for node in root.named_children if node.type == "comment")
    return {without_layout(text) for text in comments if text.startswith("//go:build")}


def _main_skips(functions: list[Node]) -> set[str]:
    """A `TestMain` that makes no use of its argument runs no test."""
    for function in functions:
        parameter = re.match(r"\((\w+)", field_text(function, "parameters"))
        if field_text(function, "name") == "TestMain" and parameter:
            is_used = re.search(rf"\b{parameter[1]}\b", field_text(function, "body"))
            return set() if is_used else {ALWAYS}
    return set()


def _skipping_calls(function: Node) -> set[str]:
    """Numbered, so that a second one is noticed in a test that already had one."""
    calls = [
        node
        for node in descendants(function)
        if node.type == "call_expression" and _SKIPPING_CALL.fullmatch(field_text(node, "function"))
    ]
    return {f"Skip {number}" for number in range(len(calls))}
