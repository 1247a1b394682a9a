"""What every process of a run knows from birth."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from lumi_actors.messages.customization import Customization
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Order
from lumi_actors.messages.places import Places


class FrontendAbilities(Struct, frozen=True):
    """What the person's terminal or editor can do."""

    can_ask: bool
    is_conversation: bool = False  # more messages may follow, so jobs outlast a run
    streams: bool = False  # the root agent's words, as they come
    has_inbox: bool = False  # it shows many questions at once, and can take one away
    reads: bool = False  # files, with their unsaved text
    writes: bool = False
    runs: bool = False  # commands
    is_extended: bool = False  # it knows LUMI's additions to the protocol
    shows_standing: bool = False  # the messages that wait, also after an interrupt, and a plan


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    places: Places
    task: str
    run: str
    began: float  # when the task was first started
    order: Order
    options: Options
    custom: Customization
    front: FrontendAbilities
    sockets: Path  # the session's temporary folder
    port: int  # the root agent's LUMI_PORT, which stays the same for the session
    url_schemes: tuple[str, ...]  # that its lanes will ask for
    has_outside_agents: bool = False
    first_speaker: Lane | None = None  # whose model is connected to as the run starts
    dequeued: tuple[str, ...]  # the queued messages that the order carries
    secrets: tuple[str, ...] = field(repr=False)  # provider keys, to be kept out of everything

    @property
    def log(self) -> Path:
        return self.places.task(self.task) / "actors.log"

    @property
    def scratch(self) -> Path:
        """A temporary folder that goes when the run does."""
        return self.sockets / "run"

    @cached_property
    def output(self) -> Path:
        """Holds command output that was too long for the model."""
        return self.places.task(self.task) / "output"
