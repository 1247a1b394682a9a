"""What there is to know of a provider: where it is, how it is entered, and its habits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from lumi_actors.messages.options import Thinking
from lumi_actors.messages.wording import ENTER_KEY, SIGN_IN, worded
from lumi_actors.providers.thinking import Fields


@dataclass(frozen=True, kw_only=True)
class SignIn:
    flow: Literal["browser", "device"]
    url: str
    scopes: str
    early: float  # seconds before its end at which a token is refreshed


@dataclass(frozen=True, kw_only=True)
class Provider:
    id: str
    title: str
    wire: Literal["chat", "responses", "messages"] = "chat"
    base_url: str | None = None
    default_model: str | None = None
    is_local: bool = False
    settings: tuple[str, ...] = ("base_url",)  # those of `ProviderSettings` that it reads

    key_variable: str | None = None
    secret: str | None = None  # its entry in secrets.json, without which `auth set` refuses it
    sign_in: SignIn | None = None

    lists: tuple[str, ...] = ()  # where it describes its models, relative to the base URL
    headers: dict[str, str] = field(default_factory=dict)
    fields: Fields = field(default_factory=dict)  # of every request
    thinking: Callable[[Thinking, str], Fields] | None = None
    cache_tagged: tuple[str, ...] = ()  # parts of the names of models that cache only by tags
    takes_echoes: bool = True  # whether a reply's `echo` may be sent back to it
    reports_cost: bool = False  # with each reply
    hints: dict[int, str] = field(default_factory=dict)  # what an HTTP status means here

    @property
    def needs_key(self) -> bool:
        return bool(self.base_url) and not self.is_local

    @property
    def how_to_enter(self) -> str:
        if self.sign_in:
            return SIGN_IN.given(self.id)
        variable = f"set {self.key_variable}"
        if not self.secret:
            return worded(terminal=variable, editor=ENTER_KEY.editor)
        return worded(terminal=f"{variable} or ", editor="") + ENTER_KEY.given(self.id)
