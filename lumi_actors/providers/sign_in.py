"""The two ways to sign in: through a browser that comes back here, or with a device code."""

import base64
import hashlib
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from secrets import token_urlsafe
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.providers.errors import ProviderError
from lumi_actors.providers.keys import Tokens
from lumi_actors.providers.oauth import Account, Denied, seconds
from lumi_actors.providers.table import APP_NAME

PATIENCE = 900  # seconds
_CALLBACK = "/auth/callback"
_TOO_LATE = "nobody signed in in time; try again"

Show = Callable[[str, str | None], None]  # the page to open, and the code to enter there


def by_browser(account: Account, port: int, show: Show) -> Tokens:
    """An authorization code, with PKCE (RFC 7636)."""
    verifier = token_urlsafe(48)
    client_id = account.client_id
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    try:
        listener = _Listener(port)
    except OSError as error:
        raise BadUsage(f"port {port}: {error.strerror}; end what uses it, or give --port") from None
    with listener:
        redirect = f"http://localhost:{listener.server_address[1]}{_CALLBACK}"
        query = {
            "response_type": "code",
            "client_id": client_id,
            "redirect_uri": redirect,
            "scope": account.rules.scopes,
            "state": listener.state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
            "codex_cli_simplified_flow": "true",
            "originator": APP_NAME,
        }
        show(str(account.url("/oauth/authorize").copy_merge_params(query)), None)
        answer = listener.wait()
    if "code" not in answer:
        raise Denied(400, answer)
    form = {"code": answer["code"], "code_verifier": verifier, "redirect_uri": redirect}
    return account.grant(account.token_url(), grant_type="authorization_code", **form)


def by_device_code(account: Account, show: Show) -> Tokens:
    """RFC 8628."""
    offer = account.ask(account.url("/oauth2/device/code"), scope=account.rules.scopes)
    page = offer.get("verification_uri_complete") or offer.get("verification_uri")
    if not (page and offer.get("device_code") and offer.get("user_code")):
        raise Failed("the sign-in service gave no device code")
    url = account.token_url()
    grant = "urn:ietf:params:oauth:grant-type:device_code"
    show(str(page), str(offer["user_code"]))
    interval = max(0.1, seconds(offer.get("interval"), 5))
    deadline = time.monotonic() + min(PATIENCE, seconds(offer.get("expires_in"), PATIENCE))
    while time.monotonic() + interval < deadline:
        time.sleep(interval)
        try:
            return account.grant(url, grant_type=grant, device_code=str(offer["device_code"]))
        except ProviderError as error:
            code = error.code if isinstance(error, Denied) else None
            if code == "slow_down" or error.transient:
                interval += 5
            elif code != "authorization_pending":
                raise
    raise Failed(_TOO_LATE)


class _Listener(TCPServer):
    allow_reuse_address = True
    timeout = 1

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Callback)
        self.state = token_urlsafe(24)
        self.answer: dict[str, str] = {}

    def wait(self) -> dict[str, str]:
        deadline = time.monotonic() + PATIENCE
        while not self.answer:
            if time.monotonic() > deadline:
                raise Failed(_TOO_LATE)
            self.handle_request()
        return self.answer

    def handle_error(self, *_: object) -> None:
        """A browser that hangs up is no reason to stop waiting."""


class _Callback(BaseHTTPRequestHandler):
    server: _Listener
    timeout = 2  # browsers open connections that they never use

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        answer = dict(parse_qsl(query))
        if path != _CALLBACK or answer.get("state") != self.server.state:
            self.send_error(400, "This is not the sign-in that LUMI is waiting for")
            return
        self.server.answer = answer
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Close this page, and go back to the terminal.\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass
