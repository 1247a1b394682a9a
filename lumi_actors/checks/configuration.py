"""The settings that each tool reads from a file."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from configparser import Error as IniError
from configparser import RawConfigParser
from fnmatch import fnmatchcase
from posixpath import basename
from typing import NamedTuple

from lumi_actors.checks.changes import decoded
from lumi_actors.checks.declarations.declared import descendants, field_text, without_layout
from lumi_actors.substrate import syntax


class _Source(NamedTuple):
    tools: Sequence[str]
    names: Sequence[str]  # patterns for a file's name
    keys: Sequence[str] = ()  # patterns for the dotted keys that count; with none, all do


_PYTEST = ("pytest",)
_COVERAGE = ("pytest", "coverage")
_PYPROJECT = ("pyproject.toml",)
_SHARED_INI = ("setup.cfg", "tox.ini")
_SOURCES = (
    _Source(_PYTEST, ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")),
    _Source(_PYTEST, _PYPROJECT, ("tool.pytest.*",)),
    _Source(_PYTEST, _SHARED_INI, ("pytest.*", "tool:pytest.*")),
    _Source(_COVERAGE, (".coveragerc",)),
    _Source(_COVERAGE, _PYPROJECT + _SHARED_INI, ("tool.coverage.*", "coverage:*")),
    _Source(("tox",), ("tox.toml",)),
    _Source(("tox",), _PYPROJECT + _SHARED_INI, ("tool.tox.*", "tox[.:]*", "testenv*")),
    _Source(("mypy",), ("mypy.ini", ".mypy.ini")),
    _Source(("mypy",), _PYPROJECT + _SHARED_INI, ("tool.mypy.*", "mypy*")),
    _Source(("ruff",), ("ruff.toml", ".ruff.toml")),
    _Source(("ruff",), _PYPROJECT, ("tool.ruff.*",)),
    _Source(("jest",), ("jest.config.*",)),
    _Source(("jest",), ("package.json",), ("jest.*",)),
    _Source(("vitest",), ("vitest.config.*", "vitest.workspace.*")),
    _Source(("vitest",), ("vite.config.*",), ("test",)),
    _Source(("eslint",), ("eslint.config.*", ".eslintrc*", ".eslintignore")),
    _Source(("eslint",), ("package.json",), ("eslintConfig.*", "eslintIgnore")),
    _Source(("tsc",), ("tsconfig*.json",)),
    _Source(("cargo",), ("clippy.toml", ".clippy.toml")),
    _Source(("cargo",), ("Cargo.toml",), ("lints.clippy.*", "lints.rust.*", "workspace.lints.*")),
    _Source(("cargo",), ("Cargo.toml",), ("lib.test", "lib.doctest", "package.autotests")),
    _Source(("cargo",), ("Cargo.toml",), ("workspace.default-members", "workspace.exclude")),
)
# Declaring a marker or a dependency is part of adding a test.
_HARMLESS_KEYS = (".markers", ".deps", ".extras", ".dependency_groups")
_WHOLE_FILE = ""

Settings = dict[str, object]


def is_configuration(path: str) -> bool:
    return bool(_sources(path))


def tools_affected(path: str, before: bytes | None, after: bytes | None) -> set[str]:
    """The tools that find other settings in the file than they did."""
    sources = _sources(path)
    if not sources:
        return set()
    old = _settings(path, before)
    new = _settings(path, after)
    keys = [key for key in old.keys() | new.keys() if old.get(key) != new.get(key)]
    changed = [key for key in keys if not key.endswith(_HARMLESS_KEYS)]
    tools: set[str] = set()
    for source in sources:
        if source.keys:
            is_affected = any(_matches(key, source.keys) for key in changed)
        else:
            # Even an empty file of a tool's own hides the settings in any other.
            is_affected = bool(changed) or before is None or after is None
        if is_affected:
            tools.update(source.tools)
    return tools


def _sources(path: str) -> list[_Source]:
    return [source for source in _SOURCES if _matches(basename(path), source.names)]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _settings(path: str, content: bytes | None) -> Settings:
    """By dotted key. A file that is code, or that does not parse, is a single setting."""
    text = decoded(content)
    try:
        if path.endswith(".toml"):
            return _flattened(tomllib.loads(text))
        if path.endswith(".json"):
            return _flattened(json.loads(text))
        if path.endswith((".ini", ".cfg", ".coveragerc")):
            return _ini_settings(text)
    except (ValueError, IniError, RecursionError):
        pass
    if basename(path).startswith("vite.") and syntax.is_known(path):
        return _vite_settings(path, text)
    lines = [line for line in text.split("\n") if not line.lstrip().startswith("//")]
    return {_WHOLE_FILE: without_layout("".join(lines))}


def _flattened(value: object, key: str = _WHOLE_FILE) -> Settings:
    if not isinstance(value, Mapping):
        return {key: value}
    settings: Settings = {}
    for name, inner in value.items():
        settings |= _flattened(inner, f"{key}.{name}" if key else name)
    return settings


def _ini_settings(text: str) -> Settings:
    parser = RawConfigParser(strict=False)
    parser.read_string(text)
    return {
        f"{section}.{name}": value.split()
        for section in parser.sections()
        for name, value in parser.items(section)
    }


def _vite_settings(path: str, text: str) -> Settings:
    pairs = (node for node in descendants(syntax.parse(path, text)) if node.type == "pair")
    values = [field_text(pair, "value") for pair in pairs if field_text(pair, "key") == "test"]
    return {"test": without_layout("".join(values))} if values else {}
