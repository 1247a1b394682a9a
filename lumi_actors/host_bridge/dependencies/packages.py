"""What package managers write down: which packages an install holds, and whose they are."""

import contextlib
import csv
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.substrate.fs import disk

_RECORDS = re.compile(
    r"(^|/)(\.?package(-lock)?\.json|\.modules\.yaml|\.yarn-[\w.-]+|installed\.json|modules\.txt)$"
    r"|\.(dist-info|egg-info|gemspec)(/|$)|(^|/)conda-meta/"
)
_METADATA = re.compile(
    r"(?:^|/)(?P<python>[^/-]+)-[^/]*\.dist-info/METADATA$"
    r"|(?:^|/)node_modules/(?P<node>(?:@[^/]+/)?[^./][^/]*)/package\.json$"
)
_INSTALLERS = ("pip", "setuptools", "wheel", "uv")


def has_installers_records(paths: Collection[str]) -> bool:
    """Every package manager writes down what it has installed."""
    return any(map(_RECORDS.search, paths))


def requested_packages(files: Mapping[str, Path]) -> list[str]:
    """Of those among these files, the ones that no other of them names."""
    texts = {}
    for path, file in files.items():
        found = _METADATA.search(path)
        if found:
            texts[found["python"] or found["node"]] = _text(file)
    words = {name: _words(text) - {_normal(name)} for name, text in texts.items()}
    needed = set(_INSTALLERS).union(*words.values())
    return [name for name in texts if _normal(name) not in needed]


def unmentioned(packages: Iterable[str], manifests: Iterable[bytes]) -> list[str]:
    words = set[str]().union(*(_words(os.fsdecode(manifest)) for manifest in manifests))
    return [name for name in packages if _normal(name) not in words]


def other_versions(folder: Path, coming: Iterable[str]) -> Iterator[str]:
    """The files of another lane's version of a Python package that is about to be laid over it."""
    for path in coming:
        if path.endswith(".dist-info") and not disk.obstacle(folder, path):
            place = (folder / path).parent
            for other in list(place.glob("*.dist-info")):
                is_namesake = _name_of(other.name) == _name_of(path)
                if is_namesake and other != folder / path and disk.is_folder(other):
                    info = os.path.relpath(other, folder)
                    yield from (file for file in _files_of(folder, info) if _is_inside(file))
                    yield info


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


def _is_inside(path: str) -> bool:
    return not os.path.isabs(path) and path.split("/")[0] not in (".", "..")


def _words(text: str) -> set[str]:
    words = re.findall(r"(?:@[\w.-]+/)?\w[\w.-]*", text)
    return {_normal(word.rstrip(".")) for word in set(words)}


def _name_of(info: str) -> str:
    return _normal(os.path.basename(info).partition("-")[0])


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name.lower())


def _text(file: Path) -> str:
    with contextlib.suppress(Refused, OSError):
        content = disk.load(file)
        return os.fsdecode(content[1]) if content else ""
    return ""
