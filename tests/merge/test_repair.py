"""Telling which collisions a lane has dealt with."""

import pytest

from lumi_actors.merge.repair import adds_conflict_markers, still_open, with_own_lines
from lumi_actors.messages.merging import Collision

SHOWN = b"one\ntwo\ntheirs\nfour\nfive\nsix\nseven\n"
CHANGED = Collision(2, 3, base=b"three\n", own=b"mine\n")
REMOVED = Collision(5, 5, base=b"gone\n", own=b"edited\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"theirs\n", b"both\n"),
        (b"theirs\n", b""),
        (b"theirs\n", b"theirs\nmore\n"),
        (b"theirs\n", b"more\n\ntheirs\n"),
        (b"theirs\n", b"theirs\nfour\nmore\n"),
        (b"seven\n", b"seven\n    mine\n"),
    ],
)
def test_work_on_one_collision_leaves_the_other_open(old, new):
    assert list(still_open(SHOWN, SHOWN.replace(old, new), [CHANGED, REMOVED])) == [1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"one\n", b"ONE\n"),
        (b"two\n", b"TWO\n"),
        (b"five\n", b"FIVE\n"),
        (b"seven\n", b"seven\neight\n"),
        (b"theirs\n", b"\n  theirs \n\n"),
        (b"\n", b"\r\n"),
    ],
)
def test_other_edits_settle_nothing(old, new):
    assert list(still_open(SHOWN, SHOWN.replace(old, new), [CHANGED, REMOVED])) == [0, 1]


def test_lines_added_where_the_other_side_removed_some_settle_it():
    now = SHOWN.replace(b"five\n", b"five\nagain\n")
    assert list(still_open(SHOWN, now, [CHANGED, REMOVED])) == [0]


def test_open_collisions_move_with_their_lines():
    still = still_open(SHOWN, b"zero\n\n" + SHOWN, [CHANGED, REMOVED])
    assert [(each.start, each.end) for each in still.values()] == [(4, 5), (7, 7)]


def test_a_collision_of_white_space_is_settled_by_white_space():
    assert still_open(b"  a\n", b"\ta\n", [Collision(0, 1, base=b"a\n", own=b"\ta\n")]) == {}


def test_own_lines_take_the_place_of_each_collision():
    expected = b"one\ntwo\nmine\nfour\nfive\nedited\nsix\nseven\n"
    assert with_own_lines(SHOWN, [REMOVED, CHANGED]) == expected


def test_own_lines_do_not_run_into_a_last_line_with_no_end():
    assert with_own_lines(b"a\r\nb", [Collision(2, 2, b"", b"c\r\n")]) == b"a\r\nb\r\nc"


MARKED = b"<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (b"a\n", MARKED, True),
        (b"a\r\n", MARKED.replace(b"\n", b"\r\n"), True),
        (b"a\n", b"a\n>>>>>>> theirs", True),
        (MARKED, MARKED + MARKED, True),
        (MARKED, MARKED + b"c\n", False),
        (b"a\n", b"Heading\n=======\n", False),
        (b"a\n", b'marker = "<<<<<<< ours"\n', False),
    ],
)
def test_conflict_markers(before, after, expected):
    assert adds_conflict_markers(before, after) == expected
