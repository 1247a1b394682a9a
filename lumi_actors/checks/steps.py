"""Splits an output at the places where it gives the exit status of one step.

Each step that failed needs an explanation of its own. Otherwise an old failure of one step would
cover for a new failure of another.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# `to_the_end` prints this after each part of a chain, followed by the part's status.
PART_ENDED = "-- this part of the check exited with status"
# And this follows a checker whose failure a script passes over.
CHECKER_ENDED = "-- this checker exited with status"

_CHECKER_ENDED = re.compile(rf"{CHECKER_ENDED} (\d{{1,3}})$")
_PART_ENDED = re.compile(rf"{PART_ENDED} (\d{{1,3}})$")
_MAKE = r"g?make(?:\[(?P<level>\d{1,3})\])?: "
_RECIPE_FAILED = re.compile(rf"{_MAKE}\*\*\* (?:.* Error (?P<code>\d{{1,3}})$)?")
_MAKE_ENDED = re.compile(rf"{_MAKE}Target .* not remade because of errors")
# What the programs that run other programs add to a failure.
_EPILOGUE = re.compile(
    r"g?make(?:\[\d+\])?: (?:Leaving|Entering) directory"
    r"|npm (?:error|ERR!|notice|warn)"
    r"|error Command failed with exit code|info Visit https://yarnpkg"
    r"|\s*+(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL)"
    r"|error: [Rr]ecipe `"
    r"|[\w.-]+: (?:exit \d+ \(|FAIL . in |_exit>)|  [\w.-]+: (?:FAIL code|OK|SKIP) "  # tox
    r"|  evaluation failed :\("
    r"|\s*+$"
)
_UNKNOWN_CODE = 255
# How deep a step is. A level of make is its own number.
_CHAIN = -1
_COMMAND = -2


class OutputStep(NamedTuple):
    lines: Sequence[str]
    code: int


class _End(NamedTuple):
    line: int
    code: int
    depth: int
    is_passed_on: bool = True  # to the program that started the step


def steps_of(lines: Sequence[str], code: int) -> Iterator[OutputStep]:
    start = 0
    previous_depth = _COMMAND
    has_failed = False
    for end in [*_ends(lines), _End(len(lines), code, _COMMAND)]:
        step = OutputStep(lines[start : end.line], end.code)
        passes_failure_on = has_failed and end.depth < previous_depth and is_epilogue(step.lines)
        if not passes_failure_on:
            yield step
        start = end.line + 1
        previous_depth = end.depth
        has_failed = has_failed or (end.code != 0 and end.is_passed_on)


def is_epilogue(lines: Sequence[str]) -> bool:
    """Whether the lines say no more than that something before them failed."""
    return all(_EPILOGUE.match(line) for line in lines)


def _ends(lines: Sequence[str]) -> Iterator[_End]:
    for index, line in enumerate(lines):
        if not line.startswith(("make", "gmake", PART_ENDED, CHECKER_ENDED)):
            continue
        checker = _CHECKER_ENDED.match(line)
        part = _PART_ENDED.match(line)
        recipe = _RECIPE_FAILED.match(line)
        make = _MAKE_ENDED.match(line)
        if checker:
            yield _End(index, int(checker[1]), _CHAIN, is_passed_on=False)
        elif part:
            yield _End(index, int(part[1]), _CHAIN)
        elif recipe:
            yield _End(index, int(recipe["code"] or _UNKNOWN_CODE), int(recipe["level"] or 0))
        elif make:
            yield _End(index, 0, int(make["level"] or 0))
