"""The editor's requests about settings, providers and storage."""

import asyncio
from typing import Literal

from msgspec.structs import asdict

from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.cli import auth
from lumi_actors.config import settings, settings_edits
from lumi_actors.engine import cleanup
from lumi_actors.engine.setup.models import list_models
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import Mode, Route, thinking_of
from lumi_actors.messages.places import Places
from lumi_actors.providers import keys
from lumi_actors.providers.catalog import named, root_endpoint
from lumi_actors.providers.endpoint import checked_url
from lumi_actors.providers.provider import Provider
from lumi_actors.providers.table import PROVIDERS


class Configure(Extension, frozen=True):
    method = "configure"

    settings: Json

    async def answer(self, server: Server) -> Json:
        server.preferences.editor = settings.validated(self.settings, "the editor's settings")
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
        return {"providers": [_provider(each, places) for each in PROVIDERS.values()], **routes}


class SetKey(Extension, frozen=True):
    method = "set_key"

    provider: str
    key: str
    base_url: str | None = None

    async def answer(self, server: Server) -> Json:
        provider = named(self.provider)
        home = server.places(None).home
        name = auth.server_for_key(provider, self.base_url)
        if not name and _access(provider) != "key":
            raise BadUsage(f"no key is stored for {provider.id}; {provider.how_to_enter}")
        with keys.lock(home):
            keys.store(provider, auth.checked_key(self.key), home, name)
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
        if self.base_url:
            checked_url(self.base_url, "the base URL")
        fields = {
            "provider": self.provider and named(self.provider).id,
            "model": self.model and self.model.strip(),
            "base_url": self.base_url and self.base_url.strip(),
            "thinking": self.thinking and str(thinking_of(self.thinking)),
        }
        changes = {f"{self.mode}.{name}": value or None for name, value in fields.items()}
        settings_edits.change(settings.files(server.places(self.cwd))["user"], "user", changes)
        return {}


class Storage(Extension, frozen=True):
    method = "storage"

    cwd: str | None = None
    action: Literal["report", "quick", "full"] = "report"

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        limits = cleanup.with_variables(server.preferences.settings(places).storage)
        return asdict(await asyncio.to_thread(cleanup.cleaned, places, limits, self.action))


def _access(provider: Provider) -> str:
    return "sign_in" if provider.sign_in else "key" if provider.secret else "none"


def _provider(provider: Provider, places: Places) -> Json:
    return {
        "id": provider.id,
        "title": provider.title,
        "access": _access(provider),
        "ready": not provider.needs_key or bool(keys.key_of(provider, places.home)),
        "defaultModel": provider.default_model,
        "needsUrl": not provider.base_url,
    }


def _route(server: Server, places: Places, mode: str) -> Json:
    options = server.preferences.options(places, mode)
    problem = None
    try:
        root_endpoint(options, places.home)
    except BadUsage as error:
        problem = str(error)
    route = options.route
    provider = route.provider or ("any-chat" if route.base_url else None)
    fields = {"model": route.model, "baseUrl": route.base_url, "thinking": route.thinking}
    return {"provider": provider, **fields, "problem": problem}
