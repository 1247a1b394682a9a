"""Telling what a command changed from what others changed while it ran."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lumi_actors.execution.write_log import WriteRecord
from lumi_actors.host_bridge.workspace.scan import store
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.patches import Conflict, merge
from lumi_actors.substrate.git.trees import Change, Entry, Trees


class Attribution:
    def __init__(self, trees: Trees, records: Sequence[WriteRecord], copies: Path) -> None:
        self._trees = trees
        self._copies = copies
        kinds = {record.kind for record in records}
        self._has_seen_all = "watched" in kinds and "unwatched" not in kinds
        self._records = [each for each in records if each.kind not in ("left", "returning")]
        if self._has_seen_all:
            self._records = list(_with_pauses_as_saves(records))
        # A disk that ignores case takes any spelling.
        self._written = {each.path.casefold() for each in records if each.kind == "wrote"}
        self._moved = {each.path.casefold() for each in records if each.kind == "moved"}

    @property
    def has_changed_nothing(self) -> bool:
        """The command, for certain."""
        return self._has_seen_all and not (self._written or self._moved)

    def with_others_changes(self, before: str, after: str, covers: Callable[[str], bool]) -> str:
        """`before`, changed so that all that still parts it from `after` is the command's work."""
        versions: dict[str, Entry | None] = {}
        if self._has_seen_all:
            for change in self._trees.changes(before, after):
                if not self._was_written(change.path):
                    versions[change.path] = change.after
        for path, records in self._with_copies().items():
            is_settled = self._has_seen_all and not self._was_written(path)
            if covers(path) and not is_settled:
                last = Change(path, self._trees.file(before, path), self._trees.file(after, path))
                versions[path] = self._without_the_command(last, records)
        return self._trees.edit(before, versions)

    def _was_written(self, path: str) -> bool:
        return path.casefold() in self._written or disk.is_among(path.casefold(), self._moved)

    def _with_copies(self) -> dict[str, list[WriteRecord]]:
        by_path: dict[str, list[WriteRecord]] = {}
        for record in self._records:
            if record.copy:
                by_path.setdefault(record.path, []).append(record)
        return by_path

    def _without_the_command(self, whole: Change, records: list[WriteRecord]) -> Entry | None:
        """The file as the command found it, with what the person has saved since."""
        version = whole.before
        writes = (each for each in records if each.kind in ("wrote", "moved", "kept"))
        first_write = next(writes, None)
        if first_write:
            version = self._stored(first_write)
            records = records[records.index(first_write) + 1 :]
        for save in self._saves(whole._replace(before=version), records):
            if save.before == save.after:
                continue
            try:
                version = merge(self._trees.objects, save, version)
            except Conflict:
                version = save.after  # they have made the command's lines their own
        return version

    def _saves(self, whole: Change, records: list[WriteRecord]) -> Iterator[Change]:
        """An editor does not announce every save, and the last may have come after the scan."""
        old = whole.before
        is_saving = False
        for record in records:
            if record.kind == "saving":
                old = self._stored(record)
                is_saving = True
            elif record.kind == "saved":
                new = self._stored(record)
                yield Change(whole.path, old, new)
                old = new
                is_saving = False
        if is_saving:
            yield Change(whole.path, old, whole.after)

    def _stored(self, record: WriteRecord) -> Entry | None:
        assert record.copy
        return store(self._trees, self._copies / record.copy)


def _with_pauses_as_saves(records: Sequence[WriteRecord]) -> Iterator[WriteRecord]:
    """What happens to a file after the command has left it, and until it returns, is a save."""
    left: dict[str, WriteRecord] = {}
    for record in records:
        earlier = left.pop(record.path, None)
        if earlier and record.copy and record.kind in ("returning", "saving", "saved"):
            yield earlier._replace(kind="saving")
            yield record._replace(kind="saved")
        if record.kind == "moved":
            inside = f"{record.path}/"
            left = {path: each for path, each in left.items() if not path.startswith(inside)}
        if record.kind == "left":
            left[record.path] = record
        elif record.kind != "returning":
            yield record
    for record in left.values():
        yield record._replace(kind="saving")
