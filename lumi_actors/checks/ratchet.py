"""Compares two runs of one check: what passed must still pass, and what is new must pass."""

import re
from collections import Counter
from collections.abc import Collection, Set
from posixpath import basename

from lumi_actors.messages.checks import CheckReport, Weakening

MAX_LOST_TESTS = 20
STOPPED_EARLY = "the check stopped before it had run every test"

_SEPARATOR = re.compile(r"::| > ")
_PARAMETERS = re.compile(r"[\[/].*")  # pytest's parameters, and Go's subtests


def new_failures(before: CheckReport, after: CheckReport) -> list[str]:
    """The names of what makes `after` worse than `before`. Empty if it is no worse."""
    failures = [name for name, count in after.failed.items() if count > before.failed.get(name, 0)]
    failures = _less_moved(failures, before, after)
    if after.is_complete:
        return failures
    arrived = after.passed - _named(before)
    missing = _not_moved(before.passed - _named(after), arrived)
    if not before.is_complete:
        # No lane could rename a test for as long as an old error keeps one file from loading.
        missing -= _renamed(missing, arrived)
    failures += sorted(missing)
    if before.is_complete and not failures:
        return [STOPPED_EARLY]
    return failures


def lost_tests(before: CheckReport, after: CheckReport) -> list[Weakening]:
    """The tests that ran before, and are now skipped or gone."""
    ran = before.passed | (before.failed.keys() - before.findings)
    lost = [_weakening("skips", test) for test in sorted(ran & after.skipped)]
    lost += [_weakening("removes", test) for test in sorted(_gone(ran, before, after))]
    if len(lost) <= MAX_LOST_TESTS:
        return lost
    rest = Weakening("", f"skips or removes {len(lost) - MAX_LOST_TESTS} more tests")
    return [*lost[:MAX_LOST_TESTS], rest]


def are_new(before: CheckReport, tests: Collection[str]) -> bool:
    """Whether one of these tests surely did not exist before."""
    known = {_title(test) for test in _named(before)}
    return bool(before.passed) and before.names_every_test and not known >= set(map(_title, tests))


def is_explained(lost: Weakening, by: Collection[Weakening]) -> bool:
    """Whether a change to the files, which is named already, accounts for a lost test."""
    title = _title(f"::{lost.what.partition(' the test ')[2]}")
    for each in by:
        is_whole_file = "test file" in each.what and each.path.endswith(lost.path)
        if is_whole_file or re.search(rf"\W{re.escape(title)}$", each.what):
            return True
    return False


def _less_moved(failures: list[str], before: CheckReport, after: CheckReport) -> list[str]:
    """A test that failed before is no new failure in another file."""
    left = Counter(map(_whole_title, before.failed.keys() - before.findings - _named(after)))
    known = _named(before)
    kept = []
    for test in failures:
        if test not in known and left[_whole_title(test)] > 0:
            left[_whole_title(test)] -= 1
        else:
            kept.append(test)
    return kept


def _whole_title(test: str) -> str:
    return _SEPARATOR.split(test, maxsplit=1)[-1]


def _gone(ran: Set[str], before: CheckReport, after: CheckReport) -> set[str]:
    # Where passes are not named, a test that was fixed looks just like one that was removed.
    names_passes = before.names_every_test and after.names_every_test
    if not (names_passes and after.is_complete and (before.passed or after.passed)):
        return set()
    running = after.passed | after.failed.keys()
    arrived = running - _named(before)
    still_running = {_without_parameters(test) for test in running}
    missing = {
        test for test in ran - _named(after) if _without_parameters(test) not in still_running
    }
    gone = _not_moved(missing, arrived)
    return gone - _renamed(gone & before.passed, _not_moved(arrived, missing))


def _not_moved(missing: Set[str], arrived: Set[str]) -> set[str]:
    """Those of `missing` whose titles have not turned up in another place."""
    titles = {_title(test) for test in arrived}
    return {test for test in missing if _title(test) not in titles}


def _renamed(missing: Set[str], arrived: Set[str]) -> set[str]:
    """A report has only names, so a test that takes another's place in its file is taken for it."""
    places = Counter(_path(test) for test in {_without_parameters(test) for test in arrived})
    renamed = set()
    for test in sorted({_without_parameters(test) for test in missing}):
        if places[_path(test)] > 0:
            places[_path(test)] -= 1
            renamed.add(test)
    return {test for test in missing if _without_parameters(test) in renamed}


def _named(report: CheckReport) -> frozenset[str]:
    return report.passed | report.skipped | frozenset(report.failed)


def _without_parameters(test: str) -> str:
    place, separator, rest = test.partition("::")
    return place + separator + _PARAMETERS.sub("", rest)


def _title(test: str) -> str:
    parts = _SEPARATOR.split(_without_parameters(test))
    # Some tools name no passing test, but only its file or package.
    return parts[-1] if len(parts) > 1 else basename(test)


def _path(test: str) -> str:
    """The file, package or suite. Empty for a test that has only a title."""
    parts = _SEPARATOR.split(test, maxsplit=1)
    return parts[0] if len(parts) > 1 else ""


def _weakening(verb: str, test: str) -> Weakening:
    return Weakening(_path(test), f"{verb} the test {_whole_title(test)}")
