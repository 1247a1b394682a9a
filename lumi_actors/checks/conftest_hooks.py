"""Finds the code in a conftest.py that can drop tests, skip them or change their outcome."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from tree_sitter import Node

from lumi_actors.checks.changes import FileChange, decoded
from lumi_actors.checks.declarations.declared import descendants, field_text, without_layout
from lumi_actors.checks.declarations.python import skipping_calls
from lumi_actors.messages.checks import Weakening
from lumi_actors.substrate import syntax

_DECIDING_HOOK = re.compile(
    r"pytest_(?:collection(?:_modifyitems|_finish)?|ignore_collect|pycollect_make\w+"
    r"|itemcollected|runtestloop|runtest_(?:protocol|call|makereport|logreport)|pyfunc_call"
    r"|make_collect_report|cmdline_main)"
)
# Any other hook matters only if it does one of these.
_INTERFERENCE = re.compile(r"\.option\.\w+ *=[^=]|\.exitstatus *=[^=]|add_marker|exit\(")


def interfering_hooks(changes: Sequence[FileChange]) -> Iterator[Weakening]:
    conftests = [change for change in changes if basename(change.path) == "conftest.py"]
    old_code = {code for change in conftests for _, code in _interference(change.before)}
    for change in conftests:
        new = [name for name, code in _interference(change.after) if code not in old_code]
        new += _newly_skipping(change)
        for name in dict.fromkeys(new):
            yield Weakening(change.path, f"changes which tests run or count, in {name}")


def _interference(content: bytes | None) -> Iterator[tuple[str, str]]:
    """What bears on tests that have not asked for it: a name for each piece, and its code."""
    root = _parse(content)
    for function in _functions(root):
        name = field_text(function, "name")
        code = _code(function)
        is_autouse = "autouse" in _decorators(function)
        interferes = skipping_calls(function) or _INTERFERENCE.search(syntax.text_of(function))
        is_hook = name.startswith("pytest_")
        if _DECIDING_HOOK.fullmatch(name) or (is_hook and interferes):
            yield name, code
        elif is_autouse:
            yield from ((name, f"{name} {call}") for call in skipping_calls(function))
    for statement in root.named_children:
        if statement.type.endswith("definition"):
            continue
        code = _code(statement)
        if "collect_ignore" in code:
            yield "collect_ignore", code
        elif skipping_calls(statement):
            yield "its top level", code


def _newly_skipping(change: FileChange) -> Iterator[str]:
    """The fixtures that can now skip the tests that use them."""
    before = {
        field_text(node, "name"): skipping_calls(node) for node in _functions(_parse(change.before))
    }
    for function in _functions(_parse(change.after)):
        name = field_text(function, "name")
        if name in before and skipping_calls(function) - before[name]:
            yield name


def _parse(content: bytes | None) -> Node:
    return syntax.parse("conftest.py", decoded(content))


def _functions(root: Node) -> list[Node]:
    return [node for node in descendants(root) if node.type == "function_definition"]


def _decorators(function: Node) -> str:
    siblings = function.parent.named_children if function.parent else []
    return "".join(syntax.text_of(node) for node in siblings if node.type == "decorator")


def _code(node: Node) -> str:
    lines = syntax.text_of(node).split("\n")
    return without_layout("".join(line for line in lines if not line.lstrip().startswith("#")))
