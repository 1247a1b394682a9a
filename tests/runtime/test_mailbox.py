"""The mailbox and the base of an actor, over real sockets in one process."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.request import Address, Dismiss, Request, handles
from lumi_actors.runtime.actor import Actor
from lumi_actors.runtime.mailbox import Mailbox

pytestmark = pytest.mark.anyio


class Echo(Request[tuple[int, ...]], frozen=True):
    to = "server"
    number: int


class Hang(Request[None], frozen=True):
    to = "server"


class Raise(Request[None], frozen=True):
    to = "server"
    is_defect: bool


class Server(Actor):
    name = "server"

    def __init__(self, spec):
        super().__init__(spec)
        self.numbers = []
        self.hanging = asyncio.Event()
        self.cancelled = asyncio.Event()
        self.forgotten = []

    async def forget(self, name):
        self.forgotten.append(name)

    @handles
    async def echo(self, request: Echo):
        self.numbers.append(request.number)
        return self.numbers

    @handles
    async def hang(self, request: Hang):
        self.hanging.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()

    @handles
    async def fail(self, request: Raise):
        raise KeyError("a secret") if request.is_defect else Refused("Not now.")


@pytest.fixture
def spec():
    sockets = Path(tempfile.mkdtemp(dir="/tmp"))  # a socket's path must be short
    yield SimpleNamespace(sockets=sockets, log="actors.log")
    shutil.rmtree(sockets)


@pytest.fixture
async def mailbox(spec):
    opened = Mailbox(spec.sockets, Address("lane", "a"))
    yield opened
    opened.close()


@pytest.fixture
async def start_server(spec):
    started = []

    def start():
        server = Server(spec)
        started.append((server, asyncio.create_task(server.run())))
        return server

    yield start
    for server, serving in started:
        serving.cancel()
        await asyncio.wait([serving])
        server.mailbox.close()


async def test_messages_keep_their_order_and_a_reply_has_its_type(mailbox, start_server):
    start_server()
    for number in range(500):
        await mailbox.tell(Echo(number))
    assert await mailbox.ask(Echo(500)) == tuple(range(501))


async def test_a_message_waits_for_an_actor_that_starts_later(mailbox, start_server):
    await mailbox.tell(Echo(1))
    start_server()
    assert await mailbox.ask(Echo(2)) == (1, 2)


async def test_what_a_former_actor_never_got_does_not_reach_the_next(mailbox, start_server):
    await mailbox.tell(Echo(1))
    mailbox.disconnect("server")
    start_server()
    assert await mailbox.ask(Echo(2)) == (2,)


async def test_an_error_keeps_its_type_and_its_text(mailbox, start_server):
    start_server()
    with pytest.raises(Refused, match="Not now"):
        await mailbox.ask(Raise(is_defect=False))


async def test_a_defect_is_named_and_the_actor_goes_on(mailbox, start_server, caplog):
    start_server()
    with pytest.raises(Failed, match=r"^LUMI hit a defect \(KeyError\); see actors.log.$"):
        await mailbox.ask(Raise(is_defect=True))
    assert "a secret" in caplog.text
    assert await mailbox.ask(Echo(1)) == (1,)


async def test_a_slow_request_holds_up_no_other_and_is_cancelled_with_its_asker(
    mailbox, start_server
):
    server = start_server()
    asking = asyncio.create_task(mailbox.ask(Hang()))
    await server.hanging.wait()
    assert await mailbox.ask(Echo(1)) == (1,)
    assert not server.cancelled.is_set()
    asking.cancel()
    await server.cancelled.wait()


async def test_dismissing_a_lane_spares_an_actor_of_the_same_name(mailbox, start_server):
    server = start_server()
    await mailbox.tell(Hang())
    await mailbox.ask(Dismiss(Address("actor", "a")), to="server")
    assert not server.cancelled.is_set()
    assert server.forgotten == []
    await mailbox.ask(Dismiss(Address("lane", "a")), to="server")
    assert server.cancelled.is_set()
    assert server.forgotten == ["a"]
