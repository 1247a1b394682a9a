"""What the fork server does once, so that no lane has to."""

import contextlib
import importlib
import sys
from collections.abc import Iterable
from functools import partial

from lumi_actors.lanes.agent import run_lane
from lumi_actors.lanes.tools.catalog import schemas
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.providers.catalog import endpoint
from lumi_actors.providers.wires import url_of
from lumi_actors.runtime.actor_specs import LaneCode, LaneMain
from lumi_actors.runtime.early_connection import EarlyConnection
from lumi_actors.runtime.http_clients import certificates


def warmed(schemes: Iterable[str], has_outside_agents: bool) -> LaneCode:
    """Returns what a lane runs. `schemes` are those of the URLs that it will ask."""
    for module in ("httpcore._sync.http2", "httpcore._async.http2"):
        # Nothing here speaks HTTP/2, but httpcore loads it wherever h2 is installed.
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    for module in ("httpcore", "anyio._backends._asyncio"):  # httpx leaves these until first use
        importlib.import_module(module)
    for scheme in schemes:
        with contextlib.suppress(BadUsage):  # the lane meets it again, and reports it
            certificates(scheme)
    schemas("")
    if has_outside_agents:
        importlib.import_module("lumi_actors.lanes.outside.driver")
    return LaneCode(run_lane, _connect)


def _connect(spec: RunSpec) -> LaneMain:
    assert spec.first_speaker
    try:
        url = url_of(endpoint(spec.options, spec.first_speaker, spec.places.home))
        early = EarlyConnection(url, spec.options.stall_timeout)
    except Exception:  # the lane meets it again, and reports it
        return run_lane
    return partial(run_lane, transport_for=early.transport_for)
