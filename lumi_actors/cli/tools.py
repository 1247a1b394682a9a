"""`tools`: the reference of the model's tools, made from their declarations."""

from collections.abc import Iterator

import click

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import json_option
from lumi_actors.lanes.tools.catalog import TOOLS, schemas
from lumi_actors.lanes.tools.families import FAMILIES
from lumi_actors.lanes.tools.upstream import REMARKS, SUCCESSORS
from lumi_actors.messages.conversation import ToolSchema

_OPENING = """\
# Tool reference

`lumi-swarm tools` prints this page. The descriptions are those that the model reads, and `*`
marks a required argument. The effect decides who is offered a tool, and what needs
[approval](commands.md#approval). The MCP and skill tools are offered only if you have a server or
a skill. [Tools](tools.md) has the rules and limits."""


@click.command()
@json_option
def tools(as_json: bool) -> None:
    """List the model's tools, and the names that they have in LUMI for TypeScript."""
    if not as_json:
        write_line("\n".join(_page()))
        return
    for name, schema in sorted(each for f in ("", *FAMILIES) for each in schemas(f).items()):
        facts = {"family": TOOLS[name].belongs_to or "core", "effect": TOOLS[name].effect}
        formerly = [old for old, new in SUCCESSORS.items() if new == name]
        write_json({"name": name, **facts, "formerly": formerly, "schema": schema.parameters})


def _page() -> Iterator[str]:
    yield _OPENING
    for family in ("", *FAMILIES):
        yield f"\n## {f'After `load_tools` with `{family}`' if family else 'From the start'}\n"
        yield "| Tool | Effect | Arguments | Description |\n|---|---|---|---|"
        yield from (_row(*each) for each in sorted(schemas(family).items()))
    yield "\n## From LUMI for TypeScript\n"
    yield "A tool that is not in this table has kept its name.\n"
    yield "| There | Here | |\n|---|---|---|"
    for old, new in sorted(SUCCESSORS.items()):
        yield f"| `{old}` | `{new}` | {REMARKS.get(old, '')} |"


def _row(name: str, schema: ToolSchema) -> str:
    required = schema.parameters.get("required", ())
    fields = (
        f"`{each}*`" if each in required else f"`{each}`"
        for each in schema.parameters["properties"]
    )
    said = " ".join(schema.description.split()).translate({ord(c): f"\\{c}" for c in "|*<["})
    return f"| `{name}` | {TOOLS[name].effect} | {', '.join(fields)} | {said} |"
