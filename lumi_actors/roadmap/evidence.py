"""What the README, the manifests and Git say of a project."""

import os
import re
from datetime import date, datetime, time
from pathlib import Path

from msgspec import Struct

from lumi_actors.messages.text import is_same_text, one_line, readable
from lumi_actors.roadmap.document import Document, load
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import user_git

MANIFESTS = (
    *("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "setup.py", "setup.cfg"),
    *("requirements.txt", "pom.xml", "build.gradle", "build.gradle.kts", "Gemfile"),
    "composer.json",
)
MAX_COMMITS = 20
_EARLIEST = date(1980, 1, 1)  # Git takes a smaller timestamp for something else
_READMES = ("readme.md", "readme.rst", "readme.txt", "readme")
_DESCRIPTION = re.compile(r"""(?:^|[{,])[ \t]*"?description"? *[:=] *(["'])(.{1,500}?)\1""", re.M)
_NOT_A_SENTENCE = re.compile(r"[#<|=~:+-]|\[?!\[|\.\. |\* ")


class ProjectEvidence(Struct, frozen=True):
    purpose: str = ""  # in the project's own words, with where they are from
    manifests: tuple[str, ...] = ()
    # Of the days after `since`, if there is one:
    commits: tuple[str, ...] = ()
    changed_manifests: tuple[str, ...] = ()


def gather(workspace: Path, encoding: str, since: date | None) -> ProjectEvidence:
    rules = IgnoreRules(workspace)

    def is_open(name: str) -> bool:
        file = workspace / name
        return os.access(file, os.R_OK) and file.is_file() and not file.is_symlink()

    def shown(names: list[str]) -> list[str]:
        return [name for name in names if is_open(name) and not rules.hide(name)]

    manifests = shown(list(MANIFESTS))
    readmes = shown(sorted(name for name in os.listdir(workspace) if name.lower() in _READMES))
    said = [(_opening(Document(load(workspace / name), encoding)), name) for name in readmes]
    said += [(_description(load(workspace / name)), name) for name in manifests]
    after = (
        datetime.combine(min(max(since, _EARLIEST), date.today()), time.max).timestamp()
        if since
        else 0
    )
    window = [f"--since={after:.0f} +0000"] if since else []
    commits = _log(workspace, f"-{MAX_COMMITS}", *window, "--format=%cs %s", "--", ".")
    return ProjectEvidence(
        purpose=next((f"{words} (from {name})" for words, name in said if words), ""),
        manifests=tuple(manifests),
        commits=tuple(one_line(commit, 150) for commit in commits),
        changed_manifests=tuple(
            name
            for name in (manifests if since else ())
            if _log(workspace, "-1", *window, "--format=%h", "--", name)
            or _is_edited(workspace, name, after)
        ),
    )


def _log(workspace: Path, *words: str) -> list[str]:
    log = user_git(workspace, "log", "--no-merges", "--no-show-signature", *words)
    return [line for line in readable(log).split("\n") if line]


def _is_edited(workspace: Path, name: str, after: float) -> bool:
    """A file's time alone means nothing, since a clone or a copy sets it."""
    if (workspace / name).stat().st_mtime <= after:
        return False
    committed = user_git(workspace, "cat-file", "blob", f"HEAD:./{name}")
    now = (workspace / name).read_bytes()
    return bool(committed) and not is_same_text(readable(committed), readable(now))


def _opening(readme: Document) -> str:
    """Its first paragraph of prose."""
    for paragraph in "\n".join(readme.prose).split("\n\n"):
        lines = [line.lstrip("> ") for line in paragraph.strip().split("\n")]
        if any(line and not line.strip("=-~") for line in lines):  # a title, or front matter
            continue
        words = " ".join(line for line in lines if not _NOT_A_SENTENCE.match(line))
        if len(words.strip()) >= 10:
            return one_line(words, 400)
    return ""


def _description(manifest: bytes) -> str:
    found = _DESCRIPTION.search(readable(manifest))
    return one_line(found[2].strip("\"'"), 400) if found else ""
