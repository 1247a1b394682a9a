"""From a file's imports to the files that they mean. No I/O happens here."""

from typing import NamedTuple

from lumi_actors.knowledge.graph.languages.cargo import RustResolver
from lumi_actors.knowledge.graph.languages.go import GoResolver
from lumi_actors.knowledge.graph.languages.python import PythonResolver
from lumi_actors.knowledge.graph.languages.script import ScriptResolver
from lumi_actors.knowledge.graph.layout import LanguageResolver, ProjectLayout
from lumi_actors.knowledge.graph.reading import language_of
from lumi_actors.knowledge.graph.source import Import, ParsedFile, is_test


class Links(NamedTuple):
    inner: dict[str, Import]  # each file that is imported, with the import that binds it most
    outer: tuple[Import, ...]  # those that lead to no file of the project


class FollowedLinks(NamedTuple):
    """A file's links, with those that lead through re-exports."""

    links: Links
    sources: dict[str, ParsedFile]  # they hold for as long as none of these has changed


class Resolver:
    """For one layout. While that holds, only a file that has changed is resolved again."""

    def __init__(self, layout: ProjectLayout) -> None:
        self.layout = layout
        self._languages: dict[str, LanguageResolver] = {
            "python": PythonResolver(layout),
            "script": ScriptResolver(layout),
            "go": GoResolver(layout),
            "rust": RustResolver(layout),
        }
        self.followed: dict[str, FollowedLinks] = {}  # kept for the graphs of this layout
        self._known: dict[str, tuple[ParsedFile, Links]] = {}
        self._files: dict[tuple[str, str, str], list[str]] = {}
        self._names: dict[tuple[str, str, str], tuple[str, ...]] = {}

    def links(self, path: str, source: ParsedFile) -> Links:
        if path not in self._known or self._known[path][0] is not source:
            self._known[path] = source, self._resolve(path, source)
        return self._known[path][1]

    def files(self, path: str, wanted: Import) -> list[str]:
        language = language_of(path)
        # A script's names have no bearing on its file, and there are many.
        key = (path, wanted.module, "" if language == "script" else wanted.name)
        if key not in self._files:
            self._files[key] = self._languages[language].resolve(path, wanted)
        return self._files[key]

    def names_inside(self, path: str, wanted: Import) -> tuple[str, ...]:
        key = (path, wanted.module, wanted.name)
        if key not in self._names:
            self._names[key] = self._languages[language_of(path)].names_inside(path, wanted)
        return self._names[key]

    def is_entry(self, path: str) -> bool:
        return is_test(path) or self._languages[language_of(path)].is_entry(path)

    def _resolve(self, path: str, source: ParsedFile) -> Links:
        outer = []
        inner: dict[str, Import] = {}
        for wanted in sorted(source.imports, key=lambda each: each.is_late):
            targets = self.files(path, wanted)
            if not targets:
                outer.append(wanted)
            for target in targets:
                inner.setdefault(target, wanted)
        inner.pop(path, None)
        return Links(inner, tuple(outer))
