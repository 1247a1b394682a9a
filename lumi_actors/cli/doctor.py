"""`doctor`: what protection this machine gives, and how to get more."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.setup.doctor import examine


@click.command()
@folder_option
@json_option
def doctor(folder: Path, as_json: bool) -> int:
    """Say what protection this machine gives, and how to get more.

    The status is 1 if LUMI cannot work here as things are.
    """
    findings = examine(stored.places_of(folder))
    for finding in findings:
        if as_json:
            write_json(finding._asdict())
        else:
            write_line(f"{finding.status:8}{finding.check:10}{finding.detail}")
            if finding.advice:
                write_line(f"{'':18}{finding.advice}")
    return 1 if any(finding.status == "broken" for finding in findings) else 0
