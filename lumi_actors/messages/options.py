"""How a task runs. Saved with the task, so that `resume` goes on in the same way."""

from typing import Literal

from msgspec import Struct

Mode = Literal["plan", "act"]
Effect = Literal["read", "edit", "command"]

APPROVABLE = ("edit", "command", "web", "mcp", "outside")


class Options(Struct, frozen=True, kw_only=True):
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    context_window: int = 128_000
    stall_timeout: float = 60
    mode: Mode = "act"
    approve: tuple[str, ...] = ()
    allow_command: tuple[str, ...] = ()
    verify: str | None = None
    check_timeout: float = 900
    max_lanes: int = 8
    max_turns: int = 200
    max_repairs: int = 3
    max_tokens: int | None = None
    timeout: float | None = None
    sandbox: Literal["auto", "require", "off"] = "auto"
    checkpoints: bool = True
    encoding: str = "utf-8"
