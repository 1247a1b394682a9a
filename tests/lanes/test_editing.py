import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.lanes.editing import blocks, patch
from lumi_actors.lanes.editing.elision import refuse_elision
from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.messages.errors import Refused
from lumi_actors.testing.scripted_model import block

CONFLICT = "<<<<<<< HEAD\nn = 1\n=======\nn = 2  # more\n>>>>>>> topic"


def replaced(data, diff, encoding="utf-8", path="f"):
    file = TextFile("f", data, encoding)
    return file.spliced(blocks.splices(path, file.padded, blocks.parse(diff)))


def patched(data, hunks):
    file = TextFile("f", data, "utf-8")
    (section,) = patch.parse(f"*** Begin Patch\n*** Update File: f\n{hunks}\n*** End Patch")
    return file.spliced(patch.splices(file.padded, section))


@pytest.mark.parametrize(
    ("before", "diff", "after"),
    [
        (b"a\r\nb\r\n", block("a", "x\ny"), b"x\r\ny\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", block("a\nb\nc", "a\nb\nz"), b"a\r\nb\nz\r\n"),
        (b"a\nb\n", block("a", "x").replace("\n", "\r\n"), b"x\nb\n"),
        (b"\xef\xbb\xbfa\n", block("a", "é"), b"\xef\xbb\xbf\xc3\xa9\n"),
        ("a\r\nb".encode("utf-16"), block("b", "é\nc"), "a\r\né\r\nc".encode("utf-16")),
        (b"n = 1 # caf\xe9\n", block("n = 1", "n = 2"), b"n = 2 # caf\xe9\n"),
        (b"caf\xe9 = 1\n", block("caf\ufffd = 1", "caf\ufffd = 2"), b"caf\xe9 = 2\n"),
        (b"a\nb", block("b", ""), b"a"),
        (b"a\nb\nc\n", "--- SEARCH\nb\n===\n+++ REPLACE", b"a\nc\n"),
        (b"n = 10\nn = 1\n", block("n = 1", "n = 2"), b"n = 10\nn = 2\n"),
        (b"f(old, 1)\n", block("old", r"$& \1"), b"f($& \\1, 1)\n"),
        (b"a\nb\n", block("b", "a") + block("a", "b"), b"b\na\n"),
        (b"a\n", block("a", "Install\n=======\nx"), b"Install\n=======\nx\n"),
        (b"Install\n=======\n", block("Install\n=======", "Use\n======="), b"Use\n=======\n"),
        (b"Install\n=======\n", block("Install", "Removal"), b"Removal\n=======\n"),
        (b"a\n", block("a", CONFLICT), f"{CONFLICT}\n".encode()),
        (f"{CONFLICT}\n".encode(), block(CONFLICT, "n = 2"), b"n = 2\n"),
        (b"Old\n===\n", block("Old\n===", "New\n==="), b"New\n===\n"),
        (b"Install\n=======\n", block("Install\n=======", "Use\n==="), b"Use\n===\n"),
        (b"<<<<<<< a\n1\n=======\n2\n", block("<<<<<<< a\n1\n=======\n2", "3"), b"3\n"),
        (b"a\rb\r", block("a", "x"), b"x\rb\r"),
        (b"  f:\n    a\n", block("f:\n    a", "f:\n    a\n  g:"), b"  f:\n    a\n  g:\n"),
        (b"    x = 1\n", block("x = 1", "    x = 2"), b"    x = 2\n"),
        ("请输入用户名".encode(), block("输入", "填写"), "请填写用户名".encode()),
        (b"a\x0cb\n", block("a\x0cb", "c\x0cd"), b"c\x0cd\n"),
        (b"", block("", "new"), b"new\n"),
        (
            b"if a:\n\tb()\n",
            block("if a:\n    b()", "if a:\n    if c:\n        b()"),
            b"if a:\n\tif c:\n\t\tb()\n",
        ),
        (b"\t\tb()\n", block("    b()", "    if c:\n      b()"), b"\t\tif c:\n\t\t\tb()\n"),
        (b"    b()\n", block("b()", "if c:\n    b()"), b"    if c:\n        b()\n"),
    ],
)
def test_a_block_changes_only_what_it_names(before, diff, after):
    assert replaced(before, diff) == after


@pytest.mark.parametrize(
    ("before", "diff", "said"),
    [
        (b"r\nq\nr\n", block("r", "x"), "lines 1, 3"),
        (b"\tr\n  r\n", block("r", "x"), "lines 1, 2"),
        (b"a\na\na\n", block("a\na", "x"), "lines 1, 2"),
        (b"x\ndef total(items):\n", block("def totl(items):", "y"), "def total(items):"),
        (b"a\nmiddle\nz\n", block("a\nother\nz", "y"), "not in the file"),
        (b"a\n", "------- SEARCH\na\n=======\nb\n", "not closed"),
        (b"a\n", "------- SEARCH\na\n" + block("a", "b"), "not closed"),
        (b"max_n = 100\n", block("n = 1", "n = 5"), "not in the file"),
        (b"a\nb\n", block("a", "x") + "b\n=======\ny", "outside any block"),
        (b"\xe9\n\xe8\n", block("\ufffd\n\ufffd", "\ufffd"), "--encoding"),
        (b"a\n", "just text", "blocks of this form"),
        (b"a\nb\n", block("a\nb", "x") + block("b", "y"), "overlap"),
        (b"a\n", block("", "x"), "is empty"),
        (b"caf\xe9\na\n", block("a", "ü"), "--encoding"),
        (b"\x00\x01", block("a", "b"), "binary"),
    ],
)
def test_a_doubtful_block_is_refused(before, diff, said):
    with pytest.raises(Refused) as refusal:
        replaced(before, diff)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("before", "diff"),
    [
        (CONFLICT, block(CONFLICT.replace("  # more", ""), "n = 2")),
        (CONFLICT, block(CONFLICT.replace("topic", "other"), "")),
        (CONFLICT, block(CONFLICT, "n = 2\n=======")),
        (CONFLICT, f"------- SEARCH\n{CONFLICT}\n+++++++ REPLACE"),
        (CONFLICT, f"------- SEARCH\n{CONFLICT.replace('more', 'less')}\n+++++++ REPLACE"),
        ("Install\n=======\nRun it", block("Install\n=======\nRun", "Install\n=======\nGo")),
        ("a = 1", block("a = 1", "a = 500\n=======")),
        ("a = 1", block("a = 1", "a = 2\n=======\na = 3")),
        ("a = 1", block("a = 1", "=======\na = 2")),
        ("a = 1", block("a = 1", "a = 2\n>>>>>>>")),
        ("a = 1", block("a = 1", "a = 2\n------- REPLACE")),
        ("a = 1", block("a = 1", "a = 2\n  =======")),
        ("a = 1", block("a = 1", "a = 2\n +++++++ REPLACE\n ------- SEARCH")),
        ("Hello", block("Hello", "Goodbye\n=======")),
    ],
)
@pytest.mark.parametrize("path", ["f.py", "f.rst"])
def test_a_marker_never_lands_in_the_file(before, diff, path):
    with pytest.raises(Refused):
        replaced(f"{before}\n".encode(), diff, path=path)


@pytest.mark.parametrize("new", ["a = 2\n+++++++", "a = 2\n+++++++ replace", "-------\na = 2"])
def test_a_misspelt_marker_never_lands_in_code(new):
    with pytest.raises(Refused):
        replaced(b"a = 1\n", block("a = 1", new), path="f.py")


@pytest.mark.parametrize("part", ["n = 1", "5 # ratio"])
def test_a_part_of_a_number_is_no_match(part):
    with pytest.raises(Refused):
        replaced(b"n = 1.5 # ratio\n", block(part, "2"))


def test_unchanged_lines_with_no_sign_do_not_shift_the_new_ones():
    hunk = "    if a:\n-        b()\n+        c()\n+    d()"
    assert patched(b"    if a:\n        b()\n", hunk) == b"    if a:\n        c()\n    d()\n"


def test_a_copy_of_a_line_is_not_straightened():
    line = "f('Today\u2019s', 1)"
    for edit in edits_typed_straight(line, f"{line}\n{line.replace('1', '2')}"):
        with pytest.raises(Refused, match="Today\u2019s"):
            edit()


@pytest.mark.parametrize("heading", ["Use\n=======\nx", "A longer title\n=============="])
def test_a_heading_may_be_underlined_in_markup(heading):
    assert replaced(b"a\n", block("a", heading), path="f.rst") == f"{heading}\n".encode()


def straight(text):
    return text.translate(str.maketrans("\u2019\u201c\u201d\u2014\u00a0", '\'""- '))


def edits_typed_straight(before, after):
    old = straight(before)
    new = straight(after)
    data = f"{before}\n".encode()
    removed = "".join(f"-{line}\n" for line in old.split("\n"))
    added = "".join(f"+{line}\n" for line in new.split("\n"))
    return [lambda: replaced(data, block(old, new)), lambda: patched(data, removed + added)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f('Today\u2019s menu', 1)", "f('Today\u2019s menu', 2)"),
        ('{"a": "say \u201chi\u201d", "n": 1}', '{"a": "say \u201chi\u201d", "n": 2}'),
        ("a\u00a0b \u2014 c", "first\n  a\u00a0b \u2014 c, d"),
        ("'it\u2019s'\nx = 1", "'it\u2019s'\nx = 'a'"),
        ("f('it\u2019s')", "f(name)"),
    ],
)
def test_a_loose_match_keeps_the_files_own_marks(before, after):
    for edit in edits_typed_straight(before, after):
        assert edit().decode() == f"{after}\n"


@pytest.mark.parametrize("after", ["f('Monday\u2019s')", "f('Today\u2019s isn\u2019t')"])
def test_a_loose_match_never_guesses_at_a_mark(after):
    for edit in edits_typed_straight("f('Today\u2019s')", after):
        with pytest.raises(Refused, match="Today\u2019s"):
            edit()


def test_a_miss_in_a_large_table_shows_the_nearest_row():
    rows = [",".join(str(row * 7919 + cell) for cell in range(20)) for row in range(20_000)]
    with pytest.raises(Refused, match=rows[15_000]):
        replaced("\n".join(rows).encode(), block(rows[15_000] + ",1", "x"))


def test_the_encoding_setting_is_obeyed():
    assert replaced(b"caf\xe9\n", block("café", "thé"), "windows-1252") == b"th\xe9\n"
    with pytest.raises(Refused, match="--encoding"):
        replaced(b"caf\xe9\n", block("café", "茶"), "windows-1252")


rows = st.lists(
    st.tuples(
        st.binary(max_size=6).filter(lambda data: not set(data) & set(b"\0\r\n")),
        st.sampled_from([b"\n", b"\r\n"]),
    ),
    min_size=1,
    max_size=8,
)


@given(rows, st.sampled_from([b"", b"\xef\xbb\xbf"]), st.booleans(), st.data())
def test_every_byte_outside_an_edit_stays(rows, bom, ends, data):
    lines = [b"<%d>%s%s" % (number, text, end) for number, (text, end) in enumerate(rows)]
    before = bom + b"".join(lines)
    before = before if ends else before.rstrip(b"\r\n")
    mark = f"<{data.draw(st.integers(0, len(rows) - 1))}>"
    if before.count(mark.encode()) == 1:
        assert replaced(before, block(mark, "[x]")) == before.replace(mark.encode(), b"[x]")
    file = TextFile("f", before, "utf-8")
    assert file.rewritten(file.text) == before


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        (b"a\r\nb\r\nc", " a\n-b\n+x\n c", b"a\r\nx\r\nc"),
        (b"f:\n r\ng:\n r\n", "@@ g:\n- r\n+ s", b"f:\n r\ng:\n s\n"),
        (b"r\nq\nr\n", "@@\n-r\n+s\n*** End of File", b"r\nq\ns\n"),
        (b"f:\n\tr\ng:\n    r\n", "@@ f:\n-    r\n+    s", b"f:\n\ts\ng:\n    r\n"),
        (b"A:\n f:\nB:\n f:\n", "@@ B:\n@@  f:\n+  x", b"A:\n f:\nB:\n f:\n  x\n"),
        (b"f:\n a\n b\n", "@@ f:\n- a\n+ A\n\n@@ f:\n- b\n+ B", b"f:\n A\n B\n"),
        (b"a\n", "@@\n+b", b"a\nb\n"),
        (b"a\nb\n", "@@ -1,2 +1,2 @@\na\n-b\n+c", b"a\nc\n"),
        (b"a\nb\nc\nd\n", "@@\n-a\n+A\n@@\n-d\n+D", b"A\nb\nc\nD\n"),
        ("it\u2019s\nb\n".encode(), " it's\n-b\n+c", "it\u2019s\nc\n".encode()),
        (b"if a:\n\tb\n", " if a:\n-    b\n+    c", b"if a:\n\tc\n"),
    ],
)
def test_hunks(before, hunks, after):
    assert patched(before, hunks) == after


@pytest.mark.parametrize(
    "hunks", ["-r\n+s", "-missing\n+s", "@@ nowhere\n-q\n+s", "@@ r\n+s", "@@ -1,0 +2 @@\n+s"]
)
def test_a_doubtful_hunk_is_refused(hunks):
    with pytest.raises(Refused, match="Hunk 1"):
        patched(b"r\nq\nr\n", hunks)


@pytest.mark.parametrize(
    "comment",
    [
        "# ... rest of the file unchanged ...",
        "// ... existing code ...",
        "/* remaining functions stay the same */",
        "<!-- rest unchanged -->",
        "# ...",
        "# [truncated]",
        "pass  # All other functions stay as they are",
    ],
)
def test_a_placeholder_never_takes_the_place_of_code(comment):
    old = "".join(f"step({number})\n" for number in range(30))
    with pytest.raises(Refused, match="placeholder"):
        refuse_elision(old, f"step(0)\n{comment}\n")
    refuse_elision(old, f"{old}{comment}\n")
    refuse_elision(f"{old}{comment}\n", f"step(0)\n{comment}\n")


@pytest.mark.parametrize(
    "comment",
    ["# Return the input unchanged", "# Other errors end here", "const { a, ...rest } = b"],
)
def test_an_honest_comment_is_no_placeholder(comment):
    old = "".join(f"step({number})\n" for number in range(30))
    assert replaced(old.encode(), block(old.strip(), comment)) == f"{comment}\n".encode()
