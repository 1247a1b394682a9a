"""The text of a workflow or a skill, which is read only when it is used."""

import os
from pathlib import Path

from lumi_actors.config.front_matter import read_page
from lumi_actors.config.locations import files_in, named
from lumi_actors.config.pages import Pages
from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.host import ReadGuide
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import one_line, plain, some
from lumi_actors.substrate.fs.ignore import IgnoreRules


def read_guide(spec: RunSpec, request: ReadGuide) -> str:
    if request.kind == "workflow":
        return _text(spec, Path(spec.custom.workflows[request.name]))
    folder = Path(spec.custom.skills[request.name].folder)
    root = spec.places.workspace
    rules = IgnoreRules(root)
    pages = Pages(spec.places, spec.options)
    inside = {
        plain(str(file.relative_to(folder))): file
        for file in filter(pages.may_read, files_in(folder))
        if not (file.is_relative_to(root) and rules.hide(str(file.relative_to(root))))
    }
    if request.file:
        file = inside.get(os.path.normpath(request.file).removeprefix(f"{folder}/"))
        if not file:
            raise Refused(f"The skill has no file {one_line(request.file)}; it has {some(inside)}.")
        return _text(spec, file)
    main = next(iter(named(folder, "SKILL.md")), folder / "SKILL.md")
    others = [name for name, file in inside.items() if file != main]
    text = _text(spec, main)
    if others:
        listed = some(others, 50)
        text += f"\n\n[The skill is in {folder}. use_skill reads its other files: {listed}.]"
    return text


def _text(spec: RunSpec, file: Path) -> str:
    pages = Pages(spec.places, spec.options)
    if not pages.may_read(file):
        raise Refused(pages.notices[0])
    try:
        return read_page(file, spec.options.encoding).text
    except BadUsage as error:
        raise Refused(f"{file}: {error}.") from None
