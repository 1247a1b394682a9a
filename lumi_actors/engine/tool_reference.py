"""The model's tools, from their declarations."""

from typing import NamedTuple

from lumi_actors.lanes.tools.catalog import TOOLS, schemas
from lumi_actors.lanes.tools.families import FAMILIES
from lumi_actors.lanes.tools.upstream import REMARKS, SUCCESSORS
from lumi_actors.messages.conversation import ToolSchema


class ToolFacts(NamedTuple):
    name: str
    family: str
    effect: str
    formerly: list[str]  # its names in LUMI for TypeScript
    schema: ToolSchema


class Renaming(NamedTuple):
    old: str
    new: str
    remark: str


def tools_by_family() -> dict[str, list[ToolFacts]]:
    """The first family is "": the tools that the model has from the start."""
    return {
        family: [_facts(name, schema) for name, schema in sorted(schemas(family).items())]
        for family in ("", *FAMILIES)
    }


def renamings() -> list[Renaming]:
    """The tools of LUMI for TypeScript that have another name here."""
    return [Renaming(old, new, REMARKS.get(old, "")) for old, new in sorted(SUCCESSORS.items())]


def _facts(name: str, schema: ToolSchema) -> ToolFacts:
    return ToolFacts(
        name=name,
        family=TOOLS[name].belongs_to or "core",
        effect=TOOLS[name].effect,
        formerly=[old for old, new in SUCCESSORS.items() if new == name],
        schema=schema,
    )
