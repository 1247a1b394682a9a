import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.context.excerpts import CHARACTERS_PER_LINE, excerpt, stub
from lumi_actors.messages.conversation import Call


def reading(path):
    return Call("id", "read_file", json.dumps({"path": path}))


def running(command):
    return Call("id", "execute_command", json.dumps({"command": command}))


def filler(count, word="noise"):
    return "".join(f"{word} {number}\n" for number in range(count))


@pytest.mark.parametrize(
    ("path", "middle"),
    [
        ("a.py", "import late\nclass Deep:\n    def method(self): pass\n"),
        ("a.ts", "export const arrow = () => 1;\n"),
        ("A.java", "public class Deep {}\n"),
        ("a.md", "## A heading\n"),
    ],
)
def test_a_file_keeps_its_ends_and_its_definitions(path, middle):
    kept = excerpt(reading(path), filler(500, "a =") + middle + filler(500, "b ="), 60)
    assert kept.startswith("a = 0\n")
    assert kept.endswith("b = 499")
    assert middle in kept


def test_a_log_keeps_its_failures_and_loses_its_noise():
    frames = "".join(
        f'  File "/v/site-packages/m{n}.py", line 1, in f\n    f()\n' for n in range(9)
    )
    head = f"{'=' * 30} session {'=' * 30}\n1%\r50%\rdone  \n" + "same\n" * 50
    head += f"GET https://example.com/a?{'q' * 50}\n{frames}"
    middle = "before\nAssertionError: 1 != 2\nafter\n"
    log = head + filler(900, "test_error_case PASSED") + middle + filler(900) + "[Exit code 1.]"
    kept = excerpt(running("pytest"), log, 60)
    assert kept.startswith("[====] session\ndone\nsame [x50 repeated]\n")
    assert all(part in kept for part in ("?[params_compacted]", "[7 library frames]", middle))
    assert (
        stub(running("pytest"), log) == f"[lines 1-{log.count(chr(10))} left out]\n[Exit code 1.]"
    )


LINES = ["", "  ", "    indented  ", "=" * 40, "same", "ERROR x", "def f():", "x" * 5000, "a\rb"]
texts = st.lists(
    st.tuples(st.sampled_from(LINES), st.integers(1, 90)), min_size=1, max_size=12
).map(lambda runs: "".join(f"{line}\n" * count for line, count in runs))


@given(texts, st.sampled_from([reading("a.py"), running("cat a"), running("make")]))
def test_files_and_diffs_are_only_ever_cut_and_each_gap_names_its_lines(text, call):
    text = "@@ -1 +1 @@\n" + text
    source = text.removesuffix("\n").split("\n")
    at = 0
    for line in excerpt(call, text, 40).split("\n"):
        gap = re.fullmatch(r"\[lines (\d+)-(\d+) left out\]", line)
        if gap:
            assert int(gap[1]) == at + 1
            at = int(gap[2])
        else:
            assert line in (source[at], "x" * 300 + "[4,700 characters left out]")
            at += 1
    assert at == len(source)


@pytest.mark.parametrize(
    "text",
    [
        "x" * 3_000_000,
        "ERROR: it failed\nok\n" * 30_000,
        f"{'ERROR ' * 2000}\n" * 300,
        "\n" * 50_000,
    ],
    ids=["minified", "dense", "wide", "blank"],
)
@pytest.mark.parametrize("call", [reading("a.js"), running("make")], ids=["file", "log"])
def test_the_budget_holds(text, call):
    kept = excerpt(call, text, 60)
    assert len(kept) <= 61 * CHARACTERS_PER_LINE
    assert len([line for line in kept.split("\n") if not line.startswith("[lines")]) <= 60


def test_the_gaps_in_a_part_of_a_file_have_the_files_own_numbers():
    part = "[Lines 2001 to 2400 of 3000.]\n" + "".join(f"{n}\n" for n in range(2001, 2401))
    before, first, last, after = re.search(
        r"(\d+)\n\[lines (\d+)-(\d+) of the file left out\]\n(\d+)", excerpt(reading("a"), part, 60)
    ).groups()
    assert (int(first), int(last)) == (int(before) + 1, int(after) - 1)
