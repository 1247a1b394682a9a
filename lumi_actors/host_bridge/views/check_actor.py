"""The owner of a check's view, and the steps of one run of that check."""

import os
import time

from msgspec.structs import replace

from lumi_actors.checks.running import to_the_end
from lumi_actors.execution.capture import Capture
from lumi_actors.host_bridge.views.check_view import MAX_READ_BYTES, CheckView
from lumi_actors.host_bridge.views.runner import ViewRunner
from lumi_actors.host_bridge.views.view_actor import ViewActor, after_commands
from lumi_actors.messages.host import MAX_PAGE_CHARACTERS, Output
from lumi_actors.messages.landing import CheckRun, RunCheck
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import plain
from lumi_actors.runtime.sockets import PortRegistry


class CheckViewActor(ViewActor[CheckView]):
    @after_commands
    def open_for(self, request: RunCheck) -> None:
        self._view.open_for(request)

    @after_commands
    def rewrite_scripts(self, request: RunCheck) -> bool:
        return self._view.rewrite_scripts(request)

    @after_commands
    def must_run_again(self, output: Output) -> bool:
        return self._view.must_run_again(output)

    @after_commands
    def conclude(self, output: Output, seconds: float) -> CheckRun:
        return self._view.conclude(output, seconds)


async def run_check(
    runner: ViewRunner[CheckViewActor], request: RunCheck, ports: PortRegistry
) -> CheckRun:
    """Then closes the runner, and gives back its port."""
    try:
        return await _run_steps(runner, request)
    finally:
        ports.release(runner.port)
        await runner.close()


async def _run_steps(runner: ViewRunner[CheckViewActor], request: RunCheck) -> CheckRun:
    limit = runner.view.spec.options.check_timeout
    await runner.view.open_for(request)
    command = request.command
    if request.is_thorough:
        command = to_the_end(command)
        may_show_more = await runner.view.rewrite_scripts(request)
        if request.plain_run and not may_show_more:
            return request.plain_run
    began = time.monotonic()
    output = await runner.run(command, limit, page=MAX_READ_BYTES)
    if await runner.view.must_run_again(output):
        output = await runner.run(command, limit, page=MAX_READ_BYTES)
    seconds = time.monotonic() - began
    return await runner.view.conclude(output, seconds)


def paged(spec: RunSpec, run: CheckRun) -> CheckRun:
    """As a model is shown any command's output, with the rest in a file."""
    capture = Capture(spec.output / f"{os.urandom(8).hex()}.log", (), MAX_PAGE_CHARACTERS)
    capture.add(plain(run.output.text).encode())
    return replace(run, output=replace(run.output, text=capture.take("utf-8")))
