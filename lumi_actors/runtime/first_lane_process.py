"""A run's first process of lanes. It is forked ahead, to connect while the actors start."""

import asyncio
import socket
from collections.abc import Callable

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor_specs import LaneMain
from lumi_actors.runtime.lane_host import LaneHost
from lumi_actors.runtime.process import new_loop
from lumi_actors.runtime.sockets import accepted, has_ended


def host_first_lanes(
    spec: RunSpec,
    connect: Callable[[RunSpec], LaneMain],
    lane_requests: socket.socket,
    to_supervisor: socket.socket,
) -> None:
    """It takes the first request for a process, and then hangs up on the supervisor."""
    loop = new_loop()
    lines = (lane_requests, to_supervisor)

    async def connect_and_wait() -> LaneMain:
        lane_main = connect(spec)
        has_news = asyncio.Event()
        for line in lines:
            loop.add_reader(line.fileno(), has_news.set)
        await has_news.wait()
        for line in lines:
            loop.remove_reader(line.fileno())
        return lane_main

    with lane_requests, to_supervisor:
        lane_main = loop.run_until_complete(connect_and_wait())
        lifeline = None if has_ended(to_supervisor) else accepted(lane_requests)
    if lifeline:
        LaneHost(spec, lane_main, lifeline, loop).run()
