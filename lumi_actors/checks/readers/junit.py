"""Reads JUnit XML, and joins it to what the text has shown."""

from collections.abc import Iterator
from itertools import takewhile
from posixpath import basename
from typing import TYPE_CHECKING

from lumi_actors.checks.readers.pytest import NOT_COLLECTED
from lumi_actors.checks.readers.results import Results, UnreadableError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from junitparser import JUnitXml, TestCase


def read_junit(document: bytes) -> Results:
    results = Results()
    if not document.strip():
        return results
    report = _parse(document)
    for suite in report:
        is_pytest = suite.name == "pytest" or report.name == "pytest tests"
        for case in suite:
            if is_pytest:
                _add_pytest_case(results, case)
            else:
                place = case.classname or suite.name
                _add_case(results, case, "::".join(filter(None, [place, case.name])))
    return results


def fill_in(results: Results, junit: Results) -> None:
    """Adds to the results of the text those that only the XML names."""
    named = {_without_folder(name) for name in results.failed}
    for name, count in junit.failed.items():
        if _without_folder(name) not in named:
            results.failed[name] = count
            results.unnamed_failures = max(0, results.unnamed_failures - count)
    results.findings |= junit.findings & results.failed.keys()
    results.unnamed_passes = max(0, results.unnamed_passes - len(junit.passed - results.passed))
    results.passed |= junit.passed
    results.skipped |= junit.skipped
    results.is_complete = results.is_complete and junit.is_complete


def _parse(document: bytes) -> "JUnitXml":
    from xml.etree import ElementTree

    from junitparser import JUnitXml, JUnitXmlError

    class PlainTreeBuilder(ElementTree.TreeBuilder):
        def doctype(self, *_: object) -> None:
            # Entities, which can grow without bound or name a file, are declared in a doctype.
            raise UnreadableError("a doctype in a JUnit report")

    try:
        root = ElementTree.fromstring(document, ElementTree.XMLParser(target=PlainTreeBuilder()))
        return JUnitXml.fromroot(_flattened(root))  # type: ignore[arg-type]
    except (ElementTree.ParseError, JUnitXmlError, LookupError, ValueError) as error:
        raise UnreadableError(str(error)) from error


def _flattened(root: "Element") -> "Element":
    """Every suite as a child of the root, since junitparser would recurse into nested ones.

    Cases directly under the root, as node writes them, get a suite too.
    """
    if root.tag not in ("testsuites", "testsuite"):
        raise UnreadableError("not a JUnit report")
    flat = root.makeelement("testsuites", root.attrib)
    for element in root.iter():
        if element.tag in ("testsuites", "testsuite"):
            suite = root.makeelement("testsuite", element.attrib)
            suite.extend(element.findall("testcase"))
            flat.append(suite)
    return flat


def _add_case(results: Results, case: "TestCase", name: str) -> None:
    from junitparser import Skipped

    failures = [result for result in case.result if not isinstance(result, Skipped)]
    for _ in failures:
        results.add_failure(name)
    if case.is_skipped:
        results.add_skip(name)
    elif not failures:
        results.add_pass(name)


def _add_pytest_case(results: Results, case: "TestCase") -> None:
    if not case.name:
        return  # the test that was running when pytest was interrupted
    if case.classname:
        _add_case(results, case, "::".join([*_node_path(case.classname), case.name]))
    elif not case.is_skipped and case.result:
        results.add_blocker("::".join(_node_path(case.name)), NOT_COLLECTED)


def _node_path(dotted: str) -> Iterator[str]:
    """The file and then the classes, which pytest has joined with dots."""
    parts = dotted.split(".")
    classes = list(takewhile(lambda part: part[:1].isupper(), reversed(parts[1:])))
    yield "/".join(parts[: len(parts) - len(classes)]) + ".py"
    yield from reversed(classes)


def _without_folder(name: str) -> str:
    """pytest's text gives paths from the working directory, and its XML from the root.

    The text also follows a test's name with the label of a failed subtest.
    """
    path, _, test = name.partition("::")
    if "[" not in test.partition(" ")[0]:
        test = test.partition(" ")[0]
    return f"{basename(path)}::{test}"
