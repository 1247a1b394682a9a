"""The knowledge actor. Each part has its own thread, so an index never holds up a brief."""

from lumi_actors.knowledge.graph.requests import GraphRequests
from lumi_actors.knowledge.memory.requests import MemoryRequests
from lumi_actors.roadmap.requests import RoadmapRequests


class Knowledge(MemoryRequests, GraphRequests, RoadmapRequests):
    name = "knowledge"
