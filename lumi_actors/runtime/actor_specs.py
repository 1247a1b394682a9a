"""What the supervisors start. They are told, since `runtime` imports no actor."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, NamedTuple

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox

LaneMain = Callable[[RunSpec, Mailbox], Coroutine[Any, Any, None]]


class LaneCode(NamedTuple):
    main: LaneMain
    # Begins to connect to the first lane's model, and returns a `main` that uses the connection.
    connect: Callable[[RunSpec], LaneMain]


class ActorSpecs(NamedTuple):
    """An actor is named as module:class. Each process imports its own, so they start at once."""

    actors: Sequence[str]
    standbys_of_run: Mapping[str, str]  # by the name that requests go to
    standbys_of_session: Mapping[str, str]
    # Given the schemes of the URLs that lanes will ask, and whether any is an outside agent.
    load_lane: Callable[[Sequence[str], bool], LaneCode]
