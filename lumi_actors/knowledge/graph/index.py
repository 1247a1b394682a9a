"""The workspace's files as they are on disk. Each is parsed when it is first needed."""

import os
import time

from lumi_actors.knowledge.graph import reading
from lumi_actors.knowledge.graph.cache import Cache, Parsed, Stamp
from lumi_actors.knowledge.graph.layout import ProjectLayout
from lumi_actors.knowledge.graph.listing import Listing, is_settled, stamp_of
from lumi_actors.knowledge.graph.resolver import Resolver
from lumi_actors.knowledge.graph.source import ParsedFile
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import printable
from lumi_actors.substrate import syntax
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import DEPENDENCIES

MAX_FILES = 50_000


class Index:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.listed: set[str] = set()  # every file that may be shown, source or not
        self._listing = Listing(places.workspace, places.home)
        self._cache = Cache(places)
        self._parsed: Parsed = self._cache.load()
        self._stamps: dict[str, Stamp] = {}
        self._is_saved = True
        self._rules = IgnoreRules(places.workspace)
        self._verdicts: dict[str, tuple[bool, bool]] = {}
        self.resolver = Resolver(ProjectLayout("", frozenset(), {}))

    def refresh(self) -> None:
        """Finds what has changed, and reads only the manifests."""
        workspace = self.places.workspace
        rules = IgnoreRules(workspace)
        if rules.patterns != self._rules.patterns:
            self._rules = rules
            self._verdicts = {}
        self.listed = set(filter(self.shows, self._listing.files()))
        wanted = list(filter(self.takes, self.listed))
        if len(wanted) > MAX_FILES:
            raise Refused(
                f"The workspace has {len(wanted):,} source files, and the code graph takes"
                f" {MAX_FILES:,}. List some in .dietcodeignore, or work in a subfolder."
            )
        stamps = ((path, stamp_of(f"{workspace}/{path}")) for path in wanted)
        self._stamps = {path: stamp for path, stamp in stamps if stamp}
        for path in [p for p, (was, _) in self._parsed.items() if was != self._stamps.get(p)]:
            del self._parsed[path]
            self._is_saved = False
        manifests = {p: self.source(p).manifest for p in self._stamps if syntax.is_manifest(p)}
        layout = ProjectLayout(
            workspace.name, frozenset(self._stamps.keys() - manifests), manifests
        )
        if layout != self.resolver.layout:
            self.resolver = Resolver(layout)

    def complete(self) -> None:
        """Refreshes, and parses all that is not parsed yet."""
        self.refresh()
        for path in self._stamps:
            self.source(path)
        if not self._is_saved:
            self._cache.save(self._parsed)
            self._is_saved = True

    def shows(self, path: str) -> bool:
        return self._verdict(path)[0]

    def takes(self, path: str) -> bool:
        """Whether such a file would be a part of the graph."""
        return self._verdict(path)[1]

    def source(self, path: str) -> ParsedFile:
        if path not in self._parsed:
            stamp = self._stamps[path]
            now = time.time_ns()
            data = self._bytes(path, reading.MAX_BYTES + 1)
            source = ParsedFile(is_unread=True) if data is None else reading.read(path, data)
            is_lasting = data is not None and is_settled(stamp, now)
            self._parsed[path] = stamp if is_lasting else (), source
            self._is_saved = False
        return self._parsed[path][1]

    def tag(self, path: str) -> str:
        """Without parsing the file."""
        if path in self._parsed:
            return self._parsed[path][1].tag
        return reading.tag_of(self._bytes(path, reading.HEADER_BYTES) or b"")

    def _verdict(self, path: str) -> tuple[bool, bool]:
        """Remembered, since matching every path would be most of an update's cost."""
        if path not in self._verdicts:
            is_foreign = (
                os.path.isabs(path)
                or not set(DEPENDENCIES).isdisjoint(path.split("/"))
                or f"{self.places.workspace}/{path}".startswith(f"{self.places.home}/")
            )
            is_plain = printable(path) == path and "\n" not in path
            is_shown = is_plain and not is_foreign and not self._rules.hide(path)
            self._verdicts[path] = is_shown, is_shown and syntax.bears_on_imports(path)
        return self._verdicts[path]

    def _bytes(self, path: str, limit: int) -> bytes | None:
        try:
            # Git still lists a tracked file whose folder has become a link to somewhere else.
            if disk.obstacle(self.places.workspace, path):
                return None
            with (self.places.workspace / path).open("rb") as file:
                return file.read(limit)
        except OSError:
            return None
