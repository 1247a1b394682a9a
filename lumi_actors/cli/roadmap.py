"""`roadmap`."""

import click


@click.command()
def roadmap() -> None:
    """Show the roadmap."""
