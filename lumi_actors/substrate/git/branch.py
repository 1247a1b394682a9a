"""A branch of the user's repository, which gets commits while their checkout stays as it is."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from lumi_actors.messages.errors import BadUsage, Waiting
from lumi_actors.substrate.git import refs
from lumi_actors.substrate.git.commits import check_identity, write_commit
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.repository import Repository
from lumi_actors.substrate.git.staging import staging_area
from lumi_actors.substrate.git.trees import Change, Entry, Trees


def check_usable(workspace: Path, name: str) -> None:
    """Raises `BadUsage` unless commits can go on this branch."""
    repository = Repository(workspace)
    repository.head()
    refs.check_name(repository, name)
    use = refs.use_of(repository, name)
    if use:
        raise BadUsage(f"the branch {name} is {use}; name another branch")
    check_identity(repository)


class Branch:
    """Paths are those of the workspace, which may be a folder inside the repository."""

    def __init__(self, workspace: Path, name: str, trees: Trees) -> None:
        self.name = name
        self.repository = Repository(workspace)
        self._ref = refs.BRANCHES + name
        self._trees = trees
        self._files: dict[str, str] = {}  # the shadow tree of each commit, in the order of reading

    def exists(self) -> bool:
        return self.repository.resolve(self._ref) is not None

    def tip(self) -> str:
        """HEAD's commit, while the branch does not exist."""
        return self.repository.resolve(self._ref) or self.repository.head()

    def create(self) -> None:
        if not self.exists():
            self._swap(None, self.repository.head())

    def holds(self, commit: str) -> bool:
        return self.repository.is_ancestor(commit, self._ref)

    def files(self, commit: str) -> str:
        """A tree of the shadow repository that has the files as a checkout would write them."""
        if commit not in self._files:
            self._files[commit] = self._read_files(commit)
        return self._files[commit]

    def some_files(self, commit: str, paths: Collection[str]) -> dict[str, Entry | None]:
        """As in `files`, at the cost of these alone. None stands for one that is not there."""
        with staging_area(self.repository, self._trees, commit) as area:
            return dict.fromkeys(paths) | area.check_out(area.files().intersection(paths))

    def changes(self, commit: str) -> list[Change]:
        """What the commit did to the workspace's files."""
        parent = f"{commit}^"
        paths = self._in_workspace(self.repository.changed_paths(parent, commit))
        before = self.some_files(parent, paths)
        after = self.some_files(commit, paths)
        return [Change(path, before[path], after[path]) for path in sorted(paths)]

    def foreign(self, paths: Collection[str]) -> set[str]:
        """Those that lie in a submodule or in a `.git`, which `commit` refuses."""
        with staging_area(self.repository, self._trees, self.tip()) as area:
            return area.foreign(paths)

    def ignored(self, paths: Sequence[str]) -> set[str]:
        """Those that the branch does not track, and that its rules or the checkout's ignore."""
        if not paths:
            return set()
        with staging_area(self.repository, self._trees, self.tip()) as area:
            return area.ignored(paths)

    def commit(self, parent: str, changes: Sequence[Change], message: str) -> str:
        """Moves no ref."""
        with staging_area(self.repository, self._trees, parent) as area:
            area.stage(changes)
            tree = area.write_tree()
        return write_commit(self.repository, tree, parent, message)

    def advance(self, old: str, new: str) -> bool:
        """Returns False, with nothing changed, if the tip is no longer `old`."""
        use = refs.use_of(self.repository, self.name)
        if use:
            raise Waiting(
                f"the branch {self.name} is now {use}, so no commit can go on it;"
                " switch to another branch there, and then go on"
            )
        if self.exists():
            return self._swap(old, new)
        return old == self.repository.head() and self._swap(None, new)

    def _swap(self, old: str | None, new: str) -> bool:
        return refs.swap(self.repository, self._ref, old, new, self._trees.objects.folder)

    def _read_files(self, commit: str) -> str:
        base, stale = self._difference_from_last(commit)
        with staging_area(self.repository, self._trees, commit) as area:
            present = area.files()
            if stale is None:
                stale = present
            files: dict[str, Entry | None] = dict.fromkeys(stale)
            files |= area.check_out(stale & present)
        return self._trees.edit(base, files)

    def _difference_from_last(self, commit: str) -> tuple[str, set[str] | None]:
        """A tree to start from, and the paths to read anew, with None for all of them."""
        if not self._files:
            return EMPTY_TREE, None
        last = next(reversed(self._files))
        paths = self.repository.changed_paths(last, commit)
        # New attributes can change how any file is checked out.
        if any(PurePosixPath(path).name == ".gitattributes" for path in paths):
            return EMPTY_TREE, None
        return self._files[last], self._in_workspace(paths)

    def _in_workspace(self, paths: Iterable[str]) -> set[str]:
        prefix = self.repository.prefix
        return {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}
