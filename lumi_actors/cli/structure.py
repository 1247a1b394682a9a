"""`structure`: the code graph, as the model's tools show it."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.project.structure import structure_view
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.structure import MAP_TOKENS, ROWS, VIEWS

_ALL_ROWS = 10**9
_VIEWS = click.Choice([*VIEWS, "map", "forecast"], case_sensitive=False)


@click.command()
@click.argument("view", type=_VIEWS, default="summary", metavar="[VIEW]")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--query", default="", metavar="WORDS", help="For map: what to rank files by.")
@click.option("--symbol", default="", metavar="NAME", help="For map: a definition to find.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"The most rows (default {ROWS}; all with --json), or tokens of a map ({MAP_TOKENS}).",
)
@folder_option
@json_option
def structure(
    view: str,
    paths: tuple[str, ...],
    query: str,
    symbol: str,
    limit: int | None,
    folder: Path,
    as_json: bool,
) -> int:
    """Show the code graph. PATH is a file, folder, pattern or layer.

    \b
    summary      The top few of the next five (the default)
    violations   Imports that break the architecture rules; status 1 if there are any
    cycles       Files that import each other as they load
    hubs         The most imported files
    split        Oversized files and definitions; of one file, its definitions by size
    unreachable  Files that no entry point or test leads to
    importers    Who imports PATH, and all that a change to it can reach
    mermaid      A diagram
    map          Files ranked by --query or --symbol
    forecast     Which lanes would collide; each PATH is a lane's paths, with commas between
    """
    if len(paths) > 1 and view != "forecast":
        raise BadUsage(f"`structure {view}` takes one path; put a pattern in quotes")
    if (query or symbol) and view != "map":
        raise BadUsage("only `structure map` takes --query and --symbol")
    places = stored.places_of(folder)
    limit = limit or _default_limit(view, as_json)
    rows = structure_view(places, view, paths, query=query, symbol=symbol, limit=limit)
    for row in rows:
        if as_json:
            write_json(row.facts)
        else:
            write_line(row.text)
    is_broken = view == "violations" and any(row.facts["type"] == "violation" for row in rows)
    return 1 if is_broken else 0


def _default_limit(view: str, as_json: bool) -> int:
    if view == "map":
        return MAP_TOKENS
    return _ALL_ROWS if as_json and view != "mermaid" else ROWS
