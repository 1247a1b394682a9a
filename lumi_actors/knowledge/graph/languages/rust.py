"""Rust's modules and paths, resolved by where Cargo expects each module's file."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import Any

from msgspec import Struct
from tree_sitter import Node

from lumi_actors.knowledge.graph.layout import Layout, folders_above, join
from lumi_actors.knowledge.graph.source import Import
from lumi_actors.substrate.syntax import text_of

_PATHS = ("scoped_identifier", "scoped_type_identifier")
_PLAIN = re.compile(r"(::)?[a-z_]\w*(::\w+)+")
_IN_MACRO = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|(?<![\w:])([a-z_]\w*(?:::\w+)+)')
_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"')
_ROOT = re.compile(
    r"(src/(lib|main)|build|(src/bin|tests|examples|benches)/[^/]+(/main)?)\.rs",
)
_DECLARED = "mod"  # as an import's name: the module's file is declared here, not used


def imports(path: str, root: Node) -> Iterator[Import]:
    nodes: list[tuple[Node, tuple[str, ...]]] = [(root, ())]  # with the inline modules around
    while nodes:
        node, inside = nodes.pop()
        line, used = node.start_point[0] + 1, []
        if node.type == "use_declaration":
            used = _leaves(node.child_by_field_name("argument"))
        elif node.type == "extern_crate_declaration":
            used = [text_of(node.child_by_field_name("name"))]
        elif node.type in _PATHS and _PLAIN.fullmatch(text_of(node)):
            used = [text_of(node)]
        elif node.type == "token_tree":  # the grammar leaves a macro's arguments unparsed
            used = list(filter(None, _IN_MACRO.findall(text_of(node))))
        elif node.type == "mod_item":
            within = (*inside, text_of(node.child_by_field_name("name")).removeprefix("r#"))
            if body := node.child_by_field_name("body"):
                nodes.append((body, within))
            else:
                yield Import(_own_path(node) or "::".join(("self", *within)), line, _DECLARED, True)
        elif node.type != "visibility_modifier":
            nodes += [(child, inside) for child in node.named_children]
        for each in used:
            yield Import(_from_the_file(each, inside), line, "", "tests" in inside)


def _leaves(tree: Node | None) -> list[str]:
    """`a::{b, c::*}` has `a::b` and `a::c`."""
    found, waiting = [], [(tree, "")]
    while waiting:
        node, prefix = waiting.pop()
        if node is None or node.type.endswith("comment"):
            continue
        start = text_of(node.child_by_field_name("path"))
        if node.type == "use_list":
            waiting += [(child, prefix) for child in node.named_children]
        elif node.type == "scoped_use_list":
            waiting.append((node.child_by_field_name("list"), f"{prefix}{start}::"))
        else:
            whole = prefix + (start if node.type == "use_as_clause" else text_of(node))
            found.append("".join(whole.split()).removesuffix("::*").removesuffix("::self"))
    return found


def _own_path(module: Node) -> str | None:
    above = module.prev_named_sibling
    while above and above.type in ("attribute_item", "line_comment"):
        if found := _PATH_ATTRIBUTE.match(text_of(above)):
            return f"./{found[1]}"
        above = above.prev_named_sibling
    return None


def _from_the_file(path: str, inside: tuple[str, ...]) -> str:
    """Inside `mod tests { }`, `super::x` is the file's own `self::x`."""
    parts = path.replace("r#", "").removeprefix("::").split("::")
    if inside and parts[0] in ("self", "super"):
        parts = parts[parts[0] == "self" :]
        while inside and parts[:1] == ["super"]:
            inside, parts = inside[:-1], parts[1:]
        parts = ["self", *inside, *parts]
    return "::".join(parts)


class _Target(Struct):
    name: str = ""
    path: str = ""


class _Cargo(Struct):
    package: _Target | None = None
    lib: _Target | None = None
    bin: list[_Target] = []
    dependencies: dict[str, Any] = {}


class Rust:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._cargos = {dirname(p): layout.parsed(p, _Cargo) for p in layout.named("Cargo.toml")}
        self._libraries: dict[str, str] = {}  # the root file, by the crate's name
        self._roots = set(filter(self._is_usual_root, layout.paths))
        for folder, cargo in self._cargos.items():
            library = cargo.lib or _Target()
            self._roots |= {join(folder, each.path) for each in (library, *cargo.bin)}
            root = join(folder, library.path or "src/lib.rs")
            if cargo.package and root in layout.paths:
                self._libraries[(library.name or cargo.package.name).replace("-", "_")] = root
        self._roots &= layout.paths
        # Where roots share a folder, its modules are taken to be the library's.
        ranked = sorted(self._roots, key=lambda root: (basename(root) == "lib.rs", root))
        self._root_in = {dirname(root): root for root in ranked}

    def resolve(self, path: str, wanted: Import) -> list[str]:
        if wanted.module.startswith("./"):
            return list(filter(None, [self._layout.first([join(dirname(path), wanted.module)])]))
        first, *rest = parts = wanted.module.split("::")
        if first == "crate":
            file = self._crate_of(path)
        elif first in ("self", "super") or self._child(path, [first]):
            file, rest = path, parts[first == "self" :]
        else:
            file = self._libraries.get(self._unrenamed(path, first))
        while file and rest[:1] == ["super"]:
            file, rest = self._parent(file), rest[1:]
        if not file:
            return []
        children = (self._child(file, rest[:length]) for length in range(len(rest), 0, -1))
        return [next(filter(None, children), file)]

    def is_entry(self, path: str) -> bool:
        return path in self._roots

    def _is_usual_root(self, path: str) -> bool:
        folder = self._package_of(path) if path.endswith(".rs") else None
        if folder is None:
            return basename(path) in ("lib.rs", "main.rs")
        return bool(_ROOT.fullmatch(path.removeprefix(folder).lstrip("/")))

    def _package_of(self, path: str) -> str | None:
        return next((folder for folder in folders_above(path) if folder in self._cargos), None)

    def _crate_of(self, path: str) -> str | None:
        above = filter(None, map(self._root_in.get, folders_above(path)))
        return path if path in self._roots else next(above, None)

    def _unrenamed(self, path: str, name: str) -> str:
        cargo = self._cargos.get(self._package_of(path) or "", _Cargo())
        given = cargo.dependencies.get(name) or cargo.dependencies.get(name.replace("_", "-"))
        real = given.get("package", name) if isinstance(given, dict) else name
        return str(real).replace("-", "_")

    def _folder(self, file: str) -> str:
        """That holds the module's children."""
        is_head = file in self._roots or basename(file) == "mod.rs"
        return dirname(file) if is_head else file.removesuffix(".rs")

    def _child(self, file: str, parts: list[str]) -> str | None:
        stem = join(self._folder(file), *parts)
        found = self._layout.first((f"{stem}.rs", f"{stem}/mod.rs"))
        return None if found in self._roots else found

    def _parent(self, file: str) -> str | None:
        folder = dirname(self._folder(file))
        found = self._layout.first((f"{folder}.rs", join(folder, "mod.rs")))
        return found or self._root_in.get(folder)
