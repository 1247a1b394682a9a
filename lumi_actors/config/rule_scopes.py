"""When a rule applies, by the front matter of the agent that it was written for. No I/O here."""

import re
from pathlib import Path
from typing import NamedTuple

from lumi_actors.config.front_matter import MarkdownPage
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import plain

_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")  # a comma in braces does not end one
_EVERYTHING = {"**", "**/*"}


class RuleScope(NamedTuple):
    paths: tuple[str, ...] | None = None  # as in `Rule`
    occasion: str = ""  # on which the model should read it, if it is not sent by itself


_ALWAYS = RuleScope()
_NEVER = RuleScope(paths=())


def scope_of(file: Path, page: MarkdownPage) -> RuleScope:
    """`BadUsage` names the line."""
    if not page.header:
        return _ALWAYS
    place = file.as_posix()
    fields = page.loose_fields()
    if "/.claude/rules/" in place or (file.suffix == ".mdc" and "paths" in fields):
        return _for_globs(fields.get("paths", "")) or _ALWAYS
    if file.suffix == ".mdc":
        return _cursors(fields)
    if "/.windsurf/rules/" in place:
        return _windsurfs(fields)
    if file.name.endswith(".instructions.md"):
        return _for_globs(fields.get("applyto", "")) or _on_request(fields)
    return _ours(page)


def _ours(page: MarkdownPage) -> RuleScope:
    paths = page.fields().get("paths")
    if paths is None:
        return _ALWAYS
    if not (isinstance(paths, list) and all(isinstance(glob, str) for glob in paths)):
        raise BadUsage(f'line {page.line_of("paths")}: paths must be like ["src/**"]')
    return RuleScope(tuple(plain(glob).strip() for glob in paths))


def _cursors(fields: dict[str, str]) -> RuleScope:
    if fields.get("alwaysapply", "").lower() == "true":
        return _ALWAYS
    return _for_globs(fields.get("globs", "")) or _on_request(fields)


def _windsurfs(fields: dict[str, str]) -> RuleScope:
    match fields.get("trigger"):
        case "glob":
            return _for_globs(fields.get("globs", "")) or _NEVER
        case "model_decision":
            return _on_request(fields)
        case "manual":
            return _NEVER
    return _ALWAYS


def _on_request(fields: dict[str, str]) -> RuleScope:
    description = fields.get("description")
    return RuleScope(occasion=plain(description)) if description else _NEVER


def _for_globs(value: str) -> RuleScope | None:
    """From a list in any of its spellings. One with no slash matches in every folder."""
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    items = (item.strip().removeprefix("- ") for item in _GLOB.findall(value.replace("\n", ",")))
    globs = [plain(glob) for glob in (item.strip("\"' ") for item in items) if glob]
    globs = [glob if "/" in glob or glob in _EVERYTHING else f"**/{glob}" for glob in globs]
    if not globs:
        return None
    return _ALWAYS if _EVERYTHING.intersection(globs) else RuleScope(tuple(globs))
