"""What must hold however two sides add to a list."""

import ast
import json
import re
import tomllib
from typing import NamedTuple

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lumi_actors.merge.diffing import matching
from lumi_actors.merge.ladder import merge_text
from lumi_actors.merge.outline.languages import outliner_for
from lumi_actors.merge.repair import still_open, with_own_lines

quickly = settings(max_examples=15)
PARSERS = {
    "a.py": ast.parse,
    "a.json": json.loads,
    "a.toml": tomllib.loads,
    "a.yml": yaml.safe_load,
}


class ListStyle(NamedTuple):
    path: str
    head: str
    item: str  # with NAME and VALUE in it
    separator: str
    tail: str

    def spell(self, items, newline):
        texts = (self.item.replace("NAME", name).replace("VALUE", value) for name, value in items)
        return (self.head + self.separator.join(texts) + self.tail).replace("\n", newline).encode()


STYLES = [
    ListStyle("a.py", "# é  \n\n", "def NAME():\n    return VALUE", "\n\n\n", "\n"),
    ListStyle("a.py", "from m import (\n    ", "VALUE as NAME", ",\n    ", ",\n)"),
    ListStyle("a.py", "x  =  {", '"NAME": VALUE', ", ", "}\n"),
    ListStyle("a.js", "// é\n\n", "export function NAME() {\n  VALUE();\n}", "\n\n", "\n"),
    ListStyle("a.ts", "interface A {\n  ", "NAME: VALUE;", "\n  ", "\n}\n"),
    ListStyle("a.go", "package a\n\n", "func NAME() {\n\tVALUE()\n}", "\n\n", "\n"),
    ListStyle("a.rs", "impl S {\n  ", "#[inline]\n  fn NAME() { VALUE }", "\n\n  ", "\n}\n"),
    ListStyle("a.json", "{\n  ", '"NAME": "VALUE"', ",\n  ", "\n}"),
    ListStyle("a.toml", "[table]\n", 'NAME = "VALUE"', "\n", "\n\n[other]\n"),
    ListStyle("a.yml", "top:\n  ", "NAME:\n    key: VALUE", "\n  ", "\nother:   1\n"),
    ListStyle("CHANGES.md", "# Changes\n\n", "- Add NAME.", "\n", "\n\n# Old\n"),
]
BASE = [("name0", "old"), ("name1", "old"), ("name2", "old")]
each_style = pytest.mark.parametrize("style", STYLES, ids=lambda style: style.path)
newlines = st.sampled_from(["\n", "\r\n"])


@st.composite
def additions(draw, numbers, values=("fresh",)):
    items = list(BASE)
    for number in draw(st.lists(st.sampled_from(numbers), min_size=1, max_size=3, unique=True)):
        place = draw(st.integers(0, len(items)))
        items.insert(place, (f"name{number}", draw(st.sampled_from(values))))
    return items


def merge(style, current, wanted, newline):
    texts = (style.spell(items, newline) for items in (BASE, current, wanted))
    return merge_text(style.path, *texts, allow_checked=False)


def names_in(data):
    return re.findall(r"name\d", data.decode())


@each_style
@quickly
@given(additions([3, 4, 5]), additions([5, 6, 7]), newlines)
def test_additions_all_land_once_and_no_other_byte_changes(style, current, wanted, newline):
    merged = merge(style, current, wanted, newline)
    values = dict(current + wanted)
    names = names_in(merged.data)
    assert merged.collisions == ()
    assert sorted(names) == sorted(values)
    assert merged.data == style.spell([(name, values[name]) for name in names], newline)


@each_style
@quickly
@given(additions([3, 4, 5], ["one", "two"]), additions([4, 5, 6], ["two", "three"]), newlines)
def test_rivals_lose_nothing_and_break_nothing(style, current, wanted, newline):
    merged = merge(style, current, wanted, newline)
    names = names_in(merged.data)
    held_back = names_in(b"".join(collision.own for collision in merged.collisions))
    assert len(names) == len(set(names))
    assert set(names) >= set(dict(current))
    assert set(names + held_back) >= set(dict(wanted))
    assert outliner_for(style.path)(merged.data.rstrip() + b"\n")
    PARSERS.get(style.path, str)(merged.data.decode())


short_lines = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"\n", b"d\r\n"]), max_size=8)


@quickly
@given(short_lines, short_lines, short_lines)
def test_collisions_stay_open_in_a_file_that_is_left_alone(base, current, wanted):
    merged = merge_text("a.txt", *map(b"".join, (base, current, wanted)), allow_checked=True)
    still = still_open(merged.data, merged.data, merged.collisions)
    assert tuple(still.values()) == merged.collisions


@quickly
@given(short_lines, short_lines)
def test_own_lines_give_back_a_file_that_both_sides_created(current, wanted):
    texts = [b"".join(lines).replace(b"\r", b"") for lines in (current, wanted)]
    merged = merge_text("a.txt", b"", texts[0] + b"x\n", texts[1] + b"y\n", allow_checked=True)
    assert with_own_lines(merged.data, merged.collisions) == texts[1] + b"y\n"


@settings(quickly, max_examples=200)
@given(st.text("abcdefg", max_size=20), st.text("abcdefg", max_size=20))
def test_a_matching_pairs_equal_elements_in_order(old, new):
    pairs = matching(old, new)
    assert [old[index] for index in pairs] == [new[index] for index in pairs.values()]
    assert list(pairs) == sorted(pairs)
    assert list(pairs.values()) == sorted(set(pairs.values()))
