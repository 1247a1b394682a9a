"""One running shell command, and the end of everything that it starts."""

import asyncio
import contextlib
import os
import shutil
import time

from lumi_actors.execution.printout import Printout
from lumi_actors.execution.sandbox import Launch
from lumi_actors.execution.site import Site
from lumi_actors.messages.host import Output
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.providers.catalog import KEY_VARIABLES
from lumi_actors.runtime.process_tree import ProcessMark, end_group, end_process_tree

SHELL = shutil.which("bash") or "/bin/sh"
MARK = "LUMI_COMMAND"
_NEVER_WAIT = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "true"),
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "DEBIAN_FRONTEND": "noninteractive",
}
_PIPE_BYTES = 65_536
_LAG_SECONDS = 0.2
_LEFT_PROCESSES = b"\n[What it left running was ended. Start servers with background: true.]"


def environment(spec: RunSpec, site: Site, mark: str, port: int) -> dict[str, str]:
    variables = {**os.environ, **_NEVER_WAIT, **site.variables, MARK: mark, "LUMI_PORT": str(port)}
    return {
        name: value
        for name, value in variables.items()
        if not (value is None or name in KEY_VARIABLES or value.strip() in spec.secrets)
    }


class Running:
    """A command, wherever it runs."""

    _watcher: asyncio.Task[None]  # ends when the command has

    def __init__(self, spec: RunSpec, site: Site, printout: Printout) -> None:
        self.mark = os.urandom(8).hex()
        self._spec = spec
        self._site = site
        self._printout = printout
        self._timed_out = False
        self._stopped = False
        self._code: int | None = None  # and it stays so if nobody saw the command exit

    async def start(self, text: str, port: int, limit: float) -> None:
        raise NotImplementedError

    async def _end(self) -> None:
        raise NotImplementedError

    @property
    def is_running(self) -> bool:
        return not self._watcher.done()

    async def wait(self, seconds: float | None = None) -> None:
        await asyncio.wait([self._watcher], timeout=seconds)

    async def finish(self) -> None:
        """Waits for its end. Cancelling this stops it."""
        try:
            await self.wait()
        finally:
            await self.stop()

    async def stop(self) -> None:
        if self.is_running:
            self._stopped = True
            await self._end()
            await self.wait()

    async def output(self, job: int | None = None) -> Output:
        """What it has printed since the last call."""
        is_running = self.is_running
        text = await self._printout.take(self._site)
        if is_running:
            return Output(text, "running", job=job)
        if self._timed_out or self._stopped:
            return Output(text, "timed out" if self._timed_out else "stopped")
        if self._code is None:
            return Output(text, "cut off")
        return Output(text, "exited", self._code)


class Command(Running):
    async def start(self, text: str, port: int, limit: float) -> None:
        site = self._site
        self._started = time.time()
        self._drained = asyncio.Event()
        launch = Launch(
            words=[SHELL, "-c", site.inward(text)],
            folder=site.folder,
            variables=environment(self._spec, site, self.mark, port),
        )
        self._process = site.start(launch)
        assert self._process.stdout
        self._pipe = self._process.stdout
        os.set_blocking(self._pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(self._pipe.fileno(), self._read)
        self._watcher = asyncio.create_task(self._watch(limit))

    async def _end(self) -> None:
        self._kill()

    async def _time_out(self, limit: float) -> None:
        """The wait for a checkpoint is LUMI's time, and not the command's."""
        watch = self._site.watch
        began = time.monotonic()
        left = limit
        while left > 0:
            await asyncio.sleep(left)
            held = watch.seconds_held if watch else 0.0
            left = limit + held - (time.monotonic() - began)
        self._timed_out = True
        self._kill()

    async def _watch(self, limit: float) -> None:
        loop = asyncio.get_running_loop()
        timer = asyncio.create_task(self._time_out(limit))
        self._code = await asyncio.to_thread(self._process.wait)
        timer.cancel()
        with contextlib.suppress(TimeoutError):  # a filter such as `>(tee log)` may lag behind
            await asyncio.wait_for(self._drained.wait(), _LAG_SECONDS)
        has_left_processes = end_group(self._process.pid) and not self._site.sandbox.ends_processes
        # Take what is in the pipe, and no more: a stray process may keep it open for ever.
        for _ in range(16):
            if not self._read():
                break
        loop.remove_reader(self._pipe.fileno())
        self._pipe.close()
        if has_left_processes and not (self._timed_out or self._stopped):
            self._print(_LEFT_PROCESSES)

    def _print(self, chunk: bytes) -> None:
        self._printout.add(chunk)
        if self._site.echo:
            self._site.echo(chunk)

    def _read(self) -> bool:
        try:
            chunk = os.read(self._pipe.fileno(), _PIPE_BYTES)
        except BlockingIOError:
            return False
        if not chunk:
            asyncio.get_running_loop().remove_reader(self._pipe.fileno())
            self._drained.set()
        self._print(chunk)
        return bool(chunk)

    def _kill(self) -> None:
        if self._site.sandbox.ends_processes:
            end_group(self._process.pid)
        else:
            end_process_tree(self._process.pid, [ProcessMark(MARK, self.mark)], self._started)
