"""How long a later message of a conversation takes to reach the model, beside a launch."""

import asyncio
import os
import statistics
import time

import lumi_actors as lumi

from rig import Rig, rigged

MESSAGES = 9
LAUNCHES = 7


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


def main() -> None:
    for files in (100, 10_000):
        with rigged(files) as rig:
            os.environ.update(rig.environment)
            launches = [rig.agent([]) for _ in range(LAUNCHES)]
            launch = statistics.median(run.requests[0][0].received - run.began for run in launches)
            reaching, ending = asyncio.run(later_messages(rig))
        print(f"{files:,} files")
        print(f"  launch to the first request: {launch * 1000:.0f} ms")
        print(
            f"  a later message to its request: {reaching * 1000:.0f} ms ({reaching / launch:.2f})"
        )
        print(f"  the last reply to the result: {ending * 1000:.0f} ms")


if __name__ == "__main__":
    main()
