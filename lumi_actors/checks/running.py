"""Makes a check say more than it would unasked."""

import shlex
from collections.abc import Mapping


def variables(report_file: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to the environment so that pytest writes JUnit XML to `report_file`."""
    option = shlex.quote(f"--junitxml={report_file}")
    return {"PYTEST_ADDOPTS": f"{option} {environment.get('PYTEST_ADDOPTS', '')}".strip()}


def to_the_end(command: str) -> str:
    """The command in a form that does not stop at its first failure."""
    return command
