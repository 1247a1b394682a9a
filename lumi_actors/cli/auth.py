"""`auth`: keys and sign-ins."""

import sys
from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.config import settings
from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.text import readable
from lumi_actors.providers import keys
from lumi_actors.providers.catalog import named, settings_of
from lumi_actors.providers.endpoint import checked_url, server_name
from lumi_actors.providers.errors import ProviderError
from lumi_actors.providers.oauth import Account
from lumi_actors.providers.provider import Provider
from lumi_actors.providers.table import PROVIDERS

_ACTIONS = click.Choice(["list", "set", "login", "logout"], case_sensitive=False)


# Extra words are taken, and refused here, since click's own error would repeat a key.
@click.command(context_settings={"allow_extra_args": True})
@click.argument("action", type=_ACTIONS, default="list")
@click.argument("name", metavar="[PROVIDER]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=1455,
    metavar="N",
    help="Where the browser comes back after a login. Default 1455.",
)
@click.option(
    "--base-url", metavar="URL", help="With set or logout: the key is for this server alone."
)
@folder_option
@json_option
def auth(
    action: str, name: str | None, port: int, base_url: str | None, folder: Path, as_json: bool
) -> int:
    """List the providers, store a key, or sign in or out.

    set reads the key from a hidden prompt, or from standard input. login signs in to a
    subscription. logout removes a stored key or sign-in.
    """
    if click.get_current_context().args:
        raise BadUsage("a key is never an argument; `auth set PROVIDER` asks for it")
    if base_url and action not in ("set", "logout"):
        raise BadUsage("--base-url goes with `auth set` and `auth logout`")
    places = stored.places_of(folder)
    if action == "list":
        _list([named(name)] if name else list(PROVIDERS.values()), places.home, as_json)
        return 0
    if not name:
        raise BadUsage(f"use: auth {action} PROVIDER; `lumi-swarm auth` lists them")
    provider = named(name)
    server = server_for_key(provider, base_url)
    if not (server or provider.secret) or action == ("set" if provider.sign_in else "login"):
        raise BadUsage(f"`auth {action}` is not for {provider.id}; {provider.how_to_enter}")
    if action == "logout":
        _remove(provider, places.home, server)
    elif action == "set":
        _store(provider, _read_key(provider), places.home, server)
    else:
        own = settings_of(provider, settings.load(places).options)
        _store(provider, _sign_in(Account(provider, own, places.home), port), places.home)
    if keys.variable_key(provider) and not server:
        write_line(f"{provider.key_variable} is set, and is used before any stored key.")
    return 0


def server_for_key(provider: Provider, base_url: str | None) -> str | None:
    """None if the key is the provider's own."""
    if not base_url:
        return None
    if provider.sign_in:
        raise BadUsage(f"{provider.id} takes no key; {provider.how_to_enter}")
    return server_name(provider, checked_url(base_url, "the base URL"))


def _list(providers: list[Provider], home: Path, as_json: bool) -> None:
    for provider in providers:
        status, detail = _status(provider, home)
        servers = keys.servers_with_keys(provider, home)
        if as_json:
            row = {"provider": provider.id, "title": provider.title, "protocol": provider.wire}
            write_json(row | {"status": status, "detail": detail, "servers": servers})
        else:
            write_line(f"{provider.id:17}{status:10}{provider.title}: {detail}")
            for server in servers:
                write_line(f"{'':17}{'set':10}for {server}")


def _status(provider: Provider, home: Path) -> tuple[str, str]:
    if keys.variable_key(provider):
        return "set", f"from {provider.key_variable}"
    if keys.key_of(provider, home):
        return "set", "signed in" if provider.sign_in else "stored in secrets.json"
    if provider.needs_key:
        return "missing", provider.how_to_enter
    return "optional", f"if it needs a key, {provider.how_to_enter}"


def _read_key(provider: Provider) -> str:
    if sys.stdin and sys.stdin.isatty():
        key = str(click.prompt(f"Key for {provider.title}", hide_input=True, err=True))
    else:
        key = readable(sys.stdin.buffer.read(keys.MAX_KEY_CHARACTERS + 1)) if sys.stdin else ""
    return checked_key(key)


def checked_key(key: str) -> str:
    if len(key) > keys.MAX_KEY_CHARACTERS:
        raise BadUsage(f"that is no key: it has over {keys.MAX_KEY_CHARACTERS:,} characters")
    key = key.strip()
    if not key:
        raise BadUsage("no key was given; type it at the prompt, or pipe it in")
    if " " in key or not keys.is_well_formed(key):
        raise BadUsage("that is no key: it has a space, a line break or a character outside ASCII")
    return key


def _sign_in(account: Account, port: int) -> keys.Tokens:
    from lumi_actors.providers import sign_in  # no other command needs an HTTP server

    keys.stored_key(account.provider, account.home)  # a damaged file is named before, not after
    try:
        if account.rules.flow == "browser":
            return sign_in.by_browser(account, port, _show)
        return sign_in.by_device_code(account, _show)
    except ProviderError as error:
        raise Failed(f"you are not signed in: {error}") from None


def _show(page: str, code: str | None) -> None:
    write_line(f"To sign in, open this page{f' and enter {code}' if code else ''}:\n{page}")


def _store(
    provider: Provider, value: str | keys.Tokens, home: Path, server: str | None = None
) -> None:
    with keys.lock(home):
        keys.store(provider, value, home, server)
    if server:
        write_line(f"Stored in {keys.secrets_file(home)}, for {server} alone.")
        return
    write_line(f"Stored in {keys.secrets_file(home)}.")
    write_line(f"To use it always: lumi-swarm config set provider {provider.id}")


def _remove(provider: Provider, home: Path, server: str | None) -> None:
    whose = f"{provider.id} at {server}" if server else provider.id
    if not keys.stored_key(provider, home, server):
        write_line(f"Nothing is stored for {whose}.")
        return
    with keys.lock(home):
        keys.store(provider, None, home, server)
    write_line(f"Removed {whose} from {keys.secrets_file(home)}.")
