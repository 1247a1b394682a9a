"""Telling an installer's work from a copy of the project, and from an edit by hand."""

import contextlib
import csv
import json
import os
import re
import tomllib
from collections.abc import Collection
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.substrate import disk

_RECORDS = re.compile(
    r"(^|/)(\.?package(-lock)?\.json|\.modules\.yaml|\.yarn-[\w.-]+|installed\.json|modules\.txt)$"
    r"|\.(dist-info|egg-info|gemspec)(/|$)|(^|/)conda-meta/"
)


def has_installers_records(paths: Collection[str]) -> bool:
    """Every package manager writes down what it has installed."""
    return any(map(_RECORDS.search, paths))


def without_the_project(
    folder: Path, workspace: Path, new: Collection[str], gone: Collection[str]
) -> tuple[list[str], list[str]]:
    """`pip install .` copies the project's source, which would stand in for later lanes' own."""
    kept_new = set(new)
    kept_gone = list(gone)
    for record in new:
        info = os.path.dirname(record)
        if record.endswith(".dist-info/RECORD") and _is_the_project(folder / info, workspace):
            kept_new -= _files_of(folder, info)
            name = _name_of(info)
            kept_gone = [path for path in kept_gone if name not in _normal(path)]  # its pointers
    return sorted(kept_new), kept_gone


def _is_the_project(info: Path, workspace: Path) -> bool:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
        source = json.loads(_text(info / "direct_url.json"))["dir_info"]
        return not source.get("editable")
    with contextlib.suppress(ValueError, KeyError, TypeError):
        project = tomllib.loads(_text(workspace / "pyproject.toml"))["project"]
        return _normal(project["name"]) == _name_of(info.name)
    return False


def _files_of(folder: Path, info: str) -> set[str]:
    rows = csv.reader(_text(folder / info / "RECORD").splitlines())
    return {os.path.normpath(os.path.join(info, "..", row[0])) for row in rows if row}


def _name_of(info: str) -> str:
    return _normal(os.path.basename(info).partition("-")[0])


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name.lower())


def _text(file: Path) -> str:
    with contextlib.suppress(Refused, OSError):
        content = disk.load(file)
        return os.fsdecode(content[1]) if content else ""
    return ""
