"""One running outside agent, and the end of everything that it starts."""

import asyncio
import contextlib
import hashlib
import os
import subprocess
import time
from typing import IO

from lumi_actors.config.agents import profile_of
from lumi_actors.execution.capture import Capture
from lumi_actors.execution.command import MARK
from lumi_actors.execution.sandbox import Launch
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.agents.confinement import agent_site, agent_variables, own_keys
from lumi_actors.host_bridge.agents.hiding import without_protected_files
from lumi_actors.host_bridge.agents.home import AgentHome
from lumi_actors.host_bridge.protection.censor import Censor
from lumi_actors.messages.errors import AgentFault
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import REDACTED, without_colours
from lumi_actors.runtime.pipes import for_the_loop
from lumi_actors.runtime.process_tree import ProcessMark, end_group, end_process_tree

MAX_MESSAGE_BYTES = 16_000_000
MAX_LOG_BYTES = 100_000_000  # on standard error
_LAST_WORDS = 600  # characters of that
_SHORTEST_KEY = 12  # hiding `1` or `true` would only garble a message
_PARTING_SECONDS = 1.0  # in which it can save its session
_SHARING_SECONDS = 1.0


class AgentProcess:
    def __init__(self, spec: RunSpec, lane: Lane, censor: Censor) -> None:
        assert lane.agent
        self._spec = spec
        self._censor = censor
        self._profile = profile_of(lane.agent, spec.options)
        name = hashlib.sha256(lane.id.encode()).hexdigest()[:16]
        place = spec.places.task(spec.task) / "agents" / name
        self._home = AgentHome(self._profile, place, spec.places.home / "agents.lock")
        self._mark = os.urandom(8).hex()
        self._log = Capture(None, spec.secrets, page=20_000)
        self._fault: str | None = None
        self._has_started = False

    async def start(self, site: Site, port: int) -> None:
        try:
            await asyncio.to_thread(self._home.prepare)
            await asyncio.to_thread(self._censor.prepare)  # before it can change those files
            site = await asyncio.to_thread(without_protected_files, self._spec, site)
            self._output = asyncio.StreamReader(MAX_MESSAGE_BYTES)
            self._spawn(agent_site(self._spec, site, self._profile, self._home), port)
        except OSError as error:
            raise self._failure(f"could not be started: {error}.") from None
        await asyncio.shield(self._connected)

    def send(self, line: bytes) -> None:
        """If it has ended, `hear` says why."""
        if not self._input.is_closing():
            self._input.write(line)

    async def hear(self) -> bytes:
        try:
            line = await self._output.readline()
        except ValueError:
            raise self._failure(
                f"sent a message of over {MAX_MESSAGE_BYTES // 10**6} MB."
            ) from None
        if line:
            return self.without_keys(line.decode(errors="replace")).encode()
        await asyncio.wait([self._watcher], timeout=_PARTING_SECONDS)
        if self._process.returncode is None:
            self._fault = self._fault or "closed its standard output, and was stopped."
        code = await self._end()
        log = self.without_keys(without_colours(self._log.take("utf-8")))
        log = await asyncio.to_thread(self._censor.of_output, log)
        words = " ".join(log.split())[-_LAST_WORDS:]
        ending = self._fault or f"ended before its work was done, with exit code {code}."
        raise self._failure(f"{ending} It last printed: {words}" if words else ending)

    async def close(self) -> None:
        if self._has_started:
            await self._end()
        with contextlib.suppress(OSError):  # its work must be collected all the same
            await asyncio.to_thread(self._home.close)

    def without_keys(self, text: str) -> str:
        """The journal does not know those in its sign-in."""
        keys = [key for key in own_keys(self._profile).values() if len(key) >= _SHORTEST_KEY]
        for secret in (*keys, *self._home.secrets):
            text = text.replace(secret, REDACTED)
        return text

    def _spawn(self, site: Site, port: int) -> None:
        variables = agent_variables(self._spec, site, self._profile, self._mark, port)
        launch = Launch(
            words=[site.inward(word) for word in self._profile.words],
            folder=site.folder,
            variables=variables | self._home.variables,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            owns_stdout=True,
        )
        self._site = site
        self._started = time.time()
        self._process = site.start(launch)
        self._has_started = True
        self._connected = asyncio.create_task(self._connect())
        self._watcher = asyncio.create_task(self._watch())

    async def _connect(self) -> None:
        loop = asyncio.get_running_loop()
        process = self._process
        self._errors = asyncio.StreamReader()
        stdin = for_the_loop(process.stdin)
        self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, stdin)
        self._pipes = [
            await _read_into(self._output, for_the_loop(process.stdout)),
            await _read_into(self._errors, for_the_loop(process.stderr)),
        ]

    async def _watch(self) -> int:
        await self._connected
        logging = asyncio.create_task(self._keep_log())
        exiting = asyncio.create_task(asyncio.to_thread(self._process.wait))
        while not exiting.done():
            await asyncio.wait([exiting], timeout=_SHARING_SECONDS)
            with contextlib.suppress(OSError):  # the next round tries again
                await asyncio.to_thread(self._home.share_sign_in)
        await self._kill()  # what it has left behind may be holding the pipes open
        await asyncio.wait([logging], timeout=_PARTING_SECONDS)
        logging.cancel()
        return exiting.result()

    async def _keep_log(self) -> None:
        size = 0
        while size <= MAX_LOG_BYTES:
            chunk = await self._errors.read(65_536)
            if not chunk:
                return
            size += len(chunk)
            self._log.add(chunk)
        self._fault = f"printed over {MAX_LOG_BYTES // 10**6} MB on standard error."
        await self._kill()

    async def _end(self) -> int:
        await self._connected
        self._input.close()
        await asyncio.wait([self._watcher], timeout=_PARTING_SECONDS)
        if not self._watcher.done():
            await self._kill()
        code = await asyncio.shield(self._watcher)
        for pipe in self._pipes:
            pipe.close()
        return code

    async def _kill(self) -> None:
        pid = self._process.pid
        if self._site.sandbox.ends_processes:
            end_group(pid)
        else:
            marks = [ProcessMark(MARK, self._mark)]
            await asyncio.to_thread(end_process_tree, pid, marks, self._started)

    def _failure(self, what: str) -> AgentFault:
        return AgentFault(f"The agent {self._profile.name} {what}")


async def _read_into(reader: asyncio.StreamReader, pipe: IO[bytes]) -> asyncio.ReadTransport:
    protocol = asyncio.StreamReaderProtocol(reader)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
    return transport
