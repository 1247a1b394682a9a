"""Which files a model has read in full, so that it may replace them. No I/O happens here."""

from collections import defaultdict
from collections.abc import Mapping

from lumi_actors.messages.events import Excerpt


class ReadingRecord:
    def __init__(self) -> None:
        self._whole: dict[str, str | None] = {}
        self._pages = defaultdict[tuple[str, str | None], list[Excerpt]](list)

    def add(self, seen: Mapping[str, str | None], excerpts: Mapping[str, Excerpt]) -> None:
        """A file that was seen, and has no excerpt, was seen whole."""
        for path in seen.keys() - excerpts.keys():
            self._whole[path] = seen[path]
        for path, excerpt in excerpts.items():
            pages = self._pages[path, excerpt.version]
            pages.append(excerpt)
            if _reach(pages) >= excerpt.size:
                self._whole[path] = excerpt.version

    def knows_all_of(self, path: str, version: str | None) -> bool:
        return path in self._whole and self._whole[path] == version


def _reach(pages: list[Excerpt]) -> int:
    """How far they go from the start without a gap."""
    reach = 0
    for page in sorted(pages, key=lambda page: page.start):
        if page.start <= reach:
            reach = max(reach, page.end)
    return reach
