"""Requests to the actor that keeps the root agent's background jobs from one run to the next."""

from msgspec import Struct

from lumi_actors.messages.host import Output
from lumi_actors.messages.request import Request, T


class BackgroundJob(Struct, frozen=True):
    number: int
    command: str
    is_running: bool


class ToBackground(Request[T], frozen=True):
    to = "background"
    wakes = True


class StartBackgroundJob(ToBackground[int], frozen=True, kw_only=True):
    command: str
    timeout: float
    page: int
    is_confined: bool
    scanned_at: int | None  # the workspace's last scan, if the job's writes are to be watched


class PollBackgroundJob(ToBackground[Output], frozen=True):
    job: int
    wait: float
    stop: bool


class StopBackgroundJob(ToBackground[None], frozen=True):
    """For the person. What the job has printed stays there for the model to read."""

    job: int


class ListBackgroundJobs(ToBackground[list[BackgroundJob]], frozen=True):
    pass
