"""A conversation with a model, in no provider's format."""

from typing import Any, Literal

from msgspec import Struct


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # US dollars, where the provider reports it

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", ${self.cost:.4f}"
        return f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out{cost}"

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
        )


class Price(Struct, frozen=True):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, usage: Usage) -> float:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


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


class Reply(Struct, frozen=True):
    message: Message
    usage: Usage
    cut_short: bool = False  # by the model's length limit


class ToolSchema(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
