"""The commands that bring the person's own dependency folders up to a manifest that has landed."""

import fnmatch
import json
import os
import shlex
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from lumi_actors.substrate.fs import disk

# By lock file; the first that exists names the project's tool. Cargo and Go fetch by themselves.
_NODE = {
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm install",
}
_PYTHON = {
    "uv.lock": "uv sync --inexact",  # which keeps what the person has added by hand
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm install",
    "Pipfile.lock": "pipenv sync",
}
_OTHERS = {
    "Gemfile": "bundle install",
    "Gemfile.lock": "bundle install",
    "composer.json": "composer install",
    "composer.lock": "composer install",
}
_PYTHON_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile")
_PARSERS: dict[str, Callable[[str], object]] = {
    "package.json": json.loads,
    "pyproject.toml": tomllib.loads,
}


def is_manifest(path: str) -> bool:
    names = (*_NODE, *_PYTHON, *_OTHERS, *_PYTHON_PROJECTS, "package.json")
    return os.path.basename(path) in names or _is_requirements(path)


def changes_dependencies(path: str, before: bytes, after: bytes) -> bool:
    """A manifest holds other things too. If it cannot be read, the change may be one."""
    parse = _PARSERS.get(os.path.basename(path))
    if parse is None:
        return before != after
    try:
        old, new = (parse(data.decode("utf-8-sig")) for data in (before, after))
    except (ValueError, RecursionError):
        return True
    return dict(_dependency_tables(old)) != dict(_dependency_tables(new))


class Installer:
    """Commands to be run in the workspace. `has_file` answers for the project as it has landed."""

    def __init__(self, workspace: Path, has_file: Callable[[str], bool]) -> None:
        self._workspace = workspace
        self._has_file = has_file

    def command(self, manifest: str) -> str | None:
        folder, name = os.path.split(manifest)
        if not self._has_file(manifest):
            return None
        if _is_requirements(manifest):
            return f"{self._pip(folder)} -r {_word(manifest)}"
        if name == "package.json" or name in _NODE:
            return self._by_lock_file(folder, _NODE) or _within(folder, "npm install")
        if name in _OTHERS:
            return _within(folder, _OTHERS[name])
        project = _word(f"./{folder}") if folder else "."
        tools = dict(_PYTHON)
        if self._has_pip(self._environment(folder)):  # so uv did not make it
            del tools["uv.lock"]
        return self._by_lock_file(folder, tools) or f"{self._pip(folder)} -e {project}"

    def _by_lock_file(self, folder: str, tools: dict[str, str]) -> str | None:
        """In a monorepo, the lock file lies above the manifest."""
        for place in _upwards(folder):
            for lock, command in tools.items():
                if self._has_file(os.path.join(place, lock)):
                    return _within(place, command)
        return None

    def _pip(self, folder: str) -> str:
        environment = self._environment(folder)
        if environment is None:
            return "python3 -m pip install"
        python = _word(f"{environment}/bin/python")
        if self._has_pip(environment):
            return f"{python} -m pip install"
        return f"uv pip install --python {python}"

    def _environment(self, folder: str) -> str | None:
        for place in _upwards(folder):
            for name in (".venv", "venv", "env"):
                if os.path.exists(self._workspace / place / name / "pyvenv.cfg"):
                    return os.path.join(place, name)
        return None

    def _has_pip(self, environment: str | None) -> bool:
        return environment is not None and os.path.exists(self._workspace / environment / "bin/pip")


def _dependency_tables(value: object, above: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if "dependenc" in key.lower():
                yield f"{above}/{key}", inner
            else:
                yield from _dependency_tables(inner, f"{above}/{key}")


def _is_requirements(path: str) -> bool:
    *folders, name = path.split("/")
    is_in_their_folder = folders[-1:] == ["requirements"] and name.endswith(".txt")
    return is_in_their_folder or fnmatch.fnmatch(name, "*requirements*.txt")


def _upwards(folder: str) -> list[str]:
    return [folder, *reversed(disk.parents(folder)), ""]


def _within(folder: str, command: str) -> str:
    return f"(cd {_word(folder)} && {command})" if folder else command


def _word(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
