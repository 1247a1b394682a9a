"""`auth`: keys and sign-ins."""

import sys
from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.setup.credentials import Credential
from lumi_actors.engine.setup.providers import ProviderStatus, provider_statuses
from lumi_actors.messages.errors import BadUsage

SIGN_IN_PORT = 1455
_ACTIONS = click.Choice(["list", "set", "login", "logout"], case_sensitive=False)


# Extra words are taken, and refused here, since click's own error would repeat a key.
@click.command(context_settings={"allow_extra_args": True})
@click.argument("action", type=_ACTIONS, default="list")
@click.argument("name", metavar="[PROVIDER]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=SIGN_IN_PORT,
    metavar="N",
    help="With login: the port to which the browser comes back. Default: 1455.",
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
        _list(provider_statuses(places.home, name), as_json)
        return 0
    if not name:
        raise BadUsage(f"use: auth {action} PROVIDER; `lumi-swarm auth` lists them")
    credential = Credential(places, name, base_url)
    provider = credential.provider
    wrong_action = "set" if provider.sign_in else "login"
    if not credential.can_be_stored or action == wrong_action:
        raise BadUsage(f"`auth {action}` is not for {provider.id}; {provider.how_to_enter}")
    if action == "logout":
        _remove(credential)
    elif action == "set":
        _set_key(credential)
        _say_stored(credential)
    else:
        credential.sign_in(port, show_sign_in_page)
        _say_stored(credential)
    if credential.overriding_variable:
        write_line(f"{credential.overriding_variable} is set, and is used before any stored key.")
    return 0


def _list(statuses: list[ProviderStatus], as_json: bool) -> None:
    for provider, status, detail, servers in statuses:
        if as_json:
            row = {"provider": provider.id, "title": provider.title, "protocol": provider.wire}
            write_json(row | {"status": status, "detail": detail, "servers": servers})
        else:
            write_line(f"{provider.id:17}{status:10}{provider.title}: {detail}")
            for server in servers:
                write_line(f"{'':17}{'set':10}for {server}")


def _set_key(credential: Credential) -> None:
    if sys.stdin.isatty():
        question = f"Key for {credential.provider.title}"
        credential.set_key(str(click.prompt(question, hide_input=True, err=True)))
    else:
        credential.set_key_from(sys.stdin.buffer)


def show_sign_in_page(page: str, code: str | None) -> None:
    write_line(f"To sign in, open this page{f' and enter {code}' if code else ''}:\n{page}")


def _say_stored(credential: Credential) -> None:
    if credential.server:
        write_line(f"Stored in {credential.file}, for {credential.server} alone.")
        return
    write_line(f"Stored in {credential.file}.")
    write_line(f"To use it always: lumi-swarm config set provider {credential.provider.id}")


def _remove(credential: Credential) -> None:
    whose = credential.provider.id
    if credential.server:
        whose += f" at {credential.server}"
    if credential.remove():
        write_line(f"Removed {whose} from {credential.file}.")
    else:
        write_line(f"Nothing is stored for {whose}.")
