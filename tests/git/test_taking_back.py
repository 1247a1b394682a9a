import itertools
import json

import pytest

from lumi_actors.merge.carrying import take_back
from lumi_actors.messages.host import REGULAR
from lumi_actors.substrate.git.message import commit_message
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.patches import Conflict
from lumi_actors.substrate.git.trees import Change, Entry


@pytest.fixture
def without(tmp_path):
    """The text `now`, less the change from `before` to `after`."""
    objects = Objects(tmp_path / "shadow.git")

    def stored(*texts):
        return [Entry(REGULAR, objects.write(text.encode())) for text in texts]

    def run(path, before, after, now, undone=()):
        others = [Change(path, *stored(*sides)) for sides in undone]
        left = take_back(objects, Change(path, *stored(before, after)), *stored(now), others)
        return objects.read(left.id).decode()

    return run


def each(form, names):
    return "".join(form.replace("NAME", name) for name in names)


FILES = {
    "test_a.py": lambda names: "x = 1\n" + each("\n\n@slow\ndef NAME():\n    assert x\n", names),
    "a.go": lambda names: "package a\n" + each("\nfunc NAME() {\n\treturn\n}\n", names),
    "all.py": lambda names: each("import NAME\n", names) + f"__all__ = {json.dumps(names)}\n",
    "from.py": lambda names: f"from lib import {', '.join(['x', *names])}\n",
    "a.json": lambda names: json.dumps(dict.fromkeys(["x", *names], 1), indent=2),
    "dos.md": lambda names: "# Changes\r\n" + each("- NAME\r\n", names) + "- First",
    "new.md": lambda names: (
        "# Changes\n\n" + ("## Next\n\n" + each("- NAME\n", names) + "\n") * bool(names) + "## 1\n"
    ),
    "new.rst": lambda names: (
        ("Next\n----\n\n" + each("- NAME\n", names) + "\n") * bool(names) + "One\n---\n"
    ),
}


@pytest.mark.parametrize("path", FILES)
def test_any_lane_comes_out_wherever_the_others_added(without, path):
    text_of = FILES[path]
    for order in itertools.permutations("abc"):
        for lane in "abc":
            before = text_of([name for name in order if name < lane])
            after = text_of([name for name in order if name <= lane])
            rest = text_of([name for name in order if name != lane])
            assert without(path, before, after, text_of(list(order))) == rest


@pytest.mark.parametrize("path", FILES)
def test_all_lanes_come_out_one_after_another(without, path):
    text_of = FILES[path]
    for order in ("abc", "cba", "bac"):
        for undoing in ("abc", "bac", "acb"):
            now = text_of(list(order))
            undone = {}
            for lane in undoing:
                before = text_of([name for name in order if name < lane])
                after = text_of([name for name in order if name <= lane])
                now = without(path, before, after, now, [undone[name] for name in sorted(undone)])
                undone[lane] = (before, after)
            assert now == text_of([])


@pytest.mark.parametrize(
    "now",
    [
        "def f():\n    one()\n\ndef g(x):\n    two()\n    three()\n",
        "def f():\n    one()\n\n@cache\ndef g(x):\n    two()\n",
        "def f():\n    one()\n\ndef g(x, y):\n    two()\n",
    ],
)
def test_work_that_builds_on_the_lanes_is_a_conflict(without, now):
    before = "def f():\n    one()\n"
    with pytest.raises(Conflict):
        without("a.py", before, f"{before}\ndef g(x):\n    two()\n", now)


@pytest.mark.parametrize(
    ("task", "summary", "subject"),
    [
        ("Add **bold** `--flag`, e.g. for *.py. Then test.", "", "Add bold --flag, e.g. for *.py"),
        ("Fix it.", "## Summary\n- Stop the parser's crash\n- More", "Stop the parser's crash"),
        ("word " * 40, "Done.", ("word " * 14).strip()),
        ("```\ncode\n```", "\0", "Apply a lane's changes"),
    ],
)
def test_a_subject_is_one_plain_sentence(task, summary, subject):
    assert commit_message(task, summary).split("\n")[0] == subject
