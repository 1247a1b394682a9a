"""The requests that this part of the knowledge actor serves."""

from lumi_actors.runtime.standby import Standby


class RoadmapRequests(Standby):
    pass
