"""How a task runs. Saved with the task, so that `resume` goes on in the same way."""

from typing import Literal

from msgspec import Struct

from lumi_actors.messages.conversation import Price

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
    max_attempts: int = 3
    max_probes: int = 2
    max_tokens: int | None = None
    max_cost: float | None = None
    prices: dict[str, Price] = {}  # by model; the one under "" is for any other
    timeout: float | None = None
    lane_timeout: float | None = None
    lease_seconds: float = 30
    sandbox: Literal["auto", "require", "off"] = "auto"
    network: bool = True
    checkpoints: bool = True
    encoding: str = "utf-8"

    @property
    def confining_flag(self) -> str | None:
        """The option for whose sake every command, the root agent's too, must be confined."""
        if not self.network:
            return "--no-network"
        return "--sandbox require" if self.sandbox == "require" else None
