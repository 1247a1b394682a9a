"""Reads as much of a Makefile as shows what its targets run. Every `ifeq` counts as true."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import join, normpath
from typing import NamedTuple

from lumi_actors.checks.changes import Read, decoded

_DEFAULT_NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"(?:export +)?(?:override +)?([\w.-]+) *(?::{1,3}|[?+!])?=(.*)")
_RULE = re.compile(r"([^:=]+)::?([^;]*)(?:;(.*))?")
_INCLUDE = re.compile(r"[-s]?include +(.*)")
_DEFINE = re.compile(r"^define +([\w.-]+).*\n((?:(?!endef|define ).*\n)*+)endef", re.MULTILINE)
_LINE = re.compile(r"^(?:.*\\\n)*+.*", re.MULTILINE)  # with those that continue it
_REFERENCE = re.compile(r"\$[({](?:call +)?([\w.-]+)(?:,[^$(){}]*)?[)}]")
# A target that makes the thing to be checked is no part of the check.
_BUILD_TARGET = re.compile(r".*[./%$].*|build|compile|install|deps|venv|clean")
# What changes how every recipe runs.
_GLOBAL_VARIABLES = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PYTEST_ADDOPTS", "GOFLAGS")
_MAX_EXPANSIONS = 8
_MAX_EXPANDED_LENGTH = 20_000


class RecipeLine(NamedTuple):
    path: str
    start: int  # in bytes
    text: str  # as it is written


class Makefile:
    def __init__(self, folder: str, name: str | None, read: Read) -> None:
        self.paths: list[str] = []  # its own, and those that it includes
        self._folder = folder
        self._read = read
        self._variables: defaultdict[str, list[str]] = defaultdict(list)
        self._prerequisites: defaultdict[str, list[str]] = defaultdict(list)
        self._recipes: defaultdict[str, list[str]] = defaultdict(list)
        self._lines: defaultdict[str, list[RecipeLine]] = defaultdict(list)
        for candidate in [name] if name else _DEFAULT_NAMES:
            if not self.paths:
                self._load(candidate)

    @property
    def default_target(self) -> str:
        chosen = self._variables.get(".DEFAULT_GOAL")
        ordinary = (target for target in self._prerequisites if not target.startswith("."))
        return chosen[-1] if chosen else next(ordinary, "")

    @property
    def settings(self) -> list[list[str] | None]:
        variables = [self._variables.get(name) for name in _GLOBAL_VARIABLES]
        return [
            *variables,
            self._prerequisites.get(".IGNORE"),
            self._prerequisites.get(".ONESHELL"),
        ]

    @property
    def runs_line_by_line(self) -> bool:
        """Whether each line has a shell of its own, whose failure ends the recipe."""
        return self._prerequisites.keys().isdisjoint((".IGNORE", ".ONESHELL"))

    def lines(self, targets: Sequence[str]) -> list[RecipeLine]:
        """Those of the targets and of the checks that they depend on, in the order they run."""
        names = [target or self.default_target for target in targets]
        return list(self._lines_of(names, set()))

    def _lines_of(self, targets: Sequence[str], seen: set[str]) -> Iterator[RecipeLine]:
        for target in targets:
            if target in seen or _BUILD_TARGET.fullmatch(target):
                continue
            seen.add(target)
            needed = self.expanded(" ".join(self._prerequisites.get(target, []))).split()
            yield from self._lines_of(needed, seen)
            yield from self._lines[target]

    def recipes(self, target: str) -> dict[str, list[str]]:
        """The commands of the target, and of the other checks that it depends on."""
        recipes: dict[str, list[str]] = {}
        targets = [target or self.default_target]
        while targets:
            name = targets.pop()
            if name in recipes or name not in self._prerequisites:
                continue
            recipes[name] = [self.expanded(line) for line in self._recipes[name]]
            needed = self.expanded(" ".join(self._prerequisites[name])).split()
            targets += [other for other in needed if not _BUILD_TARGET.fullmatch(other)]
        return recipes

    def _load(self, name: str) -> None:
        path = normpath(join(self._folder, name))
        content = None if path in self.paths else self._read(path)
        if content is None:
            return
        self.paths.append(path)
        text = decoded(content)
        is_verbatim = text.encode() == content  # or else the places in it would be wrong
        for variable, value in _DEFINE.findall(text):
            self._variables[variable].append(value.replace("\\\n", " "))
        targets: list[str] = []
        start = 0
        for written in _LINE.findall(_DEFINE.sub(_blank, text)):
            line = written.replace("\\\n", " ")
            if line.startswith("\t"):
                self._add_command(targets, line)
                for target in targets if is_verbatim else ():
                    self._lines[target].append(RecipeLine(path, start, written))
            else:
                targets = self._read_line(line.partition("#")[0].strip(), targets)
            start += len(written.encode()) + 1

    def _read_line(self, line: str, targets: list[str]) -> list[str]:
        """Returns the targets that the next commands belong to."""
        assignment = _ASSIGNMENT.fullmatch(line)
        include = _INCLUDE.fullmatch(line)
        rule = _RULE.fullmatch(line)
        if assignment:
            self._variables[assignment[1]].append(assignment[2].strip())
        elif include:
            for name in include[1].split():
                self._load(name)
        elif rule:
            targets = self.expanded(rule[1]).split()
            for target in targets:
                self._prerequisites[target] += rule[2].split()
            # A variable that is set for one target counts as part of its recipe.
            self._add_command(targets, rule[2] if "=" in rule[2] else rule[3] or "")
        return targets

    def _add_command(self, targets: list[str], line: str) -> None:
        command = " ".join(line.split()).removeprefix("@")
        if command and not command.startswith("#"):
            for target in targets:
                self._recipes[target].append(command)

    def expanded(self, text: str) -> str:
        for _ in range(_MAX_EXPANSIONS):
            values = (self._value(match) for match in _REFERENCE.finditer(text))
            if sum(map(len, values)) > _MAX_EXPANDED_LENGTH:
                break
            text = _REFERENCE.sub(self._value, text)
        return text

    def _value(self, reference: re.Match[str]) -> str:
        if reference[1] == "MAKE":
            return "make"
        return " ".join(self._variables.get(reference[1], [reference[0]]))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0].encode())
