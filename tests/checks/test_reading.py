"""The samples are the outputs of the real tools."""

import time
from pathlib import Path

import pytest

from lumi_actors.checks.reading import read_report

SAMPLES = Path(__file__).parent / "samples"

CARGO = {"calc::tests::bad", "calc::src/lib.rs - one"}
CLIPPY = {"src/lib.rs: error: unneeded `return` statement"}
GO = {"example.com/m/a::TestBad", "example.com/m/a::TestBad/one_two"}
GO_BUILD = {"c/c_test.go: undefined: nope", "example.com/m/c: build failed"}
GO_VET = 'e/e_test.go: fmt.Printf format %d has arg "x" of wrong type string'
JAVASCRIPT = {"a.test.js > sum > bad", "a.test.js > top"}
NODE = {"sum", "sum > bad # one", "top", "top > inner", "/project/c.test.js: failed to run"}
TSC = {
    "a.ts: TS2322: Type 'string' is not assignable to type 'number'.",
    "a.ts: TS2322: Type '(x: number) => void' is not assignable to type '(x: string) => void'.",
}
COMPLETE = {
    "cargo_all": CARGO,
    "cargo_quiet": {"tests::bad", "src/lib.rs - one"},
    "eslint": {
        "/project/x.js: 'a' is defined but never used no-unused-vars",
        "/project/y.js: Parsing error: Unexpected token (",
        "eslint: the number of warnings",
    },
    "eslint_warnings": {"eslint: the number of warnings"},
    "go": GO,
    "go_verbose": GO,
    "go_vet": {"c/c_test.go: undefined: nope", GO_VET},
    "jest_coverage": {*JAVASCRIPT, 'coverage: "global" coverage threshold for lines not met'},
    "jest_verbose": JAVASCRIPT,
    "tsc": TSC,
    "tsc_pretty": TSC,
    "vitest_unhandled": {*JAVASCRIPT, "vitest: unhandled error"},
    "vitest_verbose": JAVASCRIPT,
}
INCOMPLETE = {
    "cargo_build": {"tests/api.rs: error[E0308]: mismatched types"},
    "cargo_crash": {"calc::tests::bad", "cargo test --test api: crashed"},
    "cargo_stopped": {"calc::tests::bad"},
    "clippy": CLIPPY,
    "clippy_short": CLIPPY,
    "go_broken": {
        *GO_BUILD,
        GO_VET,
        "example.com/m/d::TestBoom",
        "example.com/m/d: panicked or exited before its tests ended",
        "example.com/m/e: build failed",
    },
    "go_json": GO | GO_BUILD,
    "jest": {*JAVASCRIPT, "c.test.js: failed to run"},
    "jest_bail": JAVASCRIPT,
    "node_spec": NODE,
    "node_tap": NODE,
    "vitest": {*JAVASCRIPT, "c.test.js: failed to run"},
    "vitest_bail": {"a.test.js > sum > bad"},
}
FAILURES = COMPLETE | INCOMPLETE

PYTEST = """\
=========================== short test summary info ============================
FAILED tests/test_lib.py::test_old - assert 1 == 2
1 failed, 2 passed in 0.12s
"""
RUFF = "a.py:2:8: F401 [*] `os` imported but unused\nFound 1 error.\n"
JUNIT = b"""<testsuites><testsuite name="all"><testsuite name="inner">
<testcase classname="app.SumTest" name="adds"/>
<testcase classname="app.SumTest" name="bad"><failure/></testcase>
<testcase name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", FAILURES)
def test_every_failure_is_named(name):
    assert set(read_report(sample(name), [], 1).failed) == FAILURES[name]


@pytest.mark.parametrize("name", FAILURES)
def test_a_run_is_complete_unless_tests_were_kept_from_running(name):
    assert read_report(sample(name), [], 1).is_complete == (name in COMPLETE)


@pytest.mark.parametrize("name", FAILURES)
def test_an_unknown_tool_that_comes_last_makes_the_run_unreadable(name):
    assert read_report(sample(name) + "spellcheck: 3 typos\n", [], 1) is None


@pytest.mark.parametrize("first", FAILURES)
def test_two_tools_in_one_output_are_both_read(first):
    for second in FAILURES:
        report = read_report(f"{sample(first)}\n{sample(second)}{RUFF}{PYTEST}", [], 1)
        assert report, second
        assert len(report.failed) >= len(FAILURES[first] | FAILURES[second]), second


@pytest.mark.parametrize(
    ("name", "lost_line"),
    [
        ("cargo_all", "    tests::bad\n"),
        ("clippy", " --> src/lib.rs:4:23\n"),
        ("eslint", "  1:5  error  Parsing error: Unexpected token (\n"),
        ("jest", "  ● top\n"),
        ("node_tap", "not ok "),
        ("vitest", " FAIL  a.test.js > top\n"),
    ],
)
def test_failures_must_add_up_to_the_totals(name, lost_line):
    assert read_report(sample(name).replace(lost_line, ""), [], 1) is None


@pytest.mark.parametrize(
    ("name", "passed", "skipped"),
    [
        ("cargo_all", "api::outer", "calc::tests::slow"),
        ("go_json", "example.com/m/b::TestOk", "example.com/m/a::TestSkip"),
        ("node_spec", "sum > adds", "sum > some day"),
        ("node_tap", "sum > adds", "sum > later"),
    ],
)
def test_passes_and_skips_are_named_where_the_tool_lists_them(name, passed, skipped):
    report = read_report(sample(name), [], 1)
    assert passed in report.passed
    assert skipped in report.skipped
    assert report.names_every_test


@pytest.mark.parametrize("name", ["cargo_quiet", "go", "jest", "vitest"])
def test_a_report_says_when_passes_have_no_names(name):
    assert not read_report(sample(name), [], 1).names_every_test


def test_an_exit_inside_a_go_test_is_not_hidden_by_an_old_failure():
    output = "--- FAIL: TestOld (0.00s)\nexit status 1\nFAIL\tm/a\t0.003s\nFAIL\n"
    assert "m/a: panicked or exited before its tests ended" in read_report(output, [], 1).failed


def test_a_missed_coverage_threshold_is_not_hidden_by_an_old_failure():
    output = "FAIL Required test coverage of 90% not reached. Total coverage: 50.00%\n" + PYTEST
    assert "coverage: is below the threshold" in read_report(output, [], 1).failed


def test_a_pass_needs_no_explanation():
    assert read_report("all is well\n", [], 0).failed == {}


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("something broke\n", 1),
        ("3 passed in 0.1s\n", 1),
        (PYTEST.replace("1 failed", "2 failed"), 1),
        (PYTEST, 3),
        (PYTEST, 137),
        (PYTEST, -9),
        ("sh: 1: mypy: not found\n" + PYTEST, 1),
        (PYTEST + "make: *** [Makefile:2: test] Killed\n", 2),
        (PYTEST + "make: *** [Makefile:2: test] Error 1\nmake: *** [Makefile:4: x] Error 1\n", 2),
        ("3 typos\nmake: *** [Makefile:2: x] Error 1\n" + PYTEST, 2),
    ],
)
def test_a_status_that_the_failures_do_not_explain_is_unreadable(output, code):
    assert read_report(output, [], code) is None


@pytest.mark.parametrize(
    "epilogue",
    [
        "make: *** [Makefile:2: test] Error 1\n",
        "make[1]: *** [Makefile:2: test] Error 1\nmake[1]: Leaving directory '/project/a'\n"
        "make: *** [Makefile:2: all] Error 2\n",
        "make: *** [Makefile:2: test] Error 1\nSuccess: no issues found in 1 source file\n"
        "make: Target 'check' not remade because of errors.\n",
        "npm error Lifecycle script `test` failed with error:\nnpm error code 1\n",
        "py: exit 1 (0.31 seconds) /project> pytest pid=7\n"
        "  py: FAIL code 1 (0.33=setup[0.02]+cmd[0.31] seconds)\n"
        "  evaluation failed :( (0.38 seconds)\n",
    ],
)
def test_what_a_runner_adds_to_a_failure_is_no_second_failure(epilogue):
    assert read_report(PYTEST + epilogue, [], 2).failed == {"tests/test_lib.py::test_old": 1}


def test_a_name_has_no_temporary_path_or_address():
    output = PYTEST.replace("test_old", "test_old[/tmp/tmpk3j_x9ab/f-<A object at 0x7f3a>]")
    failed = read_report(output, [], 1).failed
    assert failed == {"tests/test_lib.py::test_old[/tmp/tmp/f-<A object>]": 1}


def test_junit_from_any_tool_is_read():
    report = read_report("BUILD FAILURE\n", [JUNIT], 1)
    assert report.failed == {"app.SumTest::bad": 1}
    assert report.passed == {"app.SumTest::adds"}
    assert report.skipped == {"inner::later"}


def test_junit_explains_only_one_step():
    output = "make: *** [Makefile:2: a] Error 1\n3 typos\nmake: *** [Makefile:4: b] Error 1\n"
    assert read_report(output, [JUNIT], 2) is None


@pytest.mark.parametrize(
    "document",
    [
        JUNIT[:-20],
        b"\xff\xfe\0",
        b"<html/>",
        b'<?xml version="1.0" encoding="nonsense"?><testsuite/>',
        b'<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><testsuite name="&b;"/>',
    ],
)
def test_broken_junit_is_unreadable(document):
    assert read_report(PYTEST, [document], 1) is None


def test_deeply_nested_junit_is_read():
    document = b"<testsuite>" * 5000 + b'<testcase name="a"/>' + b"</testsuite>" * 5000
    assert read_report("", [document], 0).passed == {"a"}


@pytest.mark.parametrize(
    "start", ["", "FAILED ", "SUBFAILED", "a.py:1: error: ", "FAIL ", "ERROR: ", " ✓ ", "1 passed"]
)
def test_long_lines_take_linear_time(start):
    fillers = [" ", "1", "a::", "a.py:1", " (1", "[", " - ", "=", "!", "a-", "/a", "threshold "]
    lines = [start + filler * 10_000 + "." for filler in fillers]
    summary = "= short test summary info =\n"
    output = "\n".join([*map(sample, FAILURES), summary, *lines])
    started = time.process_time()
    read_report(output, [], 1)
    assert time.process_time() - started < 1
