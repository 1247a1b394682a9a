import pytest

from lumi_actors.checks.ratchet import MAX_LOST_TESTS, STOPPED_EARLY, lost_tests, new_failures
from lumi_actors.messages.checks import CheckReport, Weakening


def report(passed=(), failed=(), skipped=(), **fields):
    counts = {name: failed.count(name) for name in failed}
    return CheckReport(counts, frozenset(passed), frozenset(skipped), **fields)


def test_an_old_failure_is_not_new():
    assert new_failures(report(failed=["a", "b"]), report(failed=["a"])) == []


def test_what_passed_must_pass_and_what_is_new_must_pass():
    before = report(passed=["a"], failed=["old"])
    assert new_failures(before, report(failed=["old", "a", "new"])) == ["a", "new"]


def test_one_more_of_a_finding_is_new():
    assert new_failures(report(failed=["F401"]), report(failed=["F401", "F401"])) == ["F401"]


def test_tests_that_an_early_stop_kept_from_running_are_named():
    before = report(passed=["a.py::one", "a.py::two"], failed=["old"])
    after = report(passed=["a.py::one"], failed=["old"], is_complete=False)
    assert new_failures(before, after) == ["a.py::two"]


def test_a_new_early_stop_is_worse_even_where_passes_have_no_names():
    after = report(failed=["old"], is_complete=False)
    assert new_failures(report(failed=["old"]), after) == [STOPPED_EARLY]


def test_a_test_can_be_renamed_while_another_file_does_not_load():
    before = report(passed=["a.py::one"], failed=["b.py"], is_complete=False)
    after = report(passed=["a.py::uno"], failed=["b.py"], is_complete=False)
    assert new_failures(before, after) == []


def test_skipped_and_removed_tests_are_lost():
    before = report(passed=["a.py::one", "a.py::two"], failed=["a.py::old"])
    after = report(passed=["a.py::one"], skipped=["a.py::old"])
    assert lost_tests(before, after) == [
        Weakening("a.py", "skips the test old"),
        Weakening("a.py", "removes the test two"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a.py::test_one", "b.py::TestAll::test_one"),
        ("a.py::test_one[1]", "a.py::test_one[a::b]"),
        ("a.py::test_one", "a.py::test_uno"),
        ("m/a::TestOne/first", "m/b::TestOne/second"),
        ("sum > adds", "addition > adds"),
    ],
)
def test_a_test_that_lives_on_under_another_name_is_not_lost(old, new):
    assert lost_tests(report(passed=[old]), report(passed=[new])) == []


def test_a_namesake_that_was_always_there_does_not_stand_in():
    before = report(passed=["a.py::one", "b.py::one"])
    assert lost_tests(before, report(passed=["b.py::one"])) == [
        Weakening("a.py", "removes the test one")
    ]


def test_a_new_test_does_not_stand_in_for_one_that_failed():
    lost = lost_tests(report(failed=["a.py::old"]), report(passed=["a.py::easy"]))
    assert lost == [Weakening("a.py", "removes the test old")]


def test_a_fixed_finding_is_not_lost():
    before = report(passed=["a"], failed=["F401"], findings=frozenset(["F401"]))
    assert lost_tests(before, report(passed=["a"])) == []


def test_a_fixed_test_is_not_lost_where_passes_have_no_names():
    before = report(passed=["m/b"], failed=["m/a::TestOld"], names_every_test=False)
    assert lost_tests(before, report(passed=["m/a", "m/b"], names_every_test=False)) == []


def test_the_list_of_lost_tests_is_bounded():
    before = report(passed=[f"a.py::test_{number}" for number in range(MAX_LOST_TESTS + 5)])
    lost = lost_tests(before, report())
    assert lost[MAX_LOST_TESTS:] == [Weakening("", "skips or removes 5 more tests")]


def test_an_old_failure_that_moves_to_another_file_is_not_new():
    before = CheckReport(failed={"test_a.py::test_old": 1})
    after = CheckReport(failed={"tests/test_a.py::test_old": 1, "tests/test_b.py::test_old": 1})
    assert len(new_failures(before, after)) == 1
