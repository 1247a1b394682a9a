"""Rules, workflows and skills: the files in which people tell the model how to work."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.config.front_matter import MarkdownPage
from lumi_actors.config.locations import (
    MAX_FILES,
    files_in,
    first,
    named,
    projects,
    users,
)
from lumi_actors.config.pages import Pages
from lumi_actors.config.rules import RuleFinder, rules_folder
from lumi_actors.messages.customization import Rule, Skill
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import Options
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line, plain

_SKILL_FOLDERS = (".dietcode/skills", ".claude/skills", ".agents/skills")


class Guides:
    def __init__(self, places: Places, options: Options) -> None:
        self._workspace = places.workspace
        self._pages = Pages(places, options)
        self.notices = self._pages.notices

    def rules(self) -> Iterator[Rule]:
        return RuleFinder(self._workspace, self._pages).rules()

    def rules_folder(self) -> str:
        return rules_folder(self._workspace)

    def workflows(self) -> dict[str, str]:
        """Of two with one name, the later wins."""
        ours, clines = projects(self._workspace, "workflows")
        own = files_in(self._workspace / ".dietcodeworkflows") + files_in(ours)
        files = first(files_in, users("Workflows"))
        files += files_in(self._workspace / ".claude/commands")
        files += own or files_in(clines)
        return {plain(file.name): str(file) for file in files if self._pages.may_read(file)}

    def skills(self) -> dict[str, Skill]:
        root = self._workspace
        home = Path.home()
        ours, clines = projects(root, "skills")
        own = os.environ.get("DIETCODE_DIR") or os.environ.get("CLINE_DIR") or home / ".dietcode"
        folders = [home / ".cline/skills", clines, root / ".cline/skills", ours]
        folders += [*(root / name for name in _SKILL_FOLDERS), Path(own, "skills")]
        found = {}
        for folder in filter(os.path.isdir, [*folders, home / ".agents/skills"]):
            for name in sorted(os.listdir(folder))[:MAX_FILES]:
                for skill in filter(None, map(self._skill, named(folder / name, "SKILL.md"))):
                    found[name] = skill
        return found

    def _skill(self, file: Path) -> Skill | None:
        """It goes by its folder's name, whatever its front matter says."""
        page = self._pages.read(file)
        if not page:
            return None
        description = _description(page)
        if not description.strip():
            fault = f"line {page.header_line}: it needs a description, so the skill is skipped"
            self._pages.note(file, fault)
            return None
        return Skill(plain(one_line(description, 1024)), str(file.parent))


def _description(page: MarkdownPage) -> str:
    """People write colons and brackets in it, which mean something else to YAML."""
    with contextlib.suppress(BadUsage):
        description = page.fields().get("description")
        if isinstance(description, str):
            return description
    return page.loose_fields().get("description", "")
