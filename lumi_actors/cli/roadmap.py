"""`roadmap`: the reports on ROADMAP.md, with no model."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.config import settings
from lumi_actors.engine import stored
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.roadmap import NAME
from lumi_actors.messages.roadmap_requests import Source
from lumi_actors.roadmap.actions import REPORTS, action_of
from lumi_actors.roadmap.document import load, locate


@click.command()
@click.argument("action", default="status")
@click.argument("item", required=False)
@folder_option
@json_option
def roadmap(action: str, item: str | None, folder: Path, as_json: bool) -> int:
    """Report on ROADMAP.md. The status is 1 if it is invalid.

    ACTION is status (the default; with ITEM, that item in full), validate, evidence (what has
    happened since its checkpoint) or template (a draft from the README, manifests and Git).
    """
    from lumi_actors.roadmap.reports import report  # other commands never need these
    from lumi_actors.roadmap.survey import Survey

    action = action_of(action, REPORTS)
    places = stored.places_of(folder)
    encoding = settings.load(places).encoding
    path = locate(folder)
    if not path:
        raise Failed(f"{NAME} is ignored, or is no file of the workspace, so LUMI does not use it.")
    try:
        data = load(folder / path) if (folder / path).exists() else None
    except OSError as error:
        raise Failed(f"{path}: {error.strerror}") from None
    # A shell has already emptied the file that a template is redirected to.
    survey = Survey(folder, Source(path, None if action == "template" else data, encoding))
    text = report(survey, action, [item] if item else [])
    if not as_json:
        write_line(text)
    elif action == "template":
        write_json({"template": f"{text}\n"})
    else:
        write_json(
            survey.summary() | ({"evidence": survey.evidence} if action == "evidence" else {})
        )
    if survey.format == "missing" and action != "template" and not as_json:
        write_line(f"To start one: lumi-swarm roadmap template > {path}")
    return int(survey.has("error"))
