"""Which files a model has read in full, so that it may replace them. No I/O happens here."""

from collections import defaultdict
from collections.abc import Mapping

from lumi_actors.messages.events import Excerpt

# Shares of the lines that a model has not read.
MOST_CHANGED = 0.5  # it cannot have guessed the others
MOST_DROPPED = 0.05  # with nothing in their place; more looks like a cut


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

    def keeps_unread_text(self, path: str, version: str | None, old: str, new: str) -> bool:
        """Whether a model that has read a part of a file evidently knows the rest as well."""
        pages = [page for page in self._pages.get((path, version), ()) if page.end > page.start]
        if not pages:
            return False
        read = {line for page in pages for line in old[page.start : page.end].splitlines()}
        old_lines = set(old.splitlines())
        new_lines = set(new.splitlines())
        unread = old_lines - read
        lost = len(unread - new_lines)
        shrinkage = lost - len(new_lines - old_lines)
        return lost <= len(unread) * MOST_CHANGED and shrinkage <= len(unread) * MOST_DROPPED


def _reach(pages: list[Excerpt]) -> int:
    """How far they go from the start without a gap."""
    reach = 0
    for page in sorted(pages, key=lambda page: page.start):
        if page.start <= reach:
            reach = max(reach, page.end)
    return reach
