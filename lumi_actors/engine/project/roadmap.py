"""The reports on ROADMAP.md, which need no model."""

from collections.abc import Mapping
from typing import NamedTuple

from lumi_actors.config import settings
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.places import Places
from lumi_actors.messages.roadmap import NAME
from lumi_actors.messages.roadmap_requests import RoadmapSource
from lumi_actors.roadmap.actions import REPORTS, action_of
from lumi_actors.roadmap.document import load, locate
from lumi_actors.roadmap.reports import report
from lumi_actors.roadmap.survey import RoadmapSurvey


class RoadmapReport(NamedTuple):
    action: str  # in its usual spelling
    path: str
    text: str
    fields: Mapping[str, object]  # the same, for a program
    is_missing: bool
    is_invalid: bool


def roadmap_report(places: Places, action: str, item: str | None) -> RoadmapReport:
    action = action_of(action, REPORTS)
    folder = places.workspace
    encoding = settings.load(places).encoding
    path = locate(folder)
    if not path:
        raise Failed(f"{NAME} is ignored, or is no file of the workspace, so LUMI does not use it.")
    try:
        data = load(folder / path) if (folder / path).exists() else None
    except OSError as error:
        raise Failed(f"{path}: {error.strerror}") from None
    # A shell has already emptied the file that a template is redirected to.
    survey = RoadmapSurvey(
        folder, RoadmapSource(path, None if action == "template" else data, encoding)
    )
    text = report(survey, action, [item] if item else [])
    fields: dict[str, object]
    if action == "template":
        fields = {"template": f"{text}\n"}
    elif action == "evidence":
        fields = {**survey.summary(), "evidence": survey.evidence}
    else:
        fields = survey.summary()
    return RoadmapReport(
        action=action,
        path=path,
        text=text,
        fields=fields,
        is_missing=survey.format == "missing",
        is_invalid=survey.has("error"),
    )
