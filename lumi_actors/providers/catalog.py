"""The providers that LUMI knows, and which endpoint and key a lane uses."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from lumi_actors.messages.conversation import Price
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.options import Options
from lumi_actors.messages.text import readable


@dataclass(frozen=True)
class Provider:
    key_variable: str
    base_url: str | None = None
    secret: str | None = None  # the key's name in secrets.json
    default_model: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    cache_tagged: tuple[str, ...] = ()  # prefixes of the models that cache only what is tagged
    reports_cost: bool = False


PROVIDERS = {
    "openrouter": Provider(
        key_variable="OPENROUTER_API_KEY",
        base_url="https://openrouter.ai/api/v1",
        secret="openRouterApiKey",
        default_model="anthropic/claude-sonnet-4.5",
        headers={"X-OpenRouter-Title": "LUMI"},
        cache_tagged=("anthropic/", "minimax/"),
        reports_cost=True,
    ),
}
_ANY_SERVER = Provider(key_variable="LUMI_API_KEY")

# No command sees these, whichever provider is in use.
KEY_VARIABLES = frozenset(
    {provider.key_variable for provider in (_ANY_SERVER, *PROVIDERS.values())}
    | {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "XAI_API_KEY", "CEREBRAS_API_KEY", "ZAI_API_KEY"}
)


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: httpx.URL
    model: str
    key: str | None = field(repr=False)
    price: Price | None
    window: int  # tokens
    takes_images: bool = True

    @property
    def remedy(self) -> str:
        """For a key that is rejected."""
        return f"Check {self.provider.key_variable}."

    @property
    def name(self) -> str:
        return self.url.netloc.decode()


def endpoint(options: Options, lane: Lane, home: Path) -> Endpoint:
    route = lane.route(options)
    name, base_url, model = route.provider, route.base_url, route.model
    provider = _named(name) if name else _ANY_SERVER if base_url else _with_a_key(home)
    key = _key(provider, home)
    if provider.secret and not key:
        raise BadUsage(f"the provider {name} needs a key; set {provider.key_variable}")
    if not (model := model or provider.default_model):
        raise BadUsage("--base-url needs --model, to say which of the server's models to use")
    price = options.prices.get(model) or options.prices.get("")
    if options.max_cost and not (price or provider.reports_cost):
        raise BadUsage(
            f"--max-cost cannot be kept, since the price of {model} is not known; give it with"
            " --price IN,OUT in US dollars for a million tokens, or use --max-tokens"
        )
    return Endpoint(
        provider,
        _chat_url(base_url or provider.base_url or ""),
        model,
        key,
        price,
        route.context_window or 128_000,
    )


def secrets(home: Path) -> tuple[str, ...]:
    """Every provider key that is set, the longest first."""
    stored = _stored(home)
    keys = [os.environ.get(name, "") for name in KEY_VARIABLES]
    keys += [stored.get(provider.secret or "", "") for provider in PROVIDERS.values()]
    return tuple(sorted(filter(_is_secret, set(map(str.strip, keys))), key=len, reverse=True))


def _is_secret(key: str) -> bool:
    """A stand-in such as `not-needed` is also ordinary text, which must not be blanked out."""
    if any(map(str.isdigit, key)):
        return len(key) >= 8
    return len(key) >= (20 if key.isalpha() else 12)


def _named(name: str) -> Provider:
    if name.lower() not in PROVIDERS:
        raise BadUsage(f"unknown provider {name!r}; use {', '.join(PROVIDERS)}, or --base-url")
    return PROVIDERS[name.lower()]


def _with_a_key(home: Path) -> Provider:
    for provider in PROVIDERS.values():
        if _key(provider, home):
            return provider
    raise BadUsage(
        "no model is set up; set OPENROUTER_API_KEY, or give --base-url and --model for any"
        " Chat Completions server"
    )


def _key(provider: Provider, home: Path) -> str | None:
    key = os.environ.get(provider.key_variable, "").strip()
    if not key and provider.secret:
        key = _stored(home).get(provider.secret, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BadUsage(f"the key ({provider.key_variable}) has a character that no key has")
    return key or None


def _stored(home: Path) -> dict[str, str]:
    path = home / "secrets.json"
    try:
        stored = json.loads(readable(path.read_bytes()).strip() or "{}")
        return {name: value for name, value in stored.items() if isinstance(value, str)}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError) as error:
        raise BadUsage(f"{path} cannot be read as a JSON object: {error}") from None


def _chat_url(base: str) -> httpx.URL:
    try:
        url = httpx.URL(base.strip())
    except httpx.InvalidURL as error:
        raise BadUsage(f"--base-url is not a URL: {error}") from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise BadUsage(f"--base-url must look like http://localhost:8080/v1, not {base!r}")
    if url.userinfo:
        raise BadUsage("--base-url is saved with the task; put the key in LUMI_API_KEY instead")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.copy_with(path=f"{path}/chat/completions")
