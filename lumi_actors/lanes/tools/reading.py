"""Tools that only look."""

from typing import Annotated

from msgspec import Meta

from lumi_actors.lanes import outline
from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.editing.text_file import TextFile, lines_of
from lumi_actors.lanes.tools.tool import Outcome, Tool, about
from lumi_actors.messages import host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import clip

MAX_LISTED, MAX_OUTLINED = 200, 50
_FROM_ONE = Meta(ge=1)


class ReadFile(Tool, frozen=True):
    """Read a text file, as it is, with no line numbers added. A long file comes a page at a time,
    with a note that says how to go on. If you know where to look, give a line range."""

    name = "read_file"
    is_parallel = True

    path: str
    start_line: Annotated[int, Meta(ge=0), about("First line, counted from 1.")] = 1
    end_line: Annotated[int | None, about("Last line, included.")] = None
    start_column: Annotated[int, _FROM_ONE, about("Only to go on inside a very long line.")] = 1

    async def run(self, desk: Desk, key: str) -> Outcome:
        file = await desk.ask(host.ReadFile(desk.lane.id, self.path))
        if file.version is None:
            return Outcome(f"Error: There is no file {self.path}.", False, {file.path: None})
        seen: dict[str, str | None] = {file.path: file.version}
        try:
            text = TextFile(self.path, file.data, desk.options.encoding).text
        except Refused as description:
            return Outcome(str(description), seen=seen)
        page = self._page(lines_of(text), desk.page - 200)
        # A part of the new version does not bring what was read of an old one up to date.
        is_stale = text and page != text and desk.history.seen.get(file.path)
        return Outcome(page, seen={} if is_stale else seen)

    def _page(self, lines: list[str], size: int) -> str:
        if not lines:
            return "[The file is empty.]"
        first, total = max(1, self.start_line), len(lines)
        last = total if self.end_line is None or self.end_line < 0 else min(self.end_line, total)
        if first > last:
            raise Refused(f"That range is empty; {self.path} has lines 1 to {total}.")
        text = "".join(lines[first - 1 : last])[self.start_column - 1 :]
        if len(text) <= size:
            is_whole = (first, last, self.start_column) == (1, total, 1)
            return text if is_whole else f"[Lines {first} to {last} of {total}.]\n{text}"
        page = text[: text.rfind("\n", 0, size) + 1]
        if not page:
            more = f"start_line={first}, start_column={self.start_column + size}"
            return f"[Part of line {first} of {total}. Go on with {more}.]\n{text[:size]}"
        after = first + page.count("\n")
        return f"[Lines {first} to {after - 1} of {total}. Go on with start_line={after}.]\n{page}"


class ListFiles(Tool, frozen=True):
    """List a folder. Names of folders end in /. At most 200 entries, the top levels first."""

    name = "list_files"
    is_parallel = True

    path: str = "."
    recursive: bool = False

    async def run(self, desk: Desk, key: str) -> Outcome:
        found = await desk.ask(
            host.ListFiles(desk.lane.id, self.path, self.recursive, MAX_LISTED + 1)
        )
        more = ["[There is more. List a subfolder, or search.]"] if len(found) > MAX_LISTED else []
        return Outcome("\n".join(sorted(found[:MAX_LISTED]) + more) or "[The folder is empty.]")


class SearchFiles(Tool, frozen=True):
    """Search the content of a folder or file with ripgrep. Gives up to 300 matching lines, with
    their numbers and a line of context. What Git ignores is skipped."""

    name = "search_files"
    is_parallel = True

    regex: Annotated[str, about("Rust syntax, within one line; (?i) ignores case.")]
    path: str = "."
    file_pattern: Annotated[str | None, about("A glob such as *.py.")] = None

    @property
    def subject(self) -> str:
        return f"{self.regex} in {self.path}"

    async def run(self, desk: Desk, key: str) -> Outcome:
        found = await desk.ask(host.Search(desk.lane.id, self.path, self.regex, self.file_pattern))
        return Outcome(clip(found, desk.page))


class ListDefinitions(Tool, frozen=True):
    """Outline a source file, or up to 50 files directly in a folder: classes, functions and types
    with their line ranges. Knows Python, JavaScript, TypeScript, Go and Rust."""

    name = "list_code_definition_names"
    is_parallel = True

    path: str

    async def run(self, desk: Desk, key: str) -> Outcome:
        listed = await desk.ask(host.ListFiles(desk.lane.id, self.path, False, 10_000))
        paths = list(filter(outline.is_known, listed))
        parts = [f"{path}\n{await self._outline(desk, path)}" for path in paths[:MAX_OUTLINED]]
        if len(paths) > MAX_OUTLINED:
            parts.append(f"[{len(paths) - MAX_OUTLINED} more files are not shown.]")
        return Outcome(clip("\n\n".join(parts), desk.page) or "No source file in a known language.")

    async def _outline(self, desk: Desk, path: str) -> str:
        try:
            file = await desk.ask(host.ReadFile(desk.lane.id, path))
            return outline.outline(path, TextFile(path, file.data, desk.options.encoding).text)
        except Refused as refusal:
            return f"[{refusal}]"
