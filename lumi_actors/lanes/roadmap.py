"""What a lane is told of the roadmap without asking."""

from lumi_actors.lanes.desk import Desk


async def steer(desk: Desk) -> None:
    """Before each request."""
