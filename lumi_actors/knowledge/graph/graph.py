"""The import graph at one moment: of the workspace, or of it with some files changed."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from posixpath import dirname

from msgspec.structs import replace

from lumi_actors.knowledge.graph.index import Index
from lumi_actors.knowledge.graph.layout import ProjectLayout
from lumi_actors.knowledge.graph.reexports import ReexportChain, Reexports
from lumi_actors.knowledge.graph.resolver import FollowedLinks, Links, Resolver
from lumi_actors.knowledge.graph.source import Import, ParsedFile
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
        self._reexports = Reexports(self.resolver, self.source)
        self._links: dict[str, Links] = {}

    def source(self, path: str) -> ParsedFile:
        return self._drafts.get(path) or self.index.source(path)

    def tag(self, path: str) -> str:
        draft = self._drafts.get(path)
        return draft.tag if draft else self.index.tag(path)

    def written_links(self, path: str) -> Links:
        """To the files that its imports name."""
        return self.resolver.links(path, self.source(path))

    def chains(self, path: str) -> Iterator[tuple[Import, ReexportChain]]:
        """For each name that it takes from a file that only passes it on."""
        for wanted in self.source(path).imports:
            yield from ((wanted, chain) for chain in self._reexports.chains(path, wanted))

    def links(self, path: str) -> Links:
        """Also to the files that define what it imports."""
        if path not in self._links:
            followed = self.resolver.followed.get(path)
            if not (followed and self._still_holds(followed)):
                followed = self._follow(path)
                self.resolver.followed[path] = followed
            self._links[path] = followed.links
        return self._links[path]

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

    def _still_holds(self, followed: FollowedLinks) -> bool:
        return all(self.source(path) is source for path, source in followed.sources.items())

    def _follow(self, path: str) -> FollowedLinks:
        written = self.written_links(path)
        inner = dict(written.inner)
        for wanted, chain in self.chains(path):
            definer = chain.files[-1]
            if definer not in inner or inner[definer].is_late:
                inner[definer] = replace(wanted, is_late=wanted.is_late or chain.is_late)
        inner.pop(path, None)
        sources = {file: self.source(file) for file in (path, *self._reexports.files_read[path])}
        return FollowedLinks(Links(inner, written.outer), sources)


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
