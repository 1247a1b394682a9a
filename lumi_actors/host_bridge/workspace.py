"""The user's own folder. All views share it, and its lock keeps threads and processes apart."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lumi_actors.host_bridge import disk
from lumi_actors.host_bridge.scan import Scanner
from lumi_actors.host_bridge.survey import excludes, excludes_file, is_cache, survey
from lumi_actors.host_bridge.write_ahead import WriteAhead
from lumi_actors.messages.session import Places
from lumi_actors.substrate.database import connect
from lumi_actors.substrate.files import replace_file
from lumi_actors.substrate.locks import locked
from lumi_actors.substrate.patches import Conflict, merge
from lumi_actors.substrate.trees import Change, Trees


class Workspace:
    def __init__(self, places: Places) -> None:
        self.places, self.root = places, places.workspace
        self.trees = Trees(places.shadow)
        self.writes = WriteAhead(self.root, connect(places.database), self.trees)
        # What the last snapshot left out and commands may need: ignored or oversized paths.
        self.extras = frozenset[str]()
        self._scanner = Scanner(self.trees, self.root, places.data / "workspace.stamps")
        self._surveyed = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """While this is held, no merge is half applied. The methods below need it."""
        with locked(self.places.data / "workspace.lock"):
            self.writes.recover()
            yield

    def snapshot(self) -> str:
        if not self._surveyed:
            replace_file(excludes_file(self.places), excludes(self.places))
            self._surveyed = True
        found = survey(self.places, self.root)
        tree, skipped = self._scanner.scan(found.files)
        self.trees.objects.pin("workspace", tree)
        self.extras = frozenset(filter(self._is_useful, found.ignored | skipped))
        return self.trees.edit(tree, dict.fromkeys(skipped))

    def merge(self, changes: Sequence[Change]) -> tuple[list[Change], list[Change]]:
        """What these changes come to here and now, and those of them that conflict."""
        merged, conflicts = {}, {}
        for change in self._across_renames(changes):
            current = self.writes.current(change.path)
            try:
                wanted = merge(self.trees.objects, change, current)
            except Conflict:
                conflicts[change.path] = change
            else:
                if wanted != current:
                    merged[change.path] = Change(change.path, current, wanted)
        blocked = self.blocked(list(merged.values()))
        conflicts |= {change.path: change for change in changes if change.path in blocked}
        return [c for c in merged.values() if c.path not in blocked], list(conflicts.values())

    def blocked(self, changes: Sequence[Change]) -> set[str]:
        """New files whose place is taken: by a folder, or by a file where a folder must be."""
        going = {change.path for change in changes if not change.after}
        return {
            path
            for path, before, after in changes
            if after and not before and not going.issuperset(self._in_the_way(path))
        }

    def _across_renames(self, changes: Sequence[Change]) -> Iterable[Change]:
        """A file that a lane only moved takes along what others have done to it since."""
        result = {change.path: change for change in changes}
        gone = Counter(change.before for change in changes if not change.after)
        come = Counter(change.after for change in changes if not change.before)
        targets = {change.after: change.path for change in changes if not change.before}
        for path, before, after in changes:
            is_move = not after and gone[before] == come[before] == 1
            if is_move and (current := self.writes.current(path)):
                result[path] = Change(path, current, None)
                result[targets[before]] = Change(targets[before], None, current)
        return result.values()

    def _in_the_way(self, path: str) -> Iterator[str]:
        if obstacle := disk.obstacle(self.root, path):
            yield obstacle
        elif disk.is_folder(self.root / path):
            for name in os.listdir(self.root / path):
                inner = f"{path}/{name}"
                is_filled = disk.is_folder(self.root / inner) and os.listdir(self.root / inner)
                yield from self._in_the_way(inner) if is_filled else [inner]
        elif disk.status(self.root / path):
            yield path

    def _is_useful(self, path: str) -> bool:
        return not (is_cache(path) or self.places.home.is_relative_to(self.root / path))
