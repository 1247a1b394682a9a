"""The editor's requests about the project's rules, trust, commands and mentions."""

import asyncio
from functools import cache

from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine import stored
from lumi_actors.engine.orders import taken_over
from lumi_actors.engine.setup.rules import list_rules, switch_rule
from lumi_actors.engine.setup.trust import set_trusted, survey_trust
from lumi_actors.engine.suggestions import Suggester
from lumi_actors.messages.errors import BadUsage

_suggester = cache(Suggester)


class DescribeProject(Extension, frozen=True):
    method = "project"

    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        items, notices = await asyncio.to_thread(list_rules, places)
        survey = survey_trust(places, server.preferences.options(places).trusted)
        return {
            "items": [item._asdict() for item in items],
            "runnables": survey.rows(),
            "problems": notices,
        }


class Switch(Extension, frozen=True):
    method = "switch"

    name: str
    on: bool
    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        await asyncio.to_thread(switch_rule, server.places(self.cwd), self.name, self.on)
        return {}


class Trust(Extension, frozen=True):
    """By digest, so that what is trusted is what the person was shown."""

    method = "trust"

    digests: list[str]
    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        set_trusted(server.places(self.cwd), self.digests)
        return {}


class Suggest(Extension, frozen=True):
    method = "suggest"

    word: str
    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        found = await asyncio.to_thread(_suggester(server.places(self.cwd)).suggest, self.word)
        return {"suggestions": [each._asdict() for each in found]}


class HandOff(Extension, frozen=True):
    method = "hand_off"

    session_id: str

    async def answer(self, server: Server) -> Json:
        places = server.conversation(self.session_id).places
        context = stored.state_of(places, self.session_id).hand_off
        if not context:
            raise BadUsage("the task has gone on since its hand-off; ask it for /newtask again")
        return {"prompt": taken_over(context)}
