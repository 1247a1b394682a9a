"""The code graph, as the model's tools show it."""

from collections.abc import Sequence

from lumi_actors.config import settings
from lumi_actors.knowledge.graph.code_graph import CodeGraph
from lumi_actors.knowledge.graph.rows import AnswerRow
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.places import Places
from lumi_actors.messages.structure import PlannedLane


def structure_view(
    places: Places, view: str, paths: Sequence[str], *, query: str, symbol: str, limit: int
) -> list[AnswerRow]:
    """The limit counts tokens for a map, and rows otherwise.

    For a forecast, each path is one lane's paths, with commas between.
    """
    code_graph = CodeGraph(places, settings.load(places).architecture)
    path = "".join(paths)
    try:
        if view == "map":
            return code_graph.map(query, path, symbol, limit)
        if view == "forecast":
            lanes = [PlannedLane(list(filter(str.strip, each.split(","))), each) for each in paths]
            return code_graph.forecast(lanes, limit)
        return code_graph.inspect(view, path, limit)
    except Refused as cause:
        raise Failed(str(cause)) from None
