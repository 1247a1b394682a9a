"""`structure`."""

import click


@click.command()
def structure() -> None:
    """Show the code graph."""
