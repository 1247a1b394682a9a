"""The editor's requests about settings, providers and storage."""

import asyncio
from typing import Literal

from msgspec.structs import asdict

from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine import cleanup
from lumi_actors.engine.setup.credentials import Credential
from lumi_actors.engine.setup.models import list_models
from lumi_actors.engine.setup.providers import ProviderStatus, provider_statuses, route_problem
from lumi_actors.engine.setup.settings import checked_editor_settings, save_route
from lumi_actors.messages.options import Mode, Route, thinking_of
from lumi_actors.messages.places import Places


class Configure(Extension, frozen=True):
    method = "configure"

    settings: Json

    async def answer(self, server: Server) -> Json:
        server.preferences.editor = checked_editor_settings(self.settings)
        return {}


class InForce(Extension, frozen=True):
    """An editor's switches must show what the settings files add to its own."""

    method = "in_force"

    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        options = server.preferences.options(server.places(self.cwd))
        approved = {*options.approve, *server.preferences.editor.get("approve", ())}
        return {"approve": sorted(approved), "masterOfDesign": options.master_of_design}


class Providers(Extension, frozen=True):
    method = "providers"

    cwd: str | None = None

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        routes = {
            mode: await asyncio.to_thread(_route, server, places, mode) for mode in ("plan", "act")
        }
        return {"providers": [_provider(each) for each in provider_statuses(places.home)], **routes}


class SetKey(Extension, frozen=True):
    method = "set_key"

    provider: str
    key: str
    base_url: str | None = None

    async def answer(self, server: Server) -> Json:
        Credential(server.places(None), self.provider, self.base_url).set_key(self.key)
        return {}


class Models(Extension, frozen=True):
    method = "models"

    provider: str
    cwd: str | None = None
    base_url: str | None = None

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        route = Route(provider=self.provider, base_url=self.base_url or None)
        options = server.preferences.options(places)
        listed = await asyncio.to_thread(list_models, options, route, places.home)
        models = [{"id": name, "window": model.window} for name, model in listed.models.items()]
        return {"models": models}


class SetRoute(Extension, frozen=True):
    method = "set_route"

    mode: Mode
    cwd: str | None = None
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    thinking: str | int | None = None

    async def answer(self, server: Server) -> Json:
        route = Route(
            provider=self.provider,
            model=self.model,
            base_url=self.base_url,
            thinking=thinking_of(self.thinking) if self.thinking else None,
        )
        save_route(server.places(self.cwd), self.mode, route)
        return {}


class Storage(Extension, frozen=True):
    method = "storage"

    cwd: str | None = None
    action: Literal["report", "quick", "full"] = "report"

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        limits = cleanup.with_variables(server.preferences.settings(places).storage)
        return asdict(await asyncio.to_thread(cleanup.cleaned, places, limits, self.action))


def _provider(status: ProviderStatus) -> Json:
    provider = status.provider
    return {
        "id": provider.id,
        "title": provider.title,
        "access": status.access,
        "ready": status.status != "missing",
        "defaultModel": provider.default_model,
        "needsUrl": not provider.base_url,
    }


def _route(server: Server, places: Places, mode: str) -> Json:
    options = server.preferences.options(places, mode)
    problem = route_problem(options, places.home)
    route = options.route
    provider = route.provider or ("any-chat" if route.base_url else None)
    fields = {"model": route.model, "baseUrl": route.base_url, "thinking": route.thinking}
    return {"provider": provider, **fields, "problem": problem}
