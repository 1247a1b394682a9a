"""The definitions in a source file, from tree-sitter."""

import importlib
import re
from collections.abc import Container, Iterator
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

COMPONENTS = (".vue", ".svelte", ".astro")  # markup, with scripts in it
# A grammar's module, and the function in it that returns the language.
_GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), ("tree_sitter_python", "language")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("tree_sitter_javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("tree_sitter_typescript", "language_typescript")),
    **dict.fromkeys(COMPONENTS, ("tree_sitter_typescript", "language_typescript")),
    ".tsx": ("tree_sitter_typescript", "language_tsx"),
    ".go": ("tree_sitter_go", "language"),
    ".rs": ("tree_sitter_rust", "language"),
}
_CONTAINERS = {
    *("class_definition", "class_declaration", "abstract_class_declaration", "internal_module"),
    *("interface_declaration", "impl_item", "trait_item", "mod_item"),
}
_LEAVES = {
    *("function_definition", "function_declaration", "generator_function_declaration"),
    *("method_definition", "method_declaration", "method_signature", "abstract_method_signature"),
    *("type_alias_declaration", "enum_declaration", "type_spec", "type_alias", "type_item"),
    *("function_item", "function_signature_item", "struct_item", "enum_item", "macro_definition"),
}
_FUNCTION_VALUES = {"arrow_function", "function_expression"}
_SCRIPT = re.compile(
    r"\A\s*+---(.*?)^---"  # as Astro opens
    r"|<!--.*?(?:-->|\Z)"
    r"""|<script\b(?:"[^"]*+"|'[^']*+'|[^<>"'])*+(?<!/)>(.*?)(?:</script|\Z)""",
    re.DOTALL | re.MULTILINE,
)
_MANIFEST = re.compile(
    r"(.*/)?(package\.json|[jt]sconfig[^/]*\.json|go\.mod|Cargo\.toml|pyproject\.toml)"
)


class Definition(NamedTuple):
    first: int  # lines, counted from 0
    last: int
    depth: int


def is_known(path: str) -> bool:
    return not path.endswith("/") and PurePath(path).suffix.lower() in _GRAMMARS


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(path))


def bears_on_imports(path: str) -> bool:
    return is_known(path) or is_manifest(path)


def parse(path: str, text: str) -> Node:
    suffix = PurePath(path).suffix.lower()
    code = "".join(_scripts(text)) if suffix in COMPONENTS else text
    return Parser(_language(suffix)).parse(code.encode()).root_node


def matches(path: str, root: Node, query: str) -> list[dict[str, Node]]:
    """The captures of each match."""
    found = QueryCursor(_query(PurePath(path).suffix.lower(), query)).matches(root)
    return [{name: nodes[0] for name, nodes in captures.items()} for _, captures in found]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def definitions(path: str, text: str) -> Iterator[Definition]:
    for node, depth, _ in defining_nodes(parse(path, text)):
        yield Definition(node.start_point[0], node.end_point[0], depth)


def defining_nodes(root: Node, barren: Container[str] = ()) -> Iterator[tuple[Node, int, bool]]:
    """Each with its depth, and whether it can hold others. `barren` kinds are not entered."""
    nodes = [(root, 0)]
    while nodes:
        node, depth = nodes.pop()
        if node.type in barren:
            continue
        is_leaf = _is_leaf(node)
        is_container = node.type in _CONTAINERS
        if is_leaf or is_container:
            yield node, depth, is_container
        if not is_leaf:
            inner = depth + 1 if is_container else depth
            nodes += [(child, inner) for child in reversed(node.named_children)]


def _scripts(markup: str) -> Iterator[str]:
    """Each stays on its own lines."""
    end = 0
    for found in _SCRIPT.finditer(markup):
        group = found.lastindex
        if group:
            yield "\n" * markup.count("\n", end, found.start(group)) + f";{found[group]}"
            end = found.end(group)


def _is_leaf(node: Node) -> bool:
    value = node.child_by_field_name("value")
    is_named_function = value and value.type in _FUNCTION_VALUES and node.type != "export_statement"
    return node.type in _LEAVES or bool(is_named_function)


@cache
def _language(suffix: str) -> Language:
    module, function = _GRAMMARS[suffix]
    return Language(getattr(importlib.import_module(module), function)())


@cache
def _query(suffix: str, query: str) -> Query:
    return Query(_language(suffix), query)
