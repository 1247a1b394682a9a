"""`structure`: the code graph, as the model's tools show it."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.config import settings
from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage, Failed, Refused
from lumi_actors.messages.structure import MAP_TOKENS, ROWS, VIEWS, PlannedLane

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
    from lumi_actors.knowledge.graph.code_graph import CodeGraph  # no other command needs it

    if len(paths) > 1 and view != "forecast":
        raise BadUsage(f"`structure {view}` takes one path; put a pattern in quotes")
    if (query or symbol) and view != "map":
        raise BadUsage("only `structure map` takes --query and --symbol")
    places = stored.places_of(folder)
    path = "".join(paths)
    code_graph = CodeGraph(places, settings.load(places).architecture)
    most = limit or (10**9 if as_json and view != "mermaid" else ROWS)
    try:
        if view == "map":
            rows = code_graph.map(query, path, symbol, limit or MAP_TOKENS)
        elif view == "forecast":
            lanes = [PlannedLane(list(filter(str.strip, each.split(","))), each) for each in paths]
            rows = code_graph.forecast(lanes, most)
        else:
            rows = code_graph.inspect(view, path, most)
    except Refused as cause:
        raise Failed(str(cause)) from None
    for row in rows:
        if as_json:
            write_json(row.facts)
        else:
            write_line(row.text)
    return int(view == "violations" and any(row.facts["type"] == "violation" for row in rows))
