"""`demo`: a look at LUMI that needs no key."""

import click

from lumi_actors.cli.other_frontends import OtherFrontends


@click.command()
@click.pass_obj
def demo(frontends: OtherFrontends) -> int:
    """Watch four lanes change a sample project. It needs no key, and touches none of your files."""
    return frontends.show_demo()
