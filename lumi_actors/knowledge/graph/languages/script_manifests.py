"""Where tsconfig.json and package.json send an import that is not relative.

Each answer is a list of stems: paths that may still lack a suffix, or `/index`.
"""

import re
from collections.abc import Iterator, Mapping
from posixpath import basename, dirname
from typing import Any, NamedTuple

from msgspec import Struct

from lumi_actors.knowledge.graph.layout import ProjectLayout, folders_above, join
from lumi_actors.knowledge.graph.source import is_test

_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|types|src)/)?")
_OUTPUT = re.compile(r"(\.d)?\.[cm]?[jt]s$")
# What frameworks set in a bundler's settings, or in a tsconfig.json that they generate.
_USUAL = {"@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib/*": "src/lib/*"}
_USUAL |= {"$lib": "src/lib"}
_SCRIPT = re.compile(r"[\w./-]+\.[cm]?[jt]sx?\b")


class _CompilerOptions(Struct, rename="camel"):
    base_url: str | None = None
    paths: dict[str, list[str]] | None = None


class _Config(Struct, rename="camel"):
    extends: str | list[str] = []
    compiler_options: _CompilerOptions | None = None


class _Package(Struct):
    name: str = ""
    source: Any = None
    module: Any = None
    main: Any = None
    bin: Any = None
    scripts: Any = None
    exports: Any = None
    imports: dict[str, Any] = {}


class _Mapping(NamedTuple):
    base_url: str | None
    home: str  # what the paths are relative to
    paths: dict[str, list[str]]


class Aliases:
    """All the configurations of a folder count, as one often only refers to the others."""

    def __init__(self, layout: ProjectLayout) -> None:
        names = (path for path in layout.manifests if "sconfig" in basename(path))
        self._configs = {path: layout.parsed(path, _Config) for path in names}
        self._by_folder: dict[str, list[_Mapping]] = {}
        for path in sorted(self._configs, key=lambda path: (len(path), path)):
            self._by_folder.setdefault(dirname(path), []).append(self._inherited(path))

    def stems(self, path: str, module: str) -> Iterator[str]:
        nearest = next((each for each in folders_above(path) if each in self._by_folder), "")
        for base_url, home, paths in self._by_folder.get(nearest, ()):
            yield from (join(home, target) for target in _mapped(paths, module))
            if base_url is not None:
                yield join(base_url, module)

    def _inherited(self, start: str) -> _Mapping:
        base_url = None
        home = ""
        paths = None
        waiting = [start]
        seen = set()
        while waiting:
            path = waiting.pop()
            if path in seen or path not in self._configs:
                continue
            seen.add(path)
            config = self._configs[path]
            folder = dirname(path)
            own = config.compiler_options or _CompilerOptions()
            if base_url is None and own.base_url is not None:
                base_url = join(folder, own.base_url)
            if paths is None and own.paths is not None:
                home = folder
                paths = own.paths
            parents = _strings(config.extends)  # the last one wins
            waiting += [join(folder, f"{each.removesuffix('.json')}.json") for each in parents]
        return _Mapping(base_url, home if base_url is None else base_url, paths or {})


class Packages:
    def __init__(self, layout: ProjectLayout) -> None:
        paths = layout.named("package.json")
        self._by_folder = {dirname(path): layout.parsed(path, _Package) for path in paths}
        self._folders = {
            package.name: folder
            for folder, package in reversed(self._by_folder.items())
            if package.name and not is_test(f"{folder}/x".removeprefix("/"))
        }

    def stems(self, path: str, module: str) -> list[str]:
        if module.startswith(("#", "@/", "~/", "$")):  # no package can have such a name
            own = next((each for each in folders_above(path) if each in self._by_folder), "")
            imports = self._by_folder.get(own, _Package()).imports
            return _sources(own, _mapped(_USUAL | imports, module))
        depth = 2 if module.startswith("@") else 1  # a scope is part of the name
        name = "/".join(module.split("/")[:depth])
        folder = self._folders.get(name)
        if folder is None:
            return []
        package = self._by_folder[folder]
        rest = "." + module.removeprefix(name)
        has_subpaths = isinstance(package.exports, dict) and "." in "".join(package.exports)
        targets = _mapped(package.exports if has_subpaths else {".": package.exports}, rest)
        if rest == ".":
            return [*_sources(folder, targets), *self.mains(folder)]
        return _sources(folder, [*targets, rest, f"src/{rest}"])

    def mains(self, folder: str) -> list[str]:
        """What an import of a package's folder means."""
        package = self._by_folder.get(folder)
        if not package:
            return []
        named = _strings([package.source, package.module, package.main])
        return _sources(folder, [*named, "src/index", "index"])

    def entries(self) -> Iterator[str]:
        for folder, each in self._by_folder.items():
            named = _strings([each.source, each.module, each.main, each.bin, each.exports])
            run = _SCRIPT.findall(" ".join(_strings(each.scripts)))
            yield from _sources(folder, [*named, *run, "src/index", "index"])


def _sources(folder: str, targets: list[str]) -> list[str]:
    """A package names what its build writes, and the graph wants what that is built from."""
    return [join(folder, form) for each in targets for form in (_unbuilt(each), each)]


def _unbuilt(target: str) -> str:
    """A bundler chooses the suffix, whatever the source has."""
    return _OUTPUT.sub("", _BUILT.sub("src/", target)) if _BUILT.match(target) else target


def _mapped(table: Mapping[str, Any], module: str) -> list[str]:
    """An exact key wins, and then the one with the most before its `*`."""
    if module in table:
        return _strings(table[module])
    for key in sorted((key for key in table if "*" in key), key=lambda key: -key.index("*")):
        head, _, tail = key.partition("*")
        if module.startswith(head) and module[len(head) :].endswith(tail):
            middle = module[len(head) :].removesuffix(tail)
            return [target.replace("*", middle) for target in _strings(table[key])]
    return []


def _strings(value: object) -> list[str]:
    """In order, from lists and tables of conditions at any depth."""
    found = []
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict | list):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
    return found
