"""Where a command runs, and how it is made to believe that this is the workspace."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Site:
    folder: Path
    wrapper: Sequence[str] = ()
    variables: Mapping[str, str | None] = field(default_factory=dict)  # None unsets
    # With no sandbox, a checkout is not at the workspace's path, so paths are translated.
    stands_for: Path | None = None
    unconfined: Sequence[str] = ()  # a wrapper that gives the same files, and hides nothing
    real_folder: Path | None = None  # if `folder` is a link to it
    temporary: Path = Path("/tmp")  # a checkout's private folder, as its commands know it

    def inward(self, command: str) -> str:
        if not self.stands_for:
            return command
        forms = [str(self.stands_for)]
        if Path.home() in self.stands_for.parents:
            rest = self.stands_for.relative_to(Path.home())
            forms += [f"{home}/{rest}" for home in ("~", "$HOME", "${HOME}")]
        forms += [form.replace(" ", "\\ ") for form in forms]
        return repoint(command, forms, self.folder)

    def into_checkout(self, text: str) -> str:
        """For a path that a file holds, which must outlast the link."""
        if not (self.stands_for and self.real_folder):
            return text
        return repoint(text, [str(self.stands_for)], self.real_folder)

    def outward(self, output: str) -> str:
        if not self.stands_for:
            return output
        return repoint(output, [str(self.folder), str(self.real_folder)], self.stands_for)


def repoint(text: str, old: Sequence[str], new: Path) -> str:
    """Replaces a folder's path, in any of its spellings, where it is not part of a longer name."""
    pattern = rf"(?<![\w.])(?:{'|'.join(map(re.escape, old))})(?![\w-]|\.\w)"
    return re.sub(pattern, lambda _: str(new), text)
