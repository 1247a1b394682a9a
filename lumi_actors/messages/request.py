"""The base of every message that one actor sends to another."""

from typing import ClassVar, Generic, Literal, TypeVar

from msgspec import Struct

T = TypeVar("T")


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
