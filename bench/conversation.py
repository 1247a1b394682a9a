"""How long a later message of a conversation takes to reach the model, beside a launch."""

import asyncio
import os
import statistics
import time

import lumi_actors as lumi

from distant_model import distant
from rig import Rig, rigged

MESSAGES = 9
LAUNCHES = 7
ROUND_TRIP_SECONDS = 0.05


def launch_seconds(rig: Rig) -> float:
    launches = [rig.agent([]) for _ in range(LAUNCHES)]
    return statistics.median(run.requests[0][0].received - run.began for run in launches)


async def later_messages(rig: Rig) -> tuple[float, float]:
    """Seconds from sending to the request, and from the reply to the result."""
    name = rig.cast([])
    reaching = []
    ending = []
    async with lumi.Session(rig.root, base_url=rig.model.url, model=name) as session:
        await session.send("Begin.")
        for _ in range(MESSAGES):
            sent = time.monotonic()
            await session.send("Go on.")
            request = rig.model.requests[name][-1]
            reaching.append(request.received - sent)
            ending.append(time.monotonic() - request.answered)
    return statistics.median(reaching), statistics.median(ending)


def over_a_network() -> None:
    """TCP and TLS take a round trip each, and the request half of one."""
    with rigged(100) as rig:
        authority = rig.root.with_name("authority.pem")
        rig.environment["SSL_CERT_FILE"] = str(authority)
        with distant(rig.model, authority) as relay:
            os.environ.update(rig.environment)
            for round_trip in (0, ROUND_TRIP_SECONDS):
                relay.delay = round_trip / 2
                launch = launch_seconds(rig)
                reaching, _ = asyncio.run(later_messages(rig))
                print(f"Over TLS, with a round trip of {round_trip * 1000:.0f} ms")
                print(f"  launch to the first request: {launch * 1000:.0f} ms")
                print(f"  a later message to its request: {reaching * 1000:.0f} ms")


def main() -> None:
    for files in (100, 10_000):
        with rigged(files) as rig:
            os.environ.update(rig.environment)
            launch = launch_seconds(rig)
            reaching, ending = asyncio.run(later_messages(rig))
        print(f"{files:,} files")
        print(f"  launch to the first request: {launch * 1000:.0f} ms")
        print(
            f"  a later message to its request: {reaching * 1000:.0f} ms ({reaching / launch:.2f})"
        )
        print(f"  the last reply to the result: {ending * 1000:.0f} ms")
    over_a_network()


if __name__ == "__main__":
    main()
