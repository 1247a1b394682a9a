"""The tools that read the code graph."""

from typing import Annotated

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages import structure
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.knowledge import advised
from lumi_actors.messages.options import Mode
from lumi_actors.messages.request import Request
from lumi_actors.messages.text import clip

LEAST_TOKENS = 100
_Scope = Annotated[str, about("A file, folder, glob or layer. Default: the whole project.")]


class ProjectMapTool(Tool, frozen=True):
    """Find where to start in the code: source files ranked by relevance, each with its main
    definitions (name:line), what it imports and what imports it. It matches paths and the names of
    definitions, not text; use search_files for that. With no query or symbol, the most imported
    files come first. Knows Python, TypeScript, JavaScript, Go and Rust."""

    name = "project_map"
    belongs_to = "structure"
    is_parallel = True

    query: Annotated[str, about("Words that the code's names may hold: retry backoff.")] = ""
    path: _Scope = ""
    symbol: Annotated[str, about("The name of a class, function, type or constant.")] = ""
    max_tokens: Annotated[int, about("Of the answer. Default 1500.")] = structure.MAP_TOKENS

    @property
    def subject(self) -> str:
        return " ".join(filter(None, (self.query, self.symbol, self.path)))

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        tokens = max(LEAST_TOKENS, min(self.max_tokens, context.page // 4))
        return await _answer(
            context, structure.MapProject(self.query, self.path, self.symbol, tokens)
        )


class InspectStructureTool(Tool, frozen=True):
    """Ask the import graph. The views:
    summary: the top few of violations, cycles, hubs, split and unreachable.
    importers: who imports `path`, and all that a change to it can reach, tests included.
    cycles: files that import each other as they load.
    hubs: the most imported files, and how often they change.
    unreachable: files that no entry point or test leads to. Search for a name before deleting.
    violations: imports that break the project's architecture rules.
    mermaid: a diagram of the imports.
    split: oversized files, functions and classes; for one file, its definitions by size."""

    name = "inspect_structure"
    belongs_to = "structure"
    is_parallel = True

    view: str = "summary"
    path: _Scope = ""
    limit: Annotated[int, about("The most rows. Default 30.")] = structure.ROWS

    @property
    def subject(self) -> str:
        return f"{self.view} {self.path}"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        view = self.view.strip().lower()
        limit = max(1, min(self.limit, context.page))
        return await _answer(context, structure.InspectGraph(view, self.path, limit))


class ForecastLanesTool(Tool, frozen=True):
    """Before use_subagents, learn which planned lanes would collide: those that share files, whose
    files import each other, or whose files have often changed together in Git. Starts nothing."""

    name = "forecast_lanes"
    belongs_to = "structure"
    is_parallel = True

    lanes: list[structure.PlannedLane]

    @classmethod
    def why_forbidden(cls, lane: Lane, mode: Mode) -> str | None:
        return None if lane.is_root else "A lane cannot start lanes, so it has none to forecast."

    @property
    def subject(self) -> str:
        return f"{len(self.lanes)} lanes"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        return await _answer(context, structure.ForecastCollisions(self.lanes))


async def _answer(context: LaneContext, request: Request[str]) -> ToolResult:
    text = await advised(context.ask(request))
    caveat = "" if context.lane.is_root else "\n[Of the workspace, without your unmerged changes.]"
    return ToolResult(clip(text, context.page) + caveat)


TOOLS: tuple[type[Tool], ...] = (ProjectMapTool, InspectStructureTool, ForecastLanesTool)
