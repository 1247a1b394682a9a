"""LUMI: many coding agents on one repository, with no edit lost.

    import lumi_actors as lumi

    result = lumi.run("Fix the parser.", verify="pytest -q", approve=["edit", "command"])

The names are imported on first use, so that the command waits for none of them.
"""

import pkgutil
from typing import TYPE_CHECKING

from lumi_actors.messages.version import __version__

if TYPE_CHECKING:
    from lumi_actors.engine.api.running import run
    from lumi_actors.engine.api.session import Session
    from lumi_actors.engine.api.turn import Turn
    from lumi_actors.messages import events
    from lumi_actors.messages.background import BackgroundJob
    from lumi_actors.messages.conversation import Usage
    from lumi_actors.messages.errors import BadUsage, Failed, LumiError
    from lumi_actors.messages.events import Event, LaneResult, Question, Result
    from lumi_actors.messages.jobs import LaneSpec as Lane

__all__ = [
    "BackgroundJob",
    "BadUsage",
    "Event",
    "Failed",
    "Lane",
    "LaneResult",
    "LumiError",
    "Question",
    "Result",
    "Session",
    "Turn",
    "Usage",
    "__version__",
    "events",
    "run",
]

_HOMES = {
    "BackgroundJob": "messages.background:BackgroundJob",
    "BadUsage": "messages.errors:BadUsage",
    "Event": "messages.events:Event",
    "Failed": "messages.errors:Failed",
    "Lane": "messages.jobs:LaneSpec",
    "LaneResult": "messages.events:LaneResult",
    "LumiError": "messages.errors:LumiError",
    "Question": "messages.events:Question",
    "Result": "messages.events:Result",
    "Session": "engine.api.session:Session",
    "Turn": "engine.api.turn:Turn",
    "Usage": "messages.conversation:Usage",
    "events": "messages.events",
    "run": "engine.api.running:run",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}")

    def __dir__() -> list[str]:
        return __all__
