"""`roadmap`: the reports on ROADMAP.md, with no model."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.project.roadmap import roadmap_report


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
    report = roadmap_report(stored.places_of(folder), action, item)
    if as_json:
        write_json(report.fields)
    else:
        write_line(report.text)
        if report.is_missing and report.action != "template":
            write_line(f"To start one: lumi-swarm roadmap template > {report.path}")
    return 1 if report.is_invalid else 0
