"""`mcp`: adding, listing and testing servers."""

import click


@click.group()
def mcp() -> None:
    """Add, list and test MCP servers."""
