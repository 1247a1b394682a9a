"""Makes a check say more than it would unasked."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from lumi_actors.checks.commands import PACKAGE_MANAGERS, SimpleCommand, commands_in, parse
from lumi_actors.checks.steps import PART_ENDED

# pytest takes an unknown option for a file if it has a space in it.
_JUNIT_REJECTED = re.compile(r"(?:unrecognized arguments|directory not found):.{0,500} --junitxml=")
_CHECKERS = ("pytest", "py.test", "unittest", "mypy", "ruff", "jest", "vitest", "eslint")
_CHECKING_SUBCOMMANDS = {"cargo": ("test", "clippy", "check"), "go": ("test", "vet")}
_CHECKING_TARGET = re.compile(r"(?:tests?|lint|check|type-?check|mypy|ruff)(?:[-:_][\w:-]+)?")
_TSC_BUILD_OPTIONS = {"-b", "--build", "--outDir", "--outFile"}
# Says how a part of a chain ended, keeps the status if it is a failure, and returns it.
_CHAIN_PROLOGUE = (
    "check_status=0; part_ended() { "
    f"""printf '\\n%s %s\\n' '{PART_ENDED}' "$1"; """
    '[ "$1" = 0 ] || check_status=$1; return "$1"; }; '
)


class ScriptEdit(NamedTuple):
    start: int  # in bytes
    end: int
    text: str


def variables(report_file: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to the environment so that pytest writes JUnit XML to `report_file`."""
    own_options = environment.get("PYTEST_ADDOPTS", "")
    if "no:junitxml" in own_options:
        return {}
    # Ours goes first, so that a report that the user asks for is still written.
    option = shlex.quote(f"--junitxml={report_file}")
    return {"PYTEST_ADDOPTS": f"{option} {own_options}".rstrip()}


def rejects_variables(output: str) -> bool:
    """Whether the check must be run again without `variables`, as `-p no:junitxml` requires."""
    return bool(_JUNIT_REJECTED.search(output))


def to_the_end(command: str) -> str:
    """The command in a form that does not stop at its first failure."""
    root = parse(command)
    if root.has_error:
        return command
    edits = [edit for simple in commands_in(root) for edit in option_edits(simple)]
    if edits:
        command = edited(command, edits)
    return _with_unbroken_chain(command)


def edited(command: str, edits: Iterable[ScriptEdit]) -> str:
    source = command.encode(errors="replace")
    for edit in sorted(edits, reverse=True):
        source = source[: edit.start] + edit.text.encode() + source[edit.end :]
    return source.decode()


def option_edits(command: SimpleCommand) -> Iterator[ScriptEdit]:
    """What keeps a tool from stopping at its first failure."""
    program = command.program
    subcommand = command.operands[:1]
    if program in ("pytest", "py.test"):
        yield from _removals(command, "-x", "--exitfirst", "--maxfail")
        # The last `--maxfail` wins, also over one in the project's configuration.
        yield _addition(command, "--maxfail=0")
        if "--continue-on-collection-errors" not in command.arguments:
            yield _addition(command, "--continue-on-collection-errors")
    elif program == "unittest":
        yield from _removals(command, "-f", "--failfast")
    elif program == "cargo" and subcommand == ["test"]:
        if "--no-fail-fast" not in command.arguments:
            yield _addition(command, "--no-fail-fast")
    elif program == "go" and subcommand == ["test"]:
        yield from _removals(command, "-failfast", "--failfast", "-test.failfast")
    elif program == "jest":
        yield from _removals(command, "--bail", "-b")
    elif program in ("vitest", *PACKAGE_MANAGERS) and is_checker(command):
        yield from _removals(command, "--bail")
    elif program == "make" and is_checker(command) and "-k" not in command.arguments:
        yield _addition(command, "-k")


def _removals(command: SimpleCommand, *options: str) -> Iterator[ScriptEdit]:
    """Removes the options, each with the number that follows it."""
    follows_option = False
    for previous, word in zip(command.words, command.words[1:], strict=False):
        is_value = follows_option and word.text.isdigit()
        follows_option = word.text in options
        if is_value or word.text.partition("=")[0] in options:
            yield ScriptEdit(previous.end, word.end, "")


def _addition(command: SimpleCommand, option: str) -> ScriptEdit:
    """Adds the option after all others: at the end, or before a `--`."""
    arguments = command.arguments
    last = arguments.index("--") if "--" in arguments else len(arguments)
    end = command.words[last].end
    return ScriptEdit(end, end, f" {option}")


def _with_unbroken_chain(command: str) -> str:
    """Lets the `&&` chain that ends the command go on after a checker that fails."""
    root = parse(command)
    if not root.children or root.children[-1].type in ("&", ";", "comment") or "<<" in command:
        return command
    chain = root.children[-1]
    operators = _operators(chain)
    if any(operator.type != "&&" for operator in operators):
        return command

    source = command.encode(errors="replace")
    starts = [chain.start_byte, *(operator.end_byte for operator in operators)]
    ends = [*(operator.start_byte for operator in operators), chain.end_byte]
    parts = [_trimmed(source[start:end]) for start, end in zip(starts, ends, strict=True)]
    if not any(map(_has_checker, parts[:-1])) or not all(map(_can_be_wrapped, parts)):
        return command

    wrapped = [_wrapped(part) for part in parts]
    earlier_statements = source[: chain.start_byte].decode()
    return earlier_statements + _CHAIN_PROLOGUE + " && ".join([*wrapped, '(exit "$check_status")'])


def _operators(chain: Node) -> list[Node]:
    """The `&&` and `||` that no bracket encloses."""
    operators = []
    nodes = [chain]
    while nodes:
        node = nodes.pop()
        if node.type in ("&&", "||"):
            operators.append(node)
        # The grammar takes a redirect or a pipe at the end of a chain to apply to all of it.
        elif node.type in ("list", "redirected_statement", "pipeline"):
            nodes += reversed(node.children)
    return operators


def _trimmed(part: bytes) -> str:
    text = part.decode().strip(" \t")
    return text.removeprefix("\\\n").removesuffix("\\\n").strip()


def _can_be_wrapped(part: str) -> bool:
    """A comment would swallow the wrapping, and a part that ends the shell would skip it."""
    return not re.search(r"(?:^|\s)#|\b(?<!npm )(?<!yarn )(?:exec|exit)\b", part)


def _wrapped(part: str) -> str:
    go_on = " || true" if _has_checker(part) else ""
    return f"{{ {part}; part_ended $?{go_on}; }}"


def _has_checker(part: str) -> bool:
    return any(map(is_checker, commands_in(parse(part))))


def is_checker(command: SimpleCommand) -> bool:
    """Whether it only judges the files, so that no later part depends on its success."""
    program = command.program
    operands = command.operands
    if program in _CHECKING_SUBCOMMANDS:
        return bool(operands) and operands[0] in _CHECKING_SUBCOMMANDS[program]
    if program in PACKAGE_MANAGERS:
        script = next((word for word in operands if word != "run"), "")
        return script in _CHECKERS or bool(_CHECKING_TARGET.fullmatch(script))
    if program == "make":
        return bool(operands) and all(map(_CHECKING_TARGET.fullmatch, operands))
    if program == "node":
        return "--test" in command.arguments
    if program == "tsc":
        return _TSC_BUILD_OPTIONS.isdisjoint(command.arguments)
    return program in _CHECKERS
