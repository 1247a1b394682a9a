"""The steps of the ladder, and what holds for every kind of file."""

import subprocess
import sys
from codecs import BOM_UTF8

import pytest

from lumi_actors.merge.file_kinds import Unmergeable
from lumi_actors.merge.ladder import MAX_OUTLINED_BYTES, merge_text
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.merging import Collision, Join
from lumi_actors.substrate.git import merge_file

FILLER = b"v0 = 0\nv1 = 1\nv2 = 2\n"
HELPER = b"def helper():\n    return 1\n"


def merge(path, base, current, wanted, allow_checked=True):
    return merge_text(path, base, current, wanted, allow_checked=allow_checked)


def test_changes_to_different_lines_need_no_join():
    assert merge("a.txt", b"a\nb\nc\n", b"A\nb\nc\n", b"a\nb\nC\n") == (b"A\nb\nC\n", (), ())


def test_a_collision_keeps_the_current_lines_and_the_clean_hunks():
    merged = merge("a.txt", b"a\nb\nc\n", b"top\nA\nb\nc\n", b"own\nb\nC\n")
    assert merged.data == b"top\nA\nb\nC\n"
    assert merged.collisions == (Collision(0, 2, base=b"a\n", own=b"own\n"),)


def test_lines_that_look_like_markers_are_only_lines():
    markers = b"<<<<<<< current\n=======\n>>>>>>> wanted\n"
    merged = merge("a.txt", markers + b"a\n", markers + b"b\n", markers + b"c\n")
    assert merged.data == markers + b"b\n"
    assert merged.collisions == (Collision(3, 4, base=b"a\n", own=b"c\n"),)


def test_two_new_files_collide_only_where_they_differ():
    shared = b"1\n2\n3\n4\n"
    merged = merge("a.txt", b"", shared + b"a\n" + shared, shared + b"b\n" + shared)
    assert merged.collisions == (Collision(4, 5, base=b"", own=b"b\n"),)


def test_a_join_says_what_it_joined_and_where():
    merged = merge("a.py", b"def f(a): ...\n", b"def f(a, b): ...\n", b"def f(a, c): ...\n")
    assert merged.joins == (Join("a.py", "checked", "parameters of f", 1),)


def test_without_a_check_only_the_safe_joins_are_made():
    def version(module, argument):
        return b"import os\n" + module + FILLER + b"f(" + argument + b")\n"

    base = version(b"", b"")
    current = version(b"import re\n", b"a")
    merged = merge("a.py", base, current, version(b"import sys\n", b"b"), allow_checked=False)
    assert merged.data == version(b"import re\nimport sys\n", b"a")
    assert merged.collisions == (Collision(6, 7, base=b"f()\n", own=b"f(b)\n"),)


def test_a_definition_lands_although_the_one_beside_it_collides():
    other = b"\n\ndef other():\n    pass\n"
    rival = HELPER.replace(b"1", b"2")
    merged = merge("a.py", b"", HELPER, rival + other)
    assert merged.data == HELPER + other
    assert merged.collisions == (Collision(0, 2, b"", rival, "helper is defined twice"),)


def test_a_rival_far_away_collides_with_the_definition_that_landed():
    rival = HELPER.replace(b"1", b"2")
    merged = merge("a.py", FILLER, FILLER + b"\n\n" + HELPER, rival + b"\n\n" + FILLER)
    assert merged.data == FILLER + b"\n\n" + HELPER
    assert merged.collisions == (Collision(5, 7, b"", rival, "helper is defined twice"),)


def test_a_rename_to_a_name_that_landed_is_taken_back():
    base = FILLER + b"def old():\n    return 2\n"
    merged = merge("a.py", base, HELPER + base, base.replace(b"old", b"helper"))
    assert merged.data == HELPER + base
    assert [collision.own for collision in merged.collisions] == [b"def helper():\n"]


@pytest.mark.parametrize(
    ("path", "base", "current", "wanted", "expected"),
    [
        ("a.py", FILLER, FILLER + HELPER, HELPER + FILLER, HELPER + FILLER),
        (
            "a.py",
            FILLER,
            b"from m import a, b\n" + FILLER,
            FILLER + b"from m import b, c\n",
            b"from m import a, b\n" + FILLER + b"from m import c\n",
        ),
        (
            "a.json",
            b'{\n"a": 1,\n"b": 2\n}\n',
            b'{\n"x": 0,\n"a": 1,\n"b": 2\n}\n',
            b'{\n"a": 1,\n"b": 2,\n"x": 0\n}\n',
            b'{\n"x": 0,\n"a": 1,\n"b": 2\n}\n',
        ),
    ],
)
def test_what_both_added_in_two_places_is_kept_once(path, base, current, wanted, expected):
    merged = merge(path, base, current, wanted, allow_checked=False)
    assert merged.data == expected
    assert merged.collisions == ()


@pytest.mark.parametrize(
    ("path", "head", "first", "second"),
    [
        ("a.py", "", "X = 1\n", "X = 2\n"),
        ("a.py", "", "from a import x\n", "from b import x\n"),
        ("a.js", "", "export const x = 1;\n", "function x() {}\n"),
        ("a.ts", "", "type X = 1;\n", "interface X {}\n"),
        ("a.go", "package a\n", "func (t T) F() {}\n", "func (t *T) F() {}\n"),
        ("a.rs", "", "impl S {\n  fn f() {}\n}\n", "impl S {\n  fn f(a: u8) {}\n}\n"),
        ("a.toml", "", "x = 1\n", "x = 2\n"),
        ("a.yml", "", "x: 1\n", "x: 2\n"),
    ],
)
def test_a_name_defined_twice_collides_though_the_lines_merge(path, head, first, second):
    merged = merge_far_apart(path, head, first, second)
    assert second.encode() not in merged.data
    assert "defined twice" in merged.collisions[0].reason


@pytest.mark.parametrize(
    ("path", "head", "first", "second"),
    [
        ("a.py", "", "@overload\ndef f(a): ...\n", "@overload\ndef f(): ...\n"),
        ("a.py", "", "@x.setter\ndef x(a): ...\n", "@x.deleter\ndef x(): ...\n"),
        ("a.py", "", "if a:\n    X = 1\n", "if b:\n    X = 2\n"),
        ("a.ts", "", "function f(a: 1): void;\n", "function f(a: 2): void;\n"),
        ("a.go", "package a\n", "func init() { a() }\n", "func init() { b() }\n"),
        ("a.go", "package a\n", "func (a A) F() {}\n", "func (b B) F() {}\n"),
        ("a.rs", "", "#[cfg(unix)]\nfn f() {}\n", "#[cfg(windows)]\nfn f() {}\n"),
        ("a.rs", "", "impl S { fn f() {} }\n", "impl S { fn g() {} }\n"),
        ("a.toml", "", "[[bin]]\nx = 1\n", "[[bin]]\nx = 2\n"),
    ],
)
def test_some_names_may_be_defined_twice(path, head, first, second):
    merged = merge_far_apart(path, head, first, second)
    assert merged.joins == ()
    assert merged.collisions == ()


def merge_far_apart(path, head, first, second):
    middle = "# middle\n" if path.endswith((".py", ".toml", ".yml")) else "// middle\n"
    texts = (middle, first + middle, middle + second)
    return merge(path, *((head + text).encode() for text in texts))


def test_a_name_that_one_side_defines_twice_is_its_own_affair():
    merged = merge("a.py", FILLER, b"import os\n" + FILLER, FILLER + b"v0 = 5\n")
    assert merged.collisions == ()


def test_it_stays_its_own_affair_when_the_other_side_renames_the_class():
    base = b"class A:\n    x = 1\n    y = 1\n"
    merged = merge("a.py", base, base.replace(b"A", b"B"), base + b"    x = 2\n")
    assert merged.collisions == ()


def test_a_clean_merge_that_does_not_parse_collides_at_the_hunk_to_blame():
    base = b"def f(\n    a,\n    # why\n): pass\n" + FILLER
    current = base.replace(b"a,", b"a=1,")
    wanted = base.replace(b"why\n", b"why\n    b,\n") + b"v3 = 3\n"
    merged = merge("a.py", base, current, wanted)
    assert merged.data == current + b"v3 = 3\n"
    assert [collision.own for collision in merged.collisions] == [b"    b,\n"]


def test_syntax_that_no_parser_knows_does_not_block_a_clean_merge():
    base = b"a = 1\n$$ new syntax $$\nb = 2\n"
    merged = merge("a.py", base, base.replace(b"1", b"3"), base.replace(b"2", b"4"))
    assert merged == (b"a = 3\n$$ new syntax $$\nb = 4\n", (), ())


def test_a_file_that_does_not_parse_gets_no_join():
    base = b"def broken(:\nimport os\n"
    assert merge("a.py", base, base + b"import a\n", base + b"import b\n").collisions


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: BOM_UTF8 + text.encode(),
        lambda text: text.removesuffix("\n").encode(),
        lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
        lambda text: text.replace("\n", "\r\n", 1).encode(),
    ],
    ids=["CRLF", "BOM", "no final newline", "Latin-1", "mixed line ends"],
)
def test_a_join_keeps_the_encoding_and_the_line_ends(dress):
    base = 'name = "é"\nsize = 1\n'
    merged = merge("a.py", dress(base), dress(base + "a = 1\n"), dress(base + "b = 2\n"))
    assert merged.data == dress(base + "a = 1\nb = 2\n")


def test_a_collision_has_the_line_ends_of_its_file():
    merged = merge("a.txt", b"a\r\n", b"b\r\n", b"c\r\n")
    assert merged.collisions == (Collision(0, 1, base=b"a\r\n", own=b"c\r\n"),)


@pytest.mark.parametrize(
    ("path", "head", "reason"),
    [
        ("a.bin", b"\0", "it is binary"),
        ("a.txt", "x".encode("utf-16"), "it is UTF-16 text"),
        ("web/package-lock.json", b"", "it is a lock file"),
        ("uv.lock", b"", "it is a lock file"),
        ("a.go", b"// Code generated by stringer. DO NOT EDIT.\n", "it is generated"),
        ("a.py", b"# @generated\n", "it is generated"),
        ("a.js", b"f();" * 1000, "it is minified"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_some_files_have_no_result_by_the_hunk(path, head, reason):
    with pytest.raises(Unmergeable, match=reason):
        merge(path, head, head + b"a = 1\n", head + b"b = 1\n")


def test_a_lock_file_may_merge_cleanly():
    assert merge("uv.lock", b"a\nb\nc\n", b"A\nb\nc\n", b"a\nb\nC\n").data == b"A\nb\nC\n"


@pytest.mark.parametrize("status", [-9, 1, 128, 255])
def test_a_failure_of_git_is_not_a_conflict(monkeypatch, status):
    failure = subprocess.CompletedProcess([], status, b"", b"out of memory")
    monkeypatch.setattr(merge_file, "try_git", lambda *words, **options: failure)
    with pytest.raises(Failed, match="out of memory"):
        merge("a.txt", b"a\n", b"b\n", b"c\n")


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = " + "[" * 3000, "]" * 3000 + "\n"),
        ("a.toml", "x = " + "[" * 3000, "]" * 3000 + "\n"),
        ("a.py", "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + "f(''", ")\n"),
        ("a.yml", "".join(" " * n + "a:\n" for n in range(300)) + " " * 300 + "[", "]\n"),
        ("a.py", "#\n" * (MAX_OUTLINED_BYTES // 2) + "x = [", "]\n"),
    ],
    ids=["Python brackets", "TOML brackets", "Python blocks", "YAML blocks", "size"],
)
def test_past_the_limits_a_conflict_is_a_collision(path, before, after):
    texts = [(before + items + after).encode() for items in ("1", "1, 2", "1, 3")]
    assert len(merge(path, *texts).collisions) == 1


def test_many_lanes_from_one_base_all_land_by_safe_joins():
    base = b"import os\n\n\ndef test_base():\n    assert os\n"

    def with_features(numbers):
        imports = b"".join(b"import m%d\n" % number for number in numbers)
        tests = b"".join(b"\n\ndef test_%d():\n    assert os\n" % number for number in numbers)
        return base.replace(b"os\n", b"os\n" + imports, 1) + tests

    current = base
    for number in range(64):
        current = merge("a.py", base, current, with_features([number]), allow_checked=False).data
    assert current == with_features(range(64))


def test_no_grammar_is_loaded_on_import():
    script = "import sys, lumi_actors.merge.ladder; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in modules if name.startswith(("tree_sitter_", "yaml"))] == []
