"""Finds the rules that hold in a workspace: the user's, the project's, and other agents'."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.config.locations import (
    MAX_FILES,
    RULE_FOLDERS,
    files_in,
    first,
    named,
    rule_holders,
    users,
)
from lumi_actors.config.pages import Pages
from lumi_actors.config.rule_scopes import RuleScope, scope_of
from lumi_actors.messages.customization import Rule
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.markup import prose
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import files_named

NESTED_CHARACTERS = 20_000  # past this, a folder's AGENTS.md waits until the folder is touched
MAX_IMPORTS = 50  # for one rule, with those of its imports
_NOT_RULES = ("workflows", "hooks", "skills")
_IN_ANY_FOLDER = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
# Each a file or a folder, with how the names of its rules end.
_OTHER_AGENTS = {
    ".cursorrules": "",
    ".cursor/rules": ".mdc",
    ".windsurfrules": "",
    ".windsurf/rules": ".md",
    ".github/copilot-instructions.md": "",
    ".github/instructions": ".instructions.md",
    ".claude/rules": ".md",
    ".claude/CLAUDE.md": "",
    "CLAUDE.local.md": "",
}
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_IMPORT = re.compile(r"(?<![^\s(])@([^\s)]*[^\s).,;:!?])")


def rules_folder(holder: Path) -> str:
    used = (name for name in RULE_FOLDERS if files_in(holder / name, _NOT_RULES))
    return next(used, RULE_FOLDERS[0])


class RuleFinder:
    def __init__(self, workspace: Path, pages: Pages) -> None:
        self._workspace = workspace
        self._pages = pages
        self._holders = rule_holders(workspace)
        # Each with the folder that its globs start from.
        self._files = dict.fromkeys(first(files_in, users("Rules")), workspace)
        for holder in self._holders:
            self._files |= dict.fromkeys(_rule_files(holder), holder)
        self._real_files = set(map(os.path.realpath, self._files))

    def rules(self) -> Iterator[Rule]:
        """One is often a link to another, or a copy, and is then sent once."""
        sent = set()
        own = (self._rule(file, holder) for file, holder in self._files.items())
        for rule in filter(None, [*own, *self._nested()]):
            if (rule.text, rule.paths) not in sent:
                sent.add((rule.text, rule.paths))
                yield rule

    def _nested(self) -> Iterator[Rule]:
        used = [n for n in _IN_ANY_FOLDER if any(named(holder, n) for holder in self._holders)]
        if not used:
            return
        hidden = IgnoreRules(self._workspace)
        found = (path for name in used for path in files_named(self._workspace, name))
        paths = [path for path in found if "/" in path and not hidden.hide(path)]
        self._real_files.update(os.path.realpath(self._workspace / path) for path in paths)
        room = NESTED_CHARACTERS
        for path in sorted(paths, key=lambda path: (path.count("/"), path))[:MAX_FILES]:
            file = self._workspace / path
            is_new = file not in self._files and os.path.isfile(file)
            rule = self._rule(file, self._workspace) if is_new else None
            if not rule:
                continue
            folder = plain(os.path.dirname(path))
            rule = replace(rule, text=f"(For the files under {folder}/ only.)\n{rule.text}")
            room -= len(rule.text)
            if room < 0 and rule.paths is None:
                literal = "".join(c if c.isalnum() or c == "/" else f"\\{c}" for c in folder)
                rule = replace(rule, paths=(f"{literal}/**",))
            yield rule

    def _rule(self, file: Path, holder: Path) -> Rule | None:
        page = self._pages.read(file)
        if not (page and page.text):
            return None
        try:
            scope = scope_of(file, page)
        except BadUsage as error:
            self._pages.note(file, f"{error}, so the rule always applies")
            scope = RuleScope()
        name = self._pages.name_of(file)
        if scope.occasion and holder == self._workspace:
            return Rule(name, f"(Read the file {name} when this applies: {scope.occasion})")
        text = self._with_imports(file, page.text)
        if scope.occasion:  # the model cannot read a file above the workspace
            text = f"(Only when this applies: {scope.occasion})\n{text}"
        prefix = "".join(f"{part}/" for part in self._workspace.relative_to(holder).parts)
        return Rule(name, text, scope.paths, plain(prefix))

    def _with_imports(self, file: Path, text: str) -> str:
        """`@path` brings in that file, unless it is a rule anyway."""
        parts = [text]
        taken = {*self._real_files, os.path.realpath(file)}
        waiting = list(_imports(file, text))
        while waiting:
            importer, imported = waiting.pop(0)
            if str(imported) in taken:
                continue
            taken.add(str(imported))
            if len(parts) > MAX_IMPORTS:
                self._pages.note(file, f"only its first {MAX_IMPORTS} imports are read")
                break
            objection = self._pages.objection(imported)
            if objection:
                self._pages.note(importer, f"an import leads {objection}")
                continue
            page = self._pages.read(imported)
            if page:
                parts.append(f"### {self._pages.name_of(imported)}\n{page.text}")
                waiting += _imports(imported, page.text)
        return "\n\n".join(parts)


def _rule_files(holder: Path) -> list[Path]:
    files = files_in(holder / rules_folder(holder), _NOT_RULES)
    for place, ending in _OTHER_AGENTS.items():
        files += [file for file in files_in(holder / place) if file.name.endswith(ending)]
    for name in _IN_ANY_FOLDER:
        files += named(holder, name)
    return files


def _imports(file: Path, text: str) -> Iterator[tuple[Path, Path]]:
    """Each with its importer. A word that names no file, such as a decorator, is only text."""
    folder = Path(os.path.realpath(file)).parent
    for word in _IMPORT.findall(_CODE_SPAN.sub(" ", prose(text))):
        imported = os.path.realpath(folder / os.path.expanduser(word))
        if os.path.isfile(imported):
            yield file, Path(imported)
