"""`knowledge`."""

import click


@click.command()
def knowledge() -> None:
    """Show what is known."""
