"""From the file that an import names to the file that defines what it takes. No I/O here."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lumi_actors.knowledge.graph.resolver import Resolver
from lumi_actors.knowledge.graph.source import EVERYTHING, Import, ParsedFile

MAX_HOPS = 20

_Names = tuple[str, ...]  # a name, and then the names inside it


class ReexportChain(NamedTuple):
    files: tuple[str, ...]  # from the one that is imported to the one that defines the name
    is_late: bool = False  # one of them can load without the next


class _Trail(NamedTuple):
    chains: list[ReexportChain]  # of more than one file
    files_read: set[str]  # dead ends too


class _Offers(NamedTuple):
    """What can be imported from a file."""

    defined: set[str]
    named: dict[str, list[Import]]
    wildcards: list[tuple[str, bool]]  # each file of which it offers all, and whether late


class Reexports:
    def __init__(self, resolver: Resolver, source: Callable[[str], ParsedFile]) -> None:
        self._resolver = resolver
        self._source = source
        self._offers: dict[str, _Offers] = {}
        self._known: dict[tuple[str, _Names], _Trail] = {}
        self.files_read = defaultdict[str, set[str]](set)  # for the chains of each importer

    def chains(self, path: str, wanted: Import) -> Iterator[ReexportChain]:
        """Only for the names that the imported file has from another."""
        inside = self._resolver.names_inside(path, wanted)
        taken = [(*inside, member) for member in wanted.members] or [inside]
        for file in self._resolver.files(path, wanted) if any(taken) else ():
            for names in taken:
                trail = self._trail(file, names)
                self.files_read[path] |= trail.files_read
                yield from trail.chains

    def _trail(self, file: str, names: _Names) -> _Trail:
        if (file, names) not in self._known:
            seen: set[tuple[str, _Names]] = set()
            chains = self._follow(file, names, seen, MAX_HOPS)
            self._known[file, names] = _Trail(
                chains=[chain for chain in chains if len(chain.files) > 1],
                files_read={path for path, _ in seen},
            )
        return self._known[file, names]

    def _follow(
        self, file: str, names: _Names, seen: set[tuple[str, _Names]], hops: int
    ) -> list[ReexportChain]:
        """Nothing, if the file does not have the name."""
        if not names:
            return [ReexportChain((file,))]
        if (file, names) in seen or not hops:
            return []
        seen.add((file, names))
        offers = self._offers_of(file)
        if names[0] in offers.named:
            found = []
            for offered in offers.named[names[0]]:
                further = (*self._resolver.names_inside(file, offered), *names[1:])
                for target in self._resolver.files(file, offered):
                    chains = self._follow(target, further, seen, hops - 1)
                    found += _through(file, offered.is_late, chains or [ReexportChain((target,))])
            return found or [ReexportChain((file,))]
        if names[0] in offers.defined:
            return [ReexportChain((file,))]
        for target, is_late in offers.wildcards:
            chains = self._follow(target, names, seen, hops - 1)
            if chains:
                return _through(file, is_late, chains)
        return []

    def _offers_of(self, file: str) -> _Offers:
        if file not in self._offers:
            source = self._source(file)
            offers = _Offers({each.name for each in source.symbols if not each.depth}, {}, [])
            for each in source.imports:
                if each.offered_as == EVERYTHING:
                    targets = self._resolver.files(file, each)
                    offers.wildcards.extend((target, each.is_late) for target in targets)
                elif each.offered_as:
                    offers.named.setdefault(each.offered_as, []).append(each)
            self._offers[file] = offers
        return self._offers[file]


def _through(file: str, is_late: bool, chains: list[ReexportChain]) -> list[ReexportChain]:
    # Every `pub use` counts as late, which says nothing of those who use what it offers.
    is_late = is_late and not file.endswith(".rs")
    return [ReexportChain((file, *each.files), is_late or each.is_late) for each in chains]
