"""A conversation with a model, in no provider's format."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

_Dollars = Annotated[float, Meta(ge=0, lt=1e9)]


class Usage(Struct, frozen=True):
    input_tokens: int = 0  # all of them, cached or not
    output_tokens: int = 0
    cost: float | None = None  # US dollars, where it is known
    cached_tokens: int = 0  # of the input, read from the provider's cache
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", ${self.cost:.4f}"
        cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
        return f"{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out{cost}"

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )


class Price(Struct, frozen=True, omit_defaults=True):
    """US dollars for a million tokens. Cached input costs the same as other input, unless given."""

    input: _Dollars
    output: _Dollars
    cached: _Dollars | None = None
    cache_write: _Dollars | None = None

    def of(self, usage: Usage) -> float:
        cost = usage.input_tokens * self.input + usage.output_tokens * self.output
        if self.cached is not None:
            cost += usage.cached_tokens * (self.cached - self.input)
        if self.cache_write is not None:
            cost += usage.cache_write_tokens * (self.cache_write - self.input)
        return max(0.0, cost / 1e6)


class Image(Struct, frozen=True, omit_defaults=True):
    media_type: str
    file: str  # its name in the task's folder of images
    label: str  # what the user or the model calls it
    data: bytes = b""  # only on the way to a provider


class Call(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    arguments: str  # always a JSON object, since providers reject a history that holds less
    fault: str | None = None  # why the call must not run
    echo: dict[str, Any] = {}  # fields that the provider wants back unchanged


class Message(Struct, frozen=True, omit_defaults=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()
    answers: str | None = None  # the id of the call that a tool message answers
    echo: dict[str, Any] = {}
    origin: str = ""  # the provider and model that said it, and that alone can take its echoes
    images: tuple[Image, ...] = ()
    is_error: bool = False  # a tool message's


class Reply(Struct, frozen=True):
    message: Message
    usage: Usage
    cut_short: bool = False  # by the model's length limit
    reasoning: str = ""  # for people to read; the model gets its own back as echoes


class ToolSchema(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
