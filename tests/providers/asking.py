"""The client alone, as a lane uses it."""

import asyncio
from pathlib import Path

from lumi_actors.messages.conversation import Message, ToolSchema
from lumi_actors.messages.options import ProviderSettings
from lumi_actors.providers.client import ModelClient
from lumi_actors.providers.endpoint import Endpoint, ProviderServer, checked_url
from lumi_actors.providers.habits import reasoning_rule
from lumi_actors.providers.table import PROVIDERS

WIRES = ("chat", "responses", "messages")
TOOLS = [ToolSchema("look", "Looks.", {"type": "object", "properties": {"v": {"type": "string"}}})]
HELLO = (Message("user", "Hello."),)
_NO_HOME = Path(__file__).with_name("absent")


def endpoint_of(provider, url="http://127.0.0.1/v1", model="m", **more):
    server = ProviderServer(
        PROVIDERS[provider], ProviderSettings(region="r"), checked_url(url, ""), None, _NO_HOME
    )
    more.setdefault("reasoning", reasoning_rule(server.provider, model))
    return Endpoint(server, model, more.pop("window", 200_000), **more)


def ask(endpoint, messages=HELLO, edit=lambda body: body, patience=30):
    async def ignore(progress):
        assert progress.activity

    async def request():
        client = ModelClient(endpoint, patience)
        try:
            return await client.send(edit(client.encode("Be brief.", messages, TOOLS)), (), ignore)
        finally:
            await client.close()

    return asyncio.run(request())
