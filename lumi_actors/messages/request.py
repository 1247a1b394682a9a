"""The base of every message that one actor sends to another."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_type_hints

from msgspec import Struct

T = TypeVar("T")
Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class Request(Struct, Generic[T], frozen=True, tag=True):
    """A request whose reply is a `T`."""

    to: ClassVar[str]
    wakes: ClassVar[bool] = False  # its receiver, which runs only once it is needed


class Address(Struct, frozen=True, array_like=True):
    """Who sends a request. A lane's name is the user's choice, so it may well be an actor's."""

    kind: Literal["actor", "lane", "operator"]
    name: str


class Dismiss(Request[None], frozen=True):
    """A process has ended: cancel its requests and free what it held. Every actor takes this."""

    process: Address


def handles(method: H) -> H:
    """Marks a method as the handler of the type of its `request` parameter."""
    method.__dict__["request_type"] = get_type_hints(method)["request"]
    return method


def handlers_of(server: object) -> dict[type, Handler]:
    """By the type of request."""
    return {
        method.request_type: getattr(server, name)
        for name, method in inspect.getmembers(type(server))
        if hasattr(method, "request_type")
    }
