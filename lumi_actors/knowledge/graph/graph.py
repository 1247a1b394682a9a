"""The import graph at one moment: of the workspace, or of it with some files changed."""

from collections.abc import Mapping
from functools import cached_property
from posixpath import dirname

from lumi_actors.knowledge.graph.index import Index
from lumi_actors.knowledge.graph.layout import ProjectLayout
from lumi_actors.knowledge.graph.resolver import Links, Resolver
from lumi_actors.knowledge.graph.source import ParsedFile
from lumi_actors.substrate.syntax import is_manifest


class Graph:
    """It holds until the index is next refreshed."""

    def __init__(self, index: Index, drafts: Mapping[str, ParsedFile | None] | None = None) -> None:
        """`drafts` stand in for files on disk, and None for no file."""
        self.index = index
        self.resolver = index.resolver
        self._drafts = drafts or {}
        if drafts:
            layout = _with(self.resolver.layout, drafts)
            if layout != self.resolver.layout:
                self.resolver = Resolver(layout)
        self.paths = self.resolver.layout.paths

    def source(self, path: str) -> ParsedFile:
        return self._drafts.get(path) or self.index.source(path)

    def tag(self, path: str) -> str:
        draft = self._drafts.get(path)
        return draft.tag if draft else self.index.tag(path)

    def links(self, path: str) -> Links:
        return self.resolver.links(path, self.source(path))

    @cached_property
    def imports(self) -> dict[str, list[str]]:
        return {path: sorted(self.links(path).inner) for path in sorted(self.paths)}

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {path: [] for path in self.imports}
        for path, targets in self.imports.items():
            for target in targets:
                found[target].append(path)
        return found


def unit(path: str) -> str:
    """What an import of the file names: in Go, its package's folder."""
    return f"{dirname(path) or '.'}/" if path.endswith(".go") else path


def _with(layout: ProjectLayout, drafts: Mapping[str, ParsedFile | None]) -> ProjectLayout:
    paths = set(layout.paths - drafts.keys())
    manifests = {path: text for path, text in layout.manifests.items() if path not in drafts}
    for path, source in drafts.items():
        if source and is_manifest(path):
            manifests[path] = source.manifest
        elif source:
            paths.add(path)
    return ProjectLayout(layout.name, frozenset(paths), manifests)
