"""Tools that run programs."""

from typing import Annotated

from msgspec import Meta

from lumi_actors.lanes import hooks
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import ToolEnding
from lumi_actors.messages.governance import PermitCommand
from lumi_actors.messages.host import Output, PollJob, RunCommand
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip

DEFAULT_SECONDS = 300
LONGEST_SECONDS = 4 * 3600
JOB_SECONDS = 366 * 24 * 3600  # so in practice a job ends with its lane or its session
MAX_COMMAND_BYTES = 100_000  # the kernel takes little more in one argument
_ENDINGS: dict[str, ToolEnding] = {
    "timed out": "timed out",
    "cut off": "cut off",
    "unprepared": "not run",
}
_OUTLASTS_THE_TASK = "It goes on after you complete, until the user leaves this conversation."
_ENDS_WITH_THE_TASK = "It ends when you complete. If the user will need it, say how to start it."


class ExecuteCommandTool(Tool, frozen=True):
    """Run a Bash command in the workspace. Each call has a new shell with no input and no terminal,
    so use flags that never prompt. Long output is cut in the middle. Whatever the command leaves
    running is ended with it: start a server or a watcher with background, not with &."""

    name = "execute_command"
    effect = "command"

    command: str
    timeout: Annotated[float, Meta(ge=0), about("Seconds; default 300.")] = 0
    background: Annotated[bool, about("Return a job number for check_job at once.")] = False
    requires_approval: Annotated[
        bool, about("True if it could destroy data or act beyond this machine.")
    ] = False

    @classmethod
    def is_set_up(cls, spec: RunSpec) -> bool:
        return _may_run_commands(spec)

    @property
    def subject(self) -> str:
        return self.command

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        if not self.command.strip() or len(self.command.encode()) > MAX_COMMAND_BYTES:
            raise Refused(f"A command has 1 to {MAX_COMMAND_BYTES:,} bytes. Put more in a file.")
        await context.ask(PermitCommand(context.lane, key, self.command, self.requires_approval))
        request = RunCommand(
            lane=context.lane.id,
            key=key,
            command=self.command,
            timeout=self._seconds,
            background=self.background,
            page=context.page,
        )
        output = await context.ask(request)
        outcome = _outcome(context, output)
        if output.state != "running":
            return outcome
        outlasts_the_task = context.lane.is_root and context.spec.front.is_conversation
        lifetime = _OUTLASTS_THE_TASK if outlasts_the_task else _ENDS_WITH_THE_TASK
        return ToolResult(f"{outcome.text}\n[{lifetime}]")

    @property
    def _seconds(self) -> float:
        if self.background:
            return min(JOB_SECONDS, self.timeout or JOB_SECONDS)
        return min(LONGEST_SECONDS, self.timeout or DEFAULT_SECONDS)


async def run_on_the_side(context: LaneContext, key: str, command: str) -> ToolResult:
    """A command that is an argument of another tool gets past no guard that way."""
    await hooks.before_tool(context, ExecuteCommandTool.name, {"command": command})
    return await ExecuteCommandTool(command).run(context, key)


class CheckJobTool(Tool, frozen=True):
    """Get what a background job has printed since you last looked, or stop it."""

    name = "check_job"
    effect = "command"

    job: int
    wait: Annotated[float, Meta(ge=0), about("Seconds to wait for it to end first.")] = 0
    stop: bool = False

    @classmethod
    def is_set_up(cls, spec: RunSpec) -> bool:
        return _may_run_commands(spec)

    @property
    def subject(self) -> str:
        return f"{'stop ' if self.stop else ''}job {self.job}"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        request = PollJob(context.lane.id, self.job, min(DEFAULT_SECONDS, self.wait), self.stop)
        return _outcome(context, await context.ask(request))


def _may_run_commands(spec: RunSpec) -> bool:
    """Only a sandbox can keep a command from changing things in plan mode."""
    return spec.options.mode != "plan" or spec.options.sandbox != "off"


def _outcome(context: LaneContext, output: Output) -> ToolResult:
    ok = output.passed or output.state in ("running", "stopped")
    text = clip(str(output), context.page - 200)
    return ToolResult(text, ok, ending=_ENDINGS.get(output.state), exit_code=output.code)
