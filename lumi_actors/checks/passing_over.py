"""Lets a script go on after a checker that fails, and keeps the failure for the check's end.

The checker is run through a small program, which says how it ended and then succeeds. So the script
needs no other change, and its traps, its `exit` and the arguments that npm appends work as before.
"""

from collections.abc import Sequence

from lumi_actors.checks.steps import CHECKER_ENDED

VARIABLE = "LUMI_GO_ON"  # the program's path
# Where the variable does not reach, as in a container, the checker runs as it always did.
PREFIX = f'${{{VARIABLE}:+"${VARIABLE}"}} '
PROGRAM_NAME = "lumi-go-on"
RECORD_NAME = f"{PROGRAM_NAME}.failures"  # beside the program, with one status to a line
PROGRAM = f"""\
#!/bin/sh
unset {VARIABLE}
env "$@"
status=$?
printf '\\n%s %s\\n' '{CHECKER_ENDED}' "$status"
[ "$status" = 0 ] || echo "$status" >> "$0.failures"
"""


def failures_in(record: bytes) -> list[int]:
    """The statuses of the checkers that were passed over."""
    return [int(word) for word in record.split() if word.isdigit() and len(word) <= 3]


def shows_each(output: str, failures: Sequence[int]) -> bool:
    """A script may send its output elsewhere, and a failure that is not seen cannot be read."""
    return output.count(f"{CHECKER_ENDED} ") - output.count(f"{CHECKER_ENDED} 0") == len(failures)
