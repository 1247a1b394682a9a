"""Rules, workflows and skills: the files in which people tell the model how to work."""

import os
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.host_bridge.custom.front_matter import Page, read_page
from lumi_actors.host_bridge.custom.locations import (
    MAX_FILES,
    RULE_FOLDERS,
    files_in,
    first,
    label,
    projects,
    users,
)
from lumi_actors.messages.customization import Rule, Skill
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import Options
from lumi_actors.messages.session import Places
from lumi_actors.messages.text import one_line, plain
from lumi_actors.substrate.ignore import IgnoreRules
from lumi_actors.substrate.survey import files_named

AGENTS = "AGENTS.md"
NESTED_CHARACTERS = 20_000  # past this, a folder's AGENTS.md waits until the folder is touched
_NOT_RULES = ("workflows", "hooks", "skills")
_SKILL_FOLDERS = (".dietcode/skills", ".claude/skills", ".agents/skills")


class Guides:
    def __init__(self, places: Places, options: Options) -> None:
        self._workspace, self._data, self._options = places.workspace, places.home, options
        self.notices: list[str] = []

    def rules(self) -> Iterator[Rule]:
        root = self._workspace
        files = first(files_in, users("Rules"))
        files += files_in(root / self.rules_folder(), _NOT_RULES)
        files += files_in(root / ".cursorrules")
        files += [file for file in files_in(root / ".cursor/rules") if file.suffix == ".mdc"]
        files += files_in(root / ".windsurfrules") + named(root, AGENTS)
        # One is often a link to another.
        distinct = {os.path.realpath(file): file for file in reversed(files)}
        yield from filter(None, map(self._rule, filter(set(distinct.values()).__contains__, files)))
        if named(root, AGENTS):
            yield from self._nested()

    def rules_folder(self) -> str:
        used = (name for name in RULE_FOLDERS if files_in(self._workspace / name, _NOT_RULES))
        return next(used, RULE_FOLDERS[0])

    def workflows(self) -> dict[str, str]:
        ours, clines = projects(self._workspace, "workflows")
        own = files_in(self._workspace / ".dietcodeworkflows") + files_in(ours)
        files = first(files_in, users("Workflows")) + (own or files_in(clines))
        return {plain(file.name): str(file) for file in files if self.may_read(file)}

    def skills(self) -> dict[str, Skill]:
        root, home = self._workspace, Path.home()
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

    def _nested(self) -> Iterator[Rule]:
        hidden, room = IgnoreRules(self._workspace), NESTED_CHARACTERS
        paths = [path for path in files_named(self._workspace, AGENTS) if "/" in path]
        for path in sorted(paths, key=lambda path: (path.count("/"), path))[:MAX_FILES]:
            if not hidden.hide(path) and (rule := self._rule(self._workspace / path)):
                folder = plain(os.path.dirname(path))
                text = f"(For the files under {folder}/ only.)\n{rule.text}"
                literal = "".join(c if c.isalnum() or c == "/" else f"\\{c}" for c in folder)
                is_held_back = (room := room - len(text)) < 0 and rule.paths is None
                yield Rule(rule.name, text, (f"{literal}/**",) if is_held_back else rule.paths)

    def _rule(self, file: Path) -> Rule | None:
        if not ((page := self._page(file)) and page.text):
            return None
        name = plain(label(file, self._workspace))
        try:
            # Cursor's own headers are often not YAML, and have nothing for us.
            is_ours = page.header and (file.suffix != ".mdc" or "paths" in page.header.lower())
            paths = page.fields().get("paths") if is_ours else None
            if paths is None:
                return Rule(name, page.text)
            if not (isinstance(paths, list) and all(isinstance(glob, str) for glob in paths)):
                raise BadUsage(f'line {page.line_of("paths")}: paths must be like ["src/**"]')
        except BadUsage as error:
            self._say(file, f"{error}, so the rule always applies")
            return Rule(name, page.text)
        return Rule(name, page.text, tuple(plain(glob).strip() for glob in paths))

    def _skill(self, file: Path) -> Skill | None:
        if not (page := self._page(file)):
            return None
        try:
            fields = page.fields()
            name, description = fields.get("name"), fields.get("description")
            if not (isinstance(name, str) and name.strip().lower() == file.parent.name.lower()):
                raise BadUsage(f"line {page.header_line}: its name must be that of its folder")
            if not (isinstance(description, str) and description.strip()):
                raise BadUsage(f"line {page.header_line}: it needs a description")
        except BadUsage as error:
            self._say(file, f"{error}, so the skill is skipped")
            return None
        return Skill(plain(one_line(description, 1024)), str(file.parent))

    def _page(self, file: Path) -> Page | None:
        try:
            page = read_page(file, self._options.encoding) if self.may_read(file) else None
        except BadUsage as error:
            self._say(file, f"{error}, so it is skipped")
            return None
        if page and page.fault:
            self._say(file, page.fault)
        return page

    def may_read(self, file: Path) -> bool:
        """A cloned repository must not link a private file into the prompt."""
        root, real = self._workspace, Path(os.path.realpath(file))
        if plain(str(file)) != str(file):
            self._say(file, "its name is not UTF-8, so it is skipped")
        elif real == file or not file.is_relative_to(root):
            return True
        elif real.is_relative_to(self._data):
            self._say(file, "it links into LUMI's own data, so it is skipped")
        elif not real.is_relative_to(root):
            if "outside" in self._options.approve:
                return True
            self._say(file, "it links outside the workspace, which needs --approve outside")
        elif IgnoreRules(root).hide(str(real.relative_to(root))):
            self._say(file, "it links to an ignored file, so it is skipped")
        else:
            return True
        return False

    def _say(self, file: Path, fault: str) -> None:
        sign = "," if fault.startswith("line ") else ":"
        self.notices.append(plain(f"{label(file, self._workspace)}{sign} {fault}."))


def named(folder: Path, name: str) -> list[Path]:
    """The file, in any of the ways in which people write such a name."""
    spellings = (name, name.lower(), name.capitalize(), name.upper())
    return [folder / each for each in spellings if os.path.isfile(folder / each)][:1]
