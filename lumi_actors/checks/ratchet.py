"""Compares two runs of one check."""

from lumi_actors.messages.checks import CheckReport, Weakening


def new_failures(before: CheckReport, after: CheckReport) -> list[str]:
    """What passed must still pass, and what is new must pass."""
    return [name for name, count in after.failed.items() if count > before.failed.get(name, 0)]


def lost_tests(before: CheckReport, after: CheckReport) -> list[Weakening]:
    """The tests that ran before, and are now skipped or gone."""
    ran = before.passed | before.failed.keys()
    return [Weakening("", f"skips the test {name}") for name in sorted(ran & after.skipped)]
