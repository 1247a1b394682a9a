"""The supervisor of one run. It starts the actors, forks lanes, and leaves nothing running.

It is also the fork server of lanes: it has done their imports, has one thread, and holds no ZeroMQ
context and no database connection. If an actor dies, all are ended and started again, and the task
goes on from its journal as it would after any crash.
"""

import contextlib
import pkgutil
import shutil
import socket
import time
from collections.abc import Sequence
from functools import partial

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor import Actor
from lumi_actors.runtime.actor_specs import ActorSpecs, LaneCode, LaneMain
from lumi_actors.runtime.children import Children, ToldToStop, importing
from lumi_actors.runtime.first_lane_process import host_first_lanes
from lumi_actors.runtime.lane_host import LaneHost
from lumi_actors.runtime.lane_processes import fork_server_of
from lumi_actors.runtime.process import live, new_loop
from lumi_actors.runtime.process_tree import ProcessMark
from lumi_actors.runtime.sockets import accepted, listening
from lumi_actors.runtime.standbys import Standbys

MAX_RESTARTS = 5
RESTART_WINDOW = 30.0  # seconds


class RunSupervisor:
    def __init__(
        self, spec: RunSpec, actors: ActorSpecs, lifelines: Sequence[socket.socket]
    ) -> None:
        """The run ends when any of its `lifelines` does."""
        self._spec = spec
        self._actors = actors
        self._children = Children(ProcessMark("LUMI_RUN", spec.run))
        self._lifelines = [self._children.keep_private(line) for line in lifelines]

    def run(self) -> None:
        shutil.rmtree(self._spec.scratch, ignore_errors=True)
        self._spec.scratch.mkdir()
        starts: list[float] = []
        with contextlib.suppress(ToldToStop):
            while len(starts) <= MAX_RESTARTS:
                now = time.monotonic()
                starts = [start for start in starts if now - start < RESTART_WINDOW]
                starts.append(now)
                try:
                    self._serve_until_an_actor_dies()
                finally:
                    self._children.end_all()
        shutil.rmtree(self._spec.scratch, ignore_errors=True)

    def _serve_until_an_actor_dies(self) -> None:
        children = self._children
        lane_requests = children.keep_private(listening(fork_server_of(self._spec.sockets)))
        standbys = Standbys(children, self._actors.standbys_of_run, self._spec)
        with lane_requests, contextlib.closing(standbys):
            ahead = self._fork_ahead(lane_requests) if self._spec.first_speaker else None
            actors = [children.start(partial(self._be_actor, name)) for name in self._actors.actors]
            lane_main = self._load_lane().main
            while True:
                watched = [*self._lifelines, *actors, ahead or lane_requests, *standbys.lines]
                ready = children.wait_for(watched)
                if any(line in ready for line in self._lifelines):
                    raise ToldToStop
                if any(line in ready for line in actors):
                    return
                if ahead and ahead in ready:
                    ahead.close()
                    ahead = None
                if lane_requests in ready:
                    self._fork_for_lanes(lane_requests, lane_main)
                standbys.serve(ready)

    def _load_lane(self) -> LaneCode:
        with importing():
            return self._actors.load_lane(self._spec.url_schemes, self._spec.has_outside_agents)

    def _fork_ahead(self, lane_requests: socket.socket) -> socket.socket:
        """The line ends once that process has taken the first request, or has died."""
        connect = self._load_lane().connect
        with lane_requests.dup() as shared:
            return self._children.start(partial(host_first_lanes, self._spec, connect, shared))

    def _be_actor(self, name: str, lifeline: socket.socket) -> None:
        with importing():
            actor: type[Actor] = pkgutil.resolve_name(name)
        live(lambda: actor(self._spec).run(), lifeline)

    def _fork_for_lanes(self, lane_requests: socket.socket, lane_main: LaneMain) -> None:
        def host_lanes(lifeline: socket.socket) -> None:
            LaneHost(self._spec, lane_main, lifeline, new_loop()).run()

        to_coordinator = accepted(lane_requests)
        if to_coordinator is not None:
            self._children.start_on(to_coordinator, host_lanes)
