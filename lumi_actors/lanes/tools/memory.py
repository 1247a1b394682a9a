"""The tools that keep and find notes, and read Git history."""

from typing import Annotated

from msgspec import Meta

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.leasing import LeaseResourceTool
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages import knowledge
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.host import ReadFile
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.options import Mode
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip

_Id = Annotated[int, Meta(ge=1, le=10**15)]
_Line = Annotated[int, Meta(ge=1, le=10**9)]
_FEW = Meta(max_length=20)


async def _answer(context: LaneContext, request: knowledge.ToKnowledge[str]) -> ToolResult:
    return ToolResult(clip(await knowledge.advised(context.ask(request)), context.page))


class NoteTool(Tool, frozen=True):
    belongs_to = "memory"

    @classmethod
    def why_forbidden(cls, lane: Lane, mode: Mode) -> str | None:
        return "Find this out from the workspace alone." if lane.is_probe else None

    @classmethod
    def is_set_up(cls, spec: RunSpec) -> bool:
        return spec.options.knowledge

    async def request(self, context: LaneContext) -> knowledge.ToKnowledge[str]:
        raise NotImplementedError

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        if not context.options.knowledge:
            raise Refused("The user has switched the memory off.")
        return await _answer(context, await self.request(context))


class SaveNoteTool(NoteTool, frozen=True):
    """Keep a note for other lanes and later tasks in this workspace. Save what took effort to find
    and will stay true, such as a cause, a convention or a decision; not progress, nor secrets."""

    name = "save_note"

    content: Annotated[str, about("One fact, clear to a reader who knows nothing of this task.")]
    files: Annotated[
        tuple[str, ...], _FEW, about("That it rests on. It goes stale when one changes.")
    ] = ()
    replaces: Annotated[
        tuple[_Id, ...], _FEW, about("Ids of notes that it corrects or merges.")
    ] = ()

    @property
    def subject(self) -> str:
        return self.content

    async def request(self, context: LaneContext) -> knowledge.SaveNote:
        files = [await context.ask(ReadFile(context.lane.id, path)) for path in self.files]
        missing = [file.path for file in files if not file.version or file.path[0] == "/"]
        if missing:
            raise Refused(f"The workspace has no file {missing[0]}.")
        versions = {file.path: file.version for file in files}
        return knowledge.SaveNote(context.lane.id, self.content, versions, self.replaces)


class SearchMemoryTool(NoteTool, frozen=True):
    """Find notes, and facts from earlier tasks, with those linked to them. With no arguments, lists
    the best linked and newest. Check a stale one against its files before you rely on it."""

    name = "search_memory"
    is_parallel = True

    text: Annotated[str, about("Words or paths; any may match.")] = ""
    id: Annotated[_Id | None, about("Start from this note instead.")] = None
    depth: Annotated[int, Meta(ge=0, le=3), about("Links to follow, 0 to 3. Default: 1.")] = 1
    limit: Annotated[int, Meta(ge=1, le=50), about("Default: 8.")] = 8

    @property
    def subject(self) -> str:
        return self.text

    async def request(self, context: LaneContext) -> knowledge.SearchMemory:
        return knowledge.SearchMemory(self.text, self.id, self.depth, self.limit)


class LinkNotesTool(NoteTool, frozen=True):
    """Link two notes or facts by their ids, so that whoever finds one is shown the other."""

    name = "link_notes"

    source: _Id
    target: _Id
    relation: Annotated[str, about("Such as: explains, depends on, contradicts.")]

    async def request(self, context: LaneContext) -> knowledge.LinkNotes:
        return knowledge.LinkNotes(self.source, self.target, self.relation)


class ReviewNoteTool(NoteTool, frozen=True):
    """After checking a note or fact against the code, say whether it holds. One that holds is no
    longer stale; one that does not is no longer shown."""

    name = "review_note"

    id: _Id
    holds: bool

    async def request(self, context: LaneContext) -> knowledge.ReviewNote:
        return knowledge.ReviewNote(context.lane.id, self.id, self.holds)


class FileHistoryTool(Tool, frozen=True):
    """Read Git history: a file's latest commits, and the files that tend to change with it. With no
    path, the files that change most often."""

    name = "file_history"
    belongs_to = "memory"
    is_parallel = True

    path: str = ""
    start_line: Annotated[
        _Line | None, about("Instead, who last changed these lines of the committed file.")
    ] = None
    end_line: _Line | None = None
    at: Annotated[str | None, about("Instead, the file's text in this commit.")] = None

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        start = self.start_line or (1 if self.end_line else None)
        lines = (start, self.end_line or start) if start else None
        return await _answer(context, knowledge.FileHistory(self.path, lines, self.at))


TOOLS = (
    SaveNoteTool,
    SearchMemoryTool,
    LinkNotesTool,
    ReviewNoteTool,
    FileHistoryTool,
    LeaseResourceTool,
)
