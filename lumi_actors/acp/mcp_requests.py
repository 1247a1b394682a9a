"""The editor's requests about MCP servers."""

import asyncio
import shlex
from typing import Literal

from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine.setup.mcp_servers import (
    ServerRegistry,
    add_server,
    change_server,
    entry_for,
    offers,
)
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places

Level = Literal["user", "workspace"]


class McpList(Extension, frozen=True):
    method = "mcp_list"

    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        found = await _servers(server, places)
        return {
            "servers": [each.summary() for each in found.all],
            "files": {level: str(file) for level, file in found.files.items()},
            "problems": found.problems,
        }


class McpTest(Extension, frozen=True):
    method = "mcp_test"

    name: str
    cwd: str | None = None
    level: Level | None = None

    async def answer(self, server: Server) -> Json:
        found = await _servers(server, server.places(self.cwd))
        return offers(await found.test(found.named(self.name, self.level)))


class McpAdd(Extension, frozen=True):
    method = "mcp_add"

    name: str
    target: str
    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        try:
            words = shlex.split(self.target)
        except ValueError as error:
            raise BadUsage(f"the command cannot be read: {error}") from None
        add_server(server.places(self.cwd), "user", self.name.strip(), entry_for(words))
        return {}


class McpSet(Extension, frozen=True):
    method = "mcp_set"

    name: str
    cwd: str | None = None
    level: Level | None = None
    disabled: bool | None = None
    auto_approve: list[str] | None = None

    async def answer(self, server: Server) -> Json:
        given = {"disabled": self.disabled, "autoApprove": self.auto_approve}
        fields = {key: value for key, value in given.items() if value is not None}
        change_server(server.places(self.cwd), self.level, self.name, fields)
        return {}


class McpRemove(Extension, frozen=True):
    method = "mcp_remove"

    name: str
    cwd: str | None = None
    level: Level | None = None

    async def answer(self, server: Server) -> Json:
        change_server(server.places(self.cwd), self.level, self.name, None)
        return {}


async def _servers(server: Server, places: Places) -> ServerRegistry:
    trusted = server.preferences.options(places).trusted
    return await asyncio.to_thread(ServerRegistry, places, trusted)
