"""The actor that holds a session's MCP servers, for all its runs and lanes."""

import asyncio

from msgspec.structs import replace

from lumi_actors.execution.choice import find_sandbox
from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.mcp.server import ManagedServer
from lumi_actors.messages import mcp
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.standby import Standby


class Mcp(Standby):
    name = "mcp"

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._servers: dict[
            tuple[str, bool], ManagedServer
        ] = {}  # by name, and whether it is confined
        self._stopping: set[asyncio.Task[None]] = set()
        self._sandbox: asyncio.Task[Sandbox] | None = None

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            stops = [server.stop() for server in self._servers.values()]
            await asyncio.gather(*stops, *self._stopping)

    async def begin_run(self, spec: RunSpec) -> None:
        """A server stays unless it has been changed, removed or distrusted since."""
        before = self.spec.custom.servers
        await super().begin_run(spec)
        for name, is_confined in list(self._servers):
            is_cut_off = before[name].transport != "stdio" and not spec.options.network
            if is_cut_off or spec.custom.servers.get(name) != before[name]:
                stopping = asyncio.create_task(self._servers.pop((name, is_confined)).stop())
                self._stopping.add(stopping)
                stopping.add_done_callback(self._stopping.discard)

    @handles
    async def describe(self, request: mcp.Describe) -> mcp.Catalog:
        server = await self._server(request.server, request.lane)
        return await server.describe()

    @handles
    async def call_tool(self, request: mcp.CallTool) -> mcp.McpReply:
        server = await self._server(request.server, request.lane)
        return await server.call(request.tool, request.arguments)

    @handles
    async def read_resource(self, request: mcp.ReadResource) -> mcp.McpReply:
        server = await self._server(request.server, request.lane)
        return await server.read(request.uri)

    @handles
    async def get_prompt(self, request: mcp.GetPrompt) -> mcp.McpReply:
        server = await self._server(request.server, request.lane)
        return await server.prompt(request.prompt, request.arguments)

    async def _server(self, name: str, lane: str) -> ManagedServer:
        """Lanes share a process of their own, which cannot write the workspace."""
        spec = self.spec
        declared = spec.custom.servers[name]
        is_local = declared.transport == "stdio"
        if not (is_local or spec.options.network):
            raise Refused(f"This task runs with no network, and the MCP server {name} needs it.")
        is_confined = is_local and lane != ROOT and await self._can_confine()
        if (name, is_confined) not in self._servers:
            run = f"{spec.task}/{spec.run}/{'lanes' if is_confined else ROOT}"
            if is_confined:
                declared = replace(declared, is_confined=True)
            server = ManagedServer(name, declared, spec.places, spec.secrets, run)
            self._servers[name, is_confined] = server
        return self._servers[name, is_confined]

    async def _can_confine(self) -> bool:
        if self.spec.options.sandbox == "off":
            return False
        if self._sandbox is None:
            finding = asyncio.to_thread(find_sandbox, self.spec.places.data)
            self._sandbox = asyncio.create_task(finding)
        sandbox = await asyncio.shield(self._sandbox)
        return sandbox.confines
