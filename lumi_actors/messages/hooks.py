"""The request to run the user's hooks."""

from typing import Any

from msgspec import Struct, field

from lumi_actors.messages.customization import HookName
from lumi_actors.messages.events import Informed
from lumi_actors.messages.host import ToHost

HOOK_SECONDS = 30
CANCEL_HOOK_SECONDS = 2  # since nothing may outlive an interrupt by long


class HookVerdict(Struct, frozen=True):
    """Of all the hooks of one name together."""

    cancelled: str | None = None  # why
    context: str = ""
    failure: str | None = None

    def told(self, name: HookName, lane: str) -> list[Informed]:
        text = f"From the user's {name} hook:\n{self.context}"
        return [Informed(lane, name, text)] if self.context else []


class RunHooks(ToHost[HookVerdict], frozen=True):
    lane: str
    name: HookName
    fields: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)  # the hook gets a path for each text
    follows_change: bool = False  # so it may well change files, as a formatter does


def ulid(task: str, began: float) -> str:
    """Hooks expect a task to have one."""
    number = int(began * 1000) << 80 | int.from_bytes(task.encode()[-10:])
    return "".join(
        "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[number >> at & 31] for at in range(125, -5, -5)
    )
