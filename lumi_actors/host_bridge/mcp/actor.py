"""The actor that holds a run's MCP servers, for all its lanes."""

import asyncio

from lumi_actors.host_bridge.mcp.server import Server
from lumi_actors.messages import mcp
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.session import Session
from lumi_actors.runtime.actor import handles
from lumi_actors.runtime.standby import Standby


class Mcp(Standby):
    name = "mcp"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        run = f"{session.task}/{session.run}"
        self._servers = {
            name: Server(name, declared, session.places, session.secrets, run)
            for name, declared in session.custom.servers.items()
        }

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            await asyncio.gather(*(server.stop() for server in self._servers.values()))

    @handles
    async def describe(self, request: mcp.Describe) -> mcp.Catalog:
        return await self._server(request.server).describe()

    @handles
    async def call_tool(self, request: mcp.CallTool) -> mcp.Reply:
        return await self._server(request.server).call(request.tool, request.arguments)

    @handles
    async def read_resource(self, request: mcp.ReadResource) -> mcp.Reply:
        return await self._server(request.server).read(request.uri)

    @handles
    async def get_prompt(self, request: mcp.GetPrompt) -> mcp.Reply:
        return await self._server(request.server).prompt(request.prompt, request.arguments)

    def _server(self, name: str) -> Server:
        is_remote = self.session.custom.servers[name].transport != "stdio"
        if is_remote and not self.session.options.network:
            raise Refused(f"This task runs with no network, and the MCP server {name} needs it.")
        return self._servers[name]
