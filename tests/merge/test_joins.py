"""What is joined in each language, and what never is.

In an example, «this» is what the current version added and ⟦this⟧ is what the lane added.
"""

import re

import pytest

from lumi_actors.merge.ladder import merge_text

SAFE = [
    ("a.py", "import os\n«import re\n»⟦import sys\n⟧"),
    ("a.py", "# Licence\n\n«import a\n»⟦import b\n⟧import os\n"),
    ("a.py", "from m import a«, b»⟦, c⟧  # noqa\n"),
    ("a.py", "from m import (\n    a,\n«    b,\n»⟦    c,  # why\n⟧)\n"),
    ("a.py", "«from m import b\n»⟦import re\n⟧from m import a«, c»\n"),
    ("a.py", "import os\n⟦import re\n⟧«\n\ndef f():\n    pass\n»"),
    ("a.py", '__all__ = ["a"«, "b"»⟦, "c"⟧]\n'),
    ("a.py", "x = 1\n«\n\n@mark\ndef f():\n    pass\n»⟦\n\n# Why.\n@mark\ndef g():\n    pass\n⟧"),
    ("a.py", "class A:\n    x = 1\n«\n    def f(self): ...\n»⟦\n    def g(self): ...\n⟧"),
    ("a.py", 'f({"a": 1«, "b": 2»⟦, "c": 3⟧})\n'),
    ("a.js", 'import { a«, b»⟦, c⟧ } from "m";\n«import d from "d";\n»⟦import e from "e";\n⟧'),
    ("a.js", "module.exports = {\n  a,\n«  b,\n»⟦  c() {},\n⟧};\n"),
    ("a.js", 'describe("x", () => {\n  f();\n«  it("a", g);\n»⟦  it("b", g);\n⟧});\n'),
    ("a.ts", "interface A {\n  a: 1;\n«  b: 2;\n»⟦  c(): 3;\n⟧}\n"),
    ("a.ts", "class A {\n  a = 1;\n«\n  @d\n  get b() {}\n»⟦\n  @d\n  set b(v) {}\n⟧}\n"),
    ("a.tsx", "export { a«, b»⟦, c⟧ };\n«export const D = <p />;\n»⟦export const E = <p />;\n⟧"),
    ("a.go", 'package a\n\nimport (\n\t"fmt"\n«\t"io"\n»⟦\t"os"\n⟧)\n'),
    ("a.go", "package a\n«\n// F is.\nfunc F() {\n}\n»⟦\n// G is.\nfunc (t T) G() {\n}\n⟧"),
    ("a.go", "package a\n\ntype T struct {\n\tA int\n«\tB int\n»⟦\tC int\n⟧}\n"),
    ("a.rs", "use m::{a«, b»⟦, c⟧};\n«mod d;\n»⟦mod e;\n⟧"),
    ("a.rs", "struct S {\n    a: u8,\n«    b: u8,\n»⟦    /// Why.\n    #[x]\n    c: u8,\n⟧}\n"),
    (
        "a.rs",
        "mod t {\n    use a;\n«\n    #[test]\n    fn a() {}\n»⟦\n    #[test]\n    fn b() {}\n⟧}\n",
    ),
    ("a.json", '{\n  "a": 1«,\n  "b": 2»⟦,\n  "c": 3⟧\n}\n'),
    ("tsconfig.json", '{\n  // Why.\n  "a": 1,\n«  "b": 2,\n»⟦  "c": 3,\n⟧}\n'),
    ("Cargo.toml", '[dependencies]\na = "1"\n⟦c = "3"\n⟧«\n[features]\nb = []\n»'),
    ("pyproject.toml", '[project]\ndependencies = [\n  "a",\n«  "b>=1",\n»⟦  "c",\n⟧]\n'),
    ("requirements.txt", "-r base.txt\na==1  # Why.\n«b>=2\n»⟦# For c.\nc\n⟧"),
    ("a.yml", "jobs:\n  a: 1\n«  b:\n    x: 1\n»⟦  # Why.\n  c:\n    x: 1\n⟧"),
    ("CHANGELOG.md", "# Changes\n\n«- Add b,\n  at length.\n»⟦- Add c.\n⟧- Add a.\n"),
    ("CHANGELOG.md", "## Next\n\n- Add a.\n⟦- Add c.\n⟧«\n### Fixed\n\n- Fix b.\n»"),
    ("CHANGES.md", "Added a.\n«Added b.\n»⟦Added c.\n⟧"),
    ("CHANGES.rst", "Next\n----\n\n-   Add a.\n«-   Add b.\n»⟦-   Add c.\n⟧\n\n1.0\n---\n"),
]
CHECKED = [
    ("a.py", "def f(a«, b=1»⟦, c=2⟧, **rest): ...\n"),
    ("a.py", "f(\n    a«,\n    b=1»⟦,\n    c=2⟧\n)\n"),
    ("a.py", "def f(a):\n«    a += 1\n»⟦    if a:\n        g()\n⟧    return a\n"),
    ("a.py", 'def f():\n    """Do it.«\n\n    B.»⟦\n\n    C.⟧\n    """\n'),
    ("a.py", "def f():\n    g()\n⟦    h()\n⟧«    return 1\n»"),
    ("a.py", "def f():\n    g()\n«    a()\n    flush()\n»⟦    b()\n    flush()\n⟧"),
    ("a.py", "names = [a«, b»⟦, c⟧]\n"),
    ("a.py", "x = f(a«1») + b⟦2⟧\n"),
    ("a.py", "a = 1«0»\nb = 2⟦0⟧\n"),
    ("a.py", "def f():\n    a()\n«    b()\n»⟦\n\ndef g(): ...\n⟧"),
    ("a.js", "/**\n * Do it.\n« * @param a\n»⟦ * @param b\n⟧ */\nfunction f(x«, a»⟦, b⟧) {}\n"),
    ("a.tsx", "const a = <p a={1}« b={2}»⟦ c={3}⟧ />;\n"),
    ("a.go", "package a\n\nfunc F() {\n«\tb := 1\n»⟦\tc := 2\n⟧}\n"),
    ("a.go", "package a\n\nconst (\n\tA = iota\n«\tB\n»⟦\tC\n⟧)\n"),
    ("a.rs", "enum E {\n    A,\n«    B,\n»⟦    C(u8),\n⟧}\n"),
    ("a.json", "[1«, 2»⟦, 3⟧]\n"),
    ("a.toml", 'x = 1\n«\n[[bin]]\nname = "a"\n»⟦\n[[bin]]\nname = "b"\n⟧'),
    ("a.yml", "steps:\n  - run: a\n«  - run: b\n»⟦  - run: c\n⟧"),
]
NEVER = [
    ("a.py", "x = 1\n«def f():\n    return 1\n»⟦def f():\n    return 2\n⟧"),
    ("a.py", "LIMIT = 1«0»⟦ * 3⟧\n"),
    ("a.py", "def f():\n    g()\n«    x = 1\n»⟦    x = 2\n⟧"),
    ("a.py", "def f():\n    g()\n«    return 1\n»⟦    return 2\n⟧"),
    ("a.py", "def f(a«, b=1»⟦, b=2⟧): ...\n"),
    ("a.py", "def f(a«, b=1»⟦, c⟧): ...\n"),
    ("a.py", "x.f(⟦1⟧)«.g()»\n"),
    ("a.py", "ok = a« or b»⟦ or c⟧\n"),
    ("a.py", 'text = "«a »b⟦ c⟧"\n'),
    ("a.js", "f();\n«export default 1;\n»⟦export default 2;\n⟧"),
    ("a.go", 'package a\n\nimport (\n«\t"math/rand"\n»⟦\t"crypto/rand"\n⟧)\n'),
    ("a.rs", "use a;\n«use b::Error;\n»⟦use c::Error;\n⟧"),
    ("a.json", '{"a": 1«, "b": {"x": 1}»⟦, "b": {"y": 2}⟧}\n'),
    ("pyproject.toml", 'dependencies = ["a"«, "b>=1"»⟦, "B<1"⟧]\n'),
    ("a.yml", "a: 1\n«b: 2\n»⟦b: 3\n⟧"),
    ("a.txt", "names = [«a»⟦b⟧]\n"),
    ("README.md", "- a\n«- b\n»⟦- c\n⟧"),
]


def version(example, without=""):
    for opening, closing in ("«»", "⟦⟧"):
        if opening in without:
            example = re.sub(f"{opening}[^{closing}]*{closing}", "", example)
    return re.sub("[«»⟦⟧]", "", example).encode()


def merge(path, example, allow_checked):
    base = version(example, without="«⟦")
    current = version(example, without="⟦")
    wanted = version(example, without="«")
    return merge_text(path, base, current, wanted, allow_checked=allow_checked)


@pytest.mark.parametrize(("path", "example"), SAFE)
def test_safe_joins(path, example):
    merged = merge(path, example, allow_checked=False)
    assert merged.data == version(example)
    assert merged.collisions == ()
    assert {join.kind for join in merged.joins} == {"safe"}


@pytest.mark.parametrize(("path", "example"), CHECKED)
def test_checked_joins(path, example):
    merged = merge(path, example, allow_checked=True)
    assert merged.data == version(example)
    assert merged.collisions == ()
    assert {join.kind for join in merged.joins} == {"checked"}


@pytest.mark.parametrize(("path", "example"), CHECKED)
def test_a_checked_join_that_is_not_allowed_is_a_collision(path, example):
    merged = merge(path, example, allow_checked=False)
    assert merged.data == version(example, without="⟦")
    assert merged.collisions


@pytest.mark.parametrize(("path", "example"), NEVER)
def test_rivals_are_never_joined(path, example):
    merged = merge(path, example, allow_checked=True)
    assert merged.data == version(example, without="⟦")
    assert merged.collisions


@pytest.mark.parametrize(
    ("path", "base", "template", "separator"),
    [
        ("a.py", "", "def {}():\n    pass\n", "():\n    pass\n\n\ndef "),
        ("a.py", "class A:\n  pass\n", "class A:\n  def {}(): ...\n", "(): ...\n  def "),
        ("a.py", "__all__ = []\n", '__all__ = ["{}"]\n', '", "'),
        ("a.go", 'package p\nimport "io"\n', 'package p\nimport (\n\t"io"\n\t"{}"\n)\n', '"\n\t"'),
        ("a.rs", "use m::x;\n", "use m::{{x, {}}};\n", ", "),
        ("a.rs", "", "#[cfg(test)]\nmod t {{\n    use x::*;\n    mod {};\n}}\n", ";\n    mod "),
        ("package.json", "{}\n", '{{"dependencies": {{"{}": "1"}}}}\n', '": "1", "'),
        ("a.js", "", 'describe("s", () => {{\n  it("{}", f);\n}});\n', '", f);\n  it("'),
        ("a.yml", "", "{}: 1\n", ": 1\n"),
        ("CHANGES.md", "## 1.0\n", "## Unreleased\n\n### Added\n\n- {}\n\n## 1.0\n", "\n- "),
        ("NEWS.rst", "1.0\n===\n", "Unreleased\n==========\n\n- {}\n\n1.0\n===\n", "\n- "),
    ],
)
def test_both_sides_may_start_the_same_list(path, base, template, separator):
    texts = (base, template.format("a"), template.format("b"))
    merged = merge_text(path, *(text.encode() for text in texts), allow_checked=False)
    assert merged.data.decode() == template.format(f"a{separator}b")


def test_a_list_that_one_side_spread_over_lines_stays_so():
    current = b"from m import (\n    a,\n    b,\n)\n"
    wanted = b"from m import a, c\n"
    merged = merge_text("a.py", b"from m import a\n", current, wanted, allow_checked=False)
    assert merged.data == b"from m import (\n    a,\n    b,\n    c,\n)\n"


def test_a_statement_stays_below_the_binding_that_both_sides_added():
    current = b"def f():\n    g()\n    x = 1\n    a(x)\n"
    wanted = b"def f():\n    g()\n    x = 1\n    b(x)\n"
    merged = merge_text("a.py", b"def f():\n    g()\n", current, wanted, allow_checked=True)
    assert merged.data == current + b"    b(x)\n"


def test_an_edit_follows_its_lines_into_a_new_block():
    base = b"def f():\n    a()\n    b()\n    c()\n"
    current = b"def f():\n    with lock:\n        a()\n        b()\n        c()\n"
    merged = merge_text("a.py", base, current, base.replace(b"b()", b"b(1)"), allow_checked=True)
    assert merged.data == current.replace(b"b()", b"b(1)")


@pytest.mark.parametrize("edited", [b"a()\nb(1)\n", b"a()\nb()  # why\n"])
def test_an_edit_to_what_the_other_side_removed_collides(edited):
    assert merge_text("a.py", b"a()\nb()\n", b"a()\n", edited, allow_checked=True).collisions
