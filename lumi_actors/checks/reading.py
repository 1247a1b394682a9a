"""Turns the output of a check into a result for each test."""

import re
from collections import Counter
from collections.abc import Sequence

from lumi_actors.messages.checks import CheckReport

_FAILURE = re.compile(r"^(?:FAILED|ERROR) (\S+)", re.MULTILINE)


def read_report(output: str, junit: Sequence[bytes], code: int) -> CheckReport | None:
    """None if the run cannot be read, or if the failures found do not explain its status."""
    failed = Counter(_FAILURE.findall(output))
    if code != 0 and not failed:
        return None
    return CheckReport(failed=dict(failed), is_complete="\n!!!" not in output)
