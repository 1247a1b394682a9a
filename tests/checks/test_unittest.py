import subprocess
import sys

import pytest

from lumi_actors.checks.reading import read_report
from lumi_actors.checks.running import to_the_end

TESTS = '''\
import unittest

class Sum(unittest.TestCase):
    def test_adds(self):
        """Has a docstring."""
        print("ERROR: only a log line")

    def test_old(self):
        self.fail()

    def test_parts(self):
        for number in (0, 1):
            with self.subTest(number=number):
                1 / number

    @unittest.skip("why")
    def test_later(self):
        pass

    @unittest.expectedFailure
    def test_known(self):
        """Has one too."""
        self.fail()

    @unittest.expectedFailure
    def test_mended(self):
        pass
'''
FAILED = {
    "test_lib::Sum::test_old": 1,
    "test_lib::Sum::test_parts[(number=0)]": 1,
    "test_lib::Sum::test_mended": 1,
}


@pytest.fixture
def check(tmp_path):
    (tmp_path / "test_lib.py").write_text(TESTS)

    def check(options=""):
        command = to_the_end(f"{sys.executable} -u -m unittest {options} 2>&1")
        run = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True)
        return read_report(run.stdout, [], run.returncode)

    return check


@pytest.mark.parametrize("options", ["", "-v", "-f"])
def test_failures_are_named(check, options):
    report = check(options)
    assert report.failed == FAILED
    assert report.is_complete
    assert report.names_every_test == (options == "-v")


def test_a_verbose_run_names_the_other_tests_too(check):
    report = check("-v")
    assert report.passed == {"test_lib::Sum::test_adds"}
    assert report.skipped == {"test_lib::Sum::test_later", "test_lib::Sum::test_known"}


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("import missing\n", "test_more: cannot be imported"),
        (f"{TESTS}\ndef setUpModule(): 1 / 0\n", "test_more: setUpModule fails"),
    ],
    ids=["import", "set-up"],
)
def test_what_keeps_tests_from_running_makes_the_run_incomplete(check, tmp_path, code, failure):
    (tmp_path / "test_more.py").write_text(code)
    report = check("-v")
    assert report.failed == FAILED | {failure: 1}
    assert not report.is_complete


def test_a_run_that_ends_early_is_unreadable(check, tmp_path):
    (tmp_path / "test_more.py").write_text("import os\nos._exit(1)\n")
    assert check() is None
