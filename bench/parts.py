"""How many messages, leases, journal writes and compactions one second holds."""

import asyncio
import itertools
import os
import socket
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import uvloop

from lumi_actors.context.compactor import Compactor
from lumi_actors.context.conversation import LaneConversation
from lumi_actors.context.tiers import EMERGENCY
from lumi_actors.engine import stored
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.messages.conversation import Call, Message, Reply, Usage
from lumi_actors.messages.customization import Customization
from lumi_actors.messages.events import ModelReplied, Note, ToolFinished
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Start
from lumi_actors.messages.places import Places
from lumi_actors.messages.request import Address, Dismiss
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.runtime.actor import Actor
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.process import fork, live
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.journal import Journal

SECONDS = 2
RESULTS = 40


class Idle(Actor):
    name = "idle"


def rate(work: Callable[[], object]) -> float:
    began = time.monotonic()
    count = 0
    while time.monotonic() - began < SECONDS:
        work()
        count += 1
    return count / (time.monotonic() - began)


def messages(places: Places) -> None:
    spec = RunSpec(
        places=places,
        task="t",
        run="r",
        began=0,
        order=Start(""),
        options=Options(),
        custom=Customization(),
        front=FrontendAbilities(can_ask=False),
        sockets=places.home,
        port=0,
        url_schemes=(),
        dequeued=(),
        secrets=(),
    )
    ours, theirs = socket.socketpair()
    child = fork(lambda: live(lambda: Idle(spec).run(), theirs), [ours])

    async def opened() -> Mailbox:
        return Mailbox(places.home, Address("operator", "bench"))

    async def ask(together: int) -> None:
        for _ in range(100 // together):
            await asyncio.gather(
                *(mailbox.ask(Dismiss(Address("lane", "")), Idle.name) for _ in range(together))
            )

    with ours, asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        mailbox = runner.run(opened())
        alone = rate(lambda: runner.run(ask(1)))
        crowded = rate(lambda: runner.run(ask(100)))
        mailbox.close()
    os.waitpid(child, 0)
    print(f"{alone * 100:8,.0f} requests and replies between two actors, one at a time")
    print(f"{crowded * 100:8,.0f} with 100 under way")


def leases(places: Places) -> None:
    held = Leases(places, "task")

    def cycle(claim: Claim) -> float:
        return rate(lambda: held.release(held.acquire("lane", claim) or ()))

    print(f"{cycle(Claim(paths=('a',))):8,.0f} leases of a path, acquired and released")
    print(f"{cycle(Claim(patterns=('/a',))):8,.0f} of a write set, which is synced to disk")


def journal(places: Places) -> None:
    events = [Note("lane", "word " * 200)]
    written = Journal(places.database)
    print(f"{rate(lambda: written.append('task', events)):8,.0f} journal commits of 1 kB")


def compaction(places: Places) -> None:
    ledger = Compactions(places)
    numbers = itertools.count(1)
    source = Path(asyncio.base_events.__file__).read_text()[:20_000]

    def shorten() -> None:
        talk = LaneConversation("task")
        for number in itertools.islice(numbers, RESULTS):
            call = Call(str(number), "read_file", '{"path": "a.py"}')
            reply = Reply(Message("assistant", "", calls=(call,)), Usage())
            talk.add(2 * number, ModelReplied("lane", "", reply))
            talk.add(
                2 * number + 1, ToolFinished("lane", call.id, "read", True, f"#{number}{source}")
            )
        size = talk.size
        Compactor(ledger, "task", str(next(numbers)), talk).fit(size, 0, EMERGENCY, False)
        assert talk.size < size / 2

    print(f"{rate(shorten) * RESULTS:8,.0f} results of 20 kB shortened, with their sources stored")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        places = Places(Path(scratch, "project"), Path(scratch, "data"))
        with stored.prepare(places):
            print("In one second:")
            for part in (messages, leases, journal, compaction):
                part(places)


if __name__ == "__main__":
    main()
